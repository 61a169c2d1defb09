// SPDX-License-Identifier: MIT
/*
 * A pass goes in rounds of baseline, body and clock. Taking turns lets all
 * three drift together, and leaves a usable result when a run is cut short.
 */
#include "sampler.h"

#include <sys/param.h>

#define MOST_SLOTS 4096
#define MIN_ROUNDS 4
#define MAX_ROUNDS 16
/* Only the baseline's median is used, and that settles early. */
#define FEW_BASELINE_SAMPLES 100
#define MOST_BASELINE_SAMPLES 1000
#define SAMPLES_PER_BASELINE_SAMPLE 10
/* For each routine of a pass, once the clock is steady. */
#define USUAL_WARMUP 10
/* After another routine has had the caches and the predictors. */
#define REWARM_SAMPLES 2
#define SLICE_MS 100
/* A vector unit that has gone to sleep takes up to 20 us to wake. */
#define WARM_US 50

static uint32_t rounds_of(const struct rawpmu_job *job)
{
	uint32_t samples = job->request.samples;

	return MIN(MAX(MIN(samples, MIN_ROUNDS), samples / MOST_SLOTS),
		   MAX_ROUNDS);
}

/* No more than a round fills, as each page must be cleared and mapped. */
static uint32_t slots_of(const struct rawpmu_job *job)
{
	if (job->request.warmup == RAWPMU_AUTO)
		return MOST_SLOTS;
	return MIN(howmany(job->request.samples, rounds_of(job)), MOST_SLOTS);
}

/* In one launch. */
static uint64_t samples_of(const struct rawpmu_job *job, enum rawpmu_role role)
{
	uint32_t samples = job->request.samples;
	uint32_t few = MIN(samples, FEW_BASELINE_SAMPLES);

	if (role == RAWPMU_ROLE_BODY)
		return samples;
	if (role == RAWPMU_ROLE_CLOCK)
		return rounds_of(job);
	if (role == rawpmu_baseline_role(job->result))
		return MIN(MAX(few, samples / SAMPLES_PER_BASELINE_SAMPLE),
			   MOST_BASELINE_SAMPLES);
	return role == RAWPMU_ROLE_EMPTY ? few : 0;
}

enum rawpmu_status rawpmu_rounds_reserve(struct rawpmu_job *job,
					 struct rawpmu_part *part,
					 struct rawpmu_error *error)
{
	const uint64_t launches = job->request.launches;

	job->total += launches * part->plan.pass_count * job->request.samples;
	for (size_t i = 0; i < part->plan.pass_count; i++)
		for (int role = 0; role < RAWPMU_ROLES; role++)
			if (rawpmu_series_reserve(
				    job, &part->passes[i].series[role],
				    launches * samples_of(job, role), error))
				return error->status;
	return RAWPMU_OK;
}

/* Extends the role's series to `target` samples. */
static enum rawpmu_status collect(struct rawpmu_sampler *sampler,
				  enum rawpmu_role role, size_t target,
				  uint32_t warmup, struct rawpmu_error *error)
{
	struct rawpmu_series *series =
		&sampler->part->passes[sampler->pass].series[role];
	struct rawpmu_job *job = sampler->job;
	struct rawpmu_sampling sampling = {
		.head.size = sizeof(sampling),
		.routine = role,
		.warmup = warmup,
		.timeout_ms = job->request.timeout_ms,
		.slice_ms = SLICE_MS,
		.warm_us = job->request.warmup == RAWPMU_AUTO ? WARM_US : 0,
	};

	while (series->count < target && rawpmu_job_goes_on(job)) {
		sampling.first = 0;
		sampling.count =
			MIN(target - series->count, sampler->run.capacity);
		if (sampler->engine->sample(sampler, &sampling, error))
			return error->status;
		rawpmu_series_append(series, sampler->slots, sampling.first);
		if (role == RAWPMU_ROLE_BODY)
			job->done += sampling.first;
	}
	return RAWPMU_OK;
}

static enum rawpmu_status run_pass(struct rawpmu_sampler *sampler,
				   struct rawpmu_error *error)
{
	static const enum rawpmu_role order[] = { RAWPMU_ROLE_EMPTY,
						  RAWPMU_ROLE_HALF,
						  RAWPMU_ROLE_BODY,
						  RAWPMU_ROLE_CLOCK };
	const struct rawpmu_job *job = sampler->job;
	uint32_t warmup = job->request.warmup, rounds = rounds_of(job);

	if (rawpmu_routines_prepare(sampler, slots_of(job), error))
		return error->status;
	if (warmup == RAWPMU_AUTO) {
		if (!sampler->pass && rawpmu_warm_up(sampler, error))
			return error->status;
		warmup = USUAL_WARMUP;
	} else if (!sampler->pass) {
		sampler->part->warmup.samples += warmup;
	}
	for (uint64_t round = 1; round <= rounds; round++) {
		for (size_t i = 0; i < sizeof(order) / sizeof(*order); i++) {
			uint64_t samples = samples_of(job, order[i]);

			if (collect(sampler, order[i],
				    samples * sampler->launch +
					    samples * round / rounds,
				    order[i] == RAWPMU_ROLE_CLOCK ? 0 : warmup,
				    error))
				return error->status;
		}
		warmup = MIN(warmup, REWARM_SAMPLES);
	}
	return RAWPMU_OK;
}

/* All passes happen within each launch, so that they share its luck. */
enum rawpmu_status rawpmu_rounds_run(struct rawpmu_sampler *sampler,
				     struct rawpmu_error *error)
{
	const struct rawpmu_result *result = sampler->job->result;
	enum rawpmu_status status = RAWPMU_OK;

	for (; sampler->launch < result->launches && !status &&
	       !result->interrupted;
	     sampler->launch++) {
		status = sampler->engine->launch(sampler, error);
		for (sampler->pass = 0;
		     sampler->pass < sampler->part->plan.pass_count &&
		     !status && !result->interrupted;
		     sampler->pass++)
			status = run_pass(sampler, error);
		sampler->engine->finish(sampler);
	}
	return status;
}
