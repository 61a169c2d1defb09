// SPDX-License-Identifier: MIT
/*
 * A governor takes tens of milliseconds to raise the clock, and wide vectors
 * may lower it. So the body itself runs, with a look at the clock now and then.
 */
#include "sampler.h"

#include <math.h>

#include "lib/base/seconds.h"

#define STEP_MS 10
#define LONGEST_SECONDS 1.0
/* The timer reads the clock beside each batch, so it need not wait as long. */
#define TIMER_LONGEST_SECONDS 0.04
#define STEADY_READINGS 5
#define STEADY_FRACTION 0.01
/* A later launch finds the clock up, unless the CPU has slowed while it started. */
#define RELAUNCH_MS 2

struct readings {
	double ghz[STEADY_READINGS]; /* the last few */
	unsigned int count;
};

static enum rawpmu_status take(struct rawpmu_sampler *sampler,
			       enum rawpmu_role role, uint32_t *count,
			       uint32_t slice_ms, struct rawpmu_error *error)
{
	struct rawpmu_sampling sampling =
		rawpmu_sampling_of(sampler, role, *count);
	enum rawpmu_status status;

	/* Every sample is to show in the totals. */
	sampling.warm_us = 0;
	sampling.slice_ms = slice_ms;
	status = rawpmu_sample_impatiently(sampler, &sampling, error);
	*count = sampling.first;
	return status;
}

static enum rawpmu_status run_body(struct rawpmu_sampler *sampler,
				   uint32_t milliseconds,
				   struct rawpmu_error *error)
{
	struct rawpmu_warmup *totals = &sampler->part->warmup;
	double end = rawpmu_seconds() + milliseconds / 1e3;

	do {
		uint32_t count = sampler->run.capacity;

		if (take(sampler, RAWPMU_ROLE_BODY, &count, milliseconds,
			 error))
			return error->status;
		totals->samples += count;
		while (count--) {
			const struct rawpmu_sample *sample =
				rawpmu_sampler_slot(sampler, count);

			totals->instructions += rawpmu_common_count(
				sampler, sample, RAWPMU_COMMON_INSTRUCTIONS);
			totals->cycles += rawpmu_common_count(
				sampler, sample, RAWPMU_COMMON_CYCLES);
		}
	} while (rawpmu_seconds() < end);
	return RAWPMU_OK;
}

static enum rawpmu_status read_clock(struct rawpmu_sampler *sampler,
				     struct readings *readings,
				     struct rawpmu_error *error)
{
	const struct rawpmu_sample *spin = (const void *)sampler->slots;
	struct rawpmu_warmup *totals = &sampler->part->warmup;
	uint64_t cycles, reference;
	uint32_t count = 1;

	if (take(sampler, RAWPMU_ROLE_CLOCK, &count, STEP_MS, error))
		return error->status;
	cycles = rawpmu_common_count(sampler, spin, RAWPMU_COMMON_CYCLES);
	reference =
		rawpmu_common_count(sampler, spin, RAWPMU_COMMON_REF_CYCLES) ?:
			spin->ticks;
	if (!count || !cycles || !reference)
		return RAWPMU_OK;
	totals->last_ghz = (double)cycles / (double)reference *
			   sampler->part->cpu.tsc_khz / 1e6;
	if (!totals->first_ghz)
		totals->first_ghz = totals->last_ghz;
	readings->ghz[readings->count++ % STEADY_READINGS] = totals->last_ghz;
	return RAWPMU_OK;
}

static bool agree(const struct readings *readings)
{
	double low = INFINITY, high = 0;

	for (unsigned int i = 0; i < readings->count && i < STEADY_READINGS;
	     i++) {
		low = fmin(low, readings->ghz[i]);
		high = fmax(high, readings->ghz[i]);
	}
	return readings->count > 1 && high - low <= STEADY_FRACTION * low;
}

static enum rawpmu_status wait_for_clock(struct rawpmu_sampler *sampler,
					 struct readings *readings,
					 struct rawpmu_error *error)
{
	const double end = rawpmu_seconds() + (sampler->job->request.timer ?
						       TIMER_LONGEST_SECONDS :
						       LONGEST_SECONDS);

	/* A slow body gets fewer readings before the time is up. */
	while (!(readings->count > STEADY_READINGS && agree(readings)) &&
	       rawpmu_seconds() < end && rawpmu_job_goes_on(sampler->job))
		if (run_body(sampler, STEP_MS, error) ||
		    read_clock(sampler, readings, error))
			return error->status;
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_warm_up(struct rawpmu_sampler *sampler,
				  struct rawpmu_error *error)
{
	struct rawpmu_warmup *totals = &sampler->part->warmup;
	const double start = rawpmu_seconds(), earlier_ghz = totals->last_ghz;
	const bool is_first = !sampler->launch;
	struct readings readings = {};

	if ((!is_first && run_body(sampler, RELAUNCH_MS, error)) ||
	    read_clock(sampler, &readings, error))
		return error->status;
	/* A clock that did not settle once is not waited for again. */
	if (is_first || (totals->steady && !sampler->job->request.timer &&
			 fabs(totals->last_ghz - earlier_ghz) >
				 STEADY_FRACTION * earlier_ghz)) {
		if (wait_for_clock(sampler, &readings, error))
			return error->status;
		totals->steady = agree(&readings);
	}
	totals->seconds += rawpmu_seconds() - start;
	return RAWPMU_OK;
}
