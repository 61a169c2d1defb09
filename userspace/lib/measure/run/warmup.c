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
#define STEADY_READINGS 5
#define STEADY_FRACTION 0.01

struct readings {
	double ghz[STEADY_READINGS]; /* the last few */
	unsigned int count;
};

static uint64_t common_count(const struct rawpmu_sampler *sampler,
			     const struct rawpmu_sample *sample,
			     enum rawpmu_common_event common_event)
{
	int slot = sampler->part->plan.passes[sampler->pass]
			   .common_events[common_event];

	return slot == RAWPMU_NO_SLOT || (sample->flags & RAWPMU_SAMPLE_VOID) ?
		       0 :
		       sample->counts[slot];
}

static enum rawpmu_status take(struct rawpmu_sampler *sampler,
			       enum rawpmu_role role, uint32_t *count,
			       struct rawpmu_error *error)
{
	struct rawpmu_sampling sampling = {
		.head.size = sizeof(sampling),
		.routine = role,
		.count = *count,
		.timeout_ms = sampler->job->request.timeout_ms,
		.slice_ms = STEP_MS,
	};
	enum rawpmu_status status =
		sampler->engine->sample(sampler, &sampling, error);

	*count = sampling.first;
	return status;
}

static enum rawpmu_status run_body(struct rawpmu_sampler *sampler,
				   struct rawpmu_error *error)
{
	const size_t size =
		sampler->part->passes[sampler->pass].series->sample_size;
	struct rawpmu_warmup *totals = &sampler->part->warmup;
	double end = rawpmu_seconds() + STEP_MS / 1e3;

	do {
		uint32_t count = sampler->run.capacity;

		if (take(sampler, RAWPMU_ROLE_BODY, &count, error))
			return error->status;
		totals->samples += count;
		while (count--) {
			const struct rawpmu_sample *sample =
				(const void *)(sampler->slots + count * size);

			totals->instructions += common_count(
				sampler, sample, RAWPMU_COMMON_INSTRUCTIONS);
			totals->cycles += common_count(sampler, sample,
						       RAWPMU_COMMON_CYCLES);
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

	if (take(sampler, RAWPMU_ROLE_CLOCK, &count, error))
		return error->status;
	cycles = common_count(sampler, spin, RAWPMU_COMMON_CYCLES);
	reference = common_count(sampler, spin, RAWPMU_COMMON_REF_CYCLES) ?:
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

enum rawpmu_status rawpmu_warm_up(struct rawpmu_sampler *sampler,
				  struct rawpmu_error *error)
{
	struct rawpmu_warmup *totals = &sampler->part->warmup;
	const double start = rawpmu_seconds();
	struct readings readings = {};

	if (read_clock(sampler, &readings, error))
		return error->status;
	/* A slow body gets fewer readings before the time is up. */
	while (!(readings.count > STEADY_READINGS && agree(&readings)) &&
	       rawpmu_seconds() - start < LONGEST_SECONDS &&
	       rawpmu_job_goes_on(sampler->job))
		if (run_body(sampler, error) ||
		    read_clock(sampler, &readings, error))
			return error->status;
	totals->seconds += rawpmu_seconds() - start;
	totals->steady = agree(&readings) &&
			 (totals->steady || !sampler->launch);
	return RAWPMU_OK;
}
