// SPDX-License-Identifier: MIT
#include "series.h"

#include <math.h>

#define BUCKETS 4096

/* Declares `sample`. */
#define for_each_sample(series)                                           \
	for (const struct rawpmu_sample *                                 \
		     sample = rawpmu_series_at(series, 0),                \
		    *end = rawpmu_series_at(series, (series)->count);     \
	     sample < end; sample = (const void *)((const char *)sample + \
						   (series)->sample_size))

size_t rawpmu_series_tally(const struct rawpmu_series *series,
			   struct rawpmu_disturbances *disturbances)
{
	size_t voided = 0;

	for_each_sample(series) {
		if (!(sample->flags & RAWPMU_SAMPLE_VOID))
			continue;
		voided++;
		disturbances->nmi += !!(sample->flags & RAWPMU_SAMPLE_NMI);
		disturbances->smi += !!(sample->flags & RAWPMU_SAMPLE_SMI);
		disturbances->tampered +=
			!!(sample->flags & RAWPMU_SAMPLE_TAMPERED);
	}
	disturbances->voided += voided;
	return series->count - voided;
}

/* The counts from `low` to `high`, and how many are smaller. */
struct range {
	uint64_t low, high;
	size_t below;
};

/*
 * Finds the counts at some ascending ranks, all within `range`. A histogram
 * narrows the range of each by 12 bits a pass, with no copying and no sorting.
 */
static void select_ranks(const struct rawpmu_series *series, unsigned int slot,
			 struct range range, const size_t *ranks, size_t wanted,
			 uint64_t *counts)
{
	const uint64_t span = range.high - range.low;
	uint32_t histogram[BUCKETS] = {};
	unsigned int shift = 0;

	if (!span) {
		while (wanted--)
			counts[wanted] = range.low;
		return;
	}
	while (span >> shift >= BUCKETS)
		shift++;
	for_each_sample(series) {
		uint64_t offset = sample->counts[slot] - range.low;

		if (offset <= span && !(sample->flags & RAWPMU_SAMPLE_VOID))
			histogram[offset >> shift]++;
	}

	for (uint64_t bucket = 0; wanted && bucket < BUCKETS; bucket++) {
		struct range part = { .low = range.low + (bucket << shift),
				      .below = range.below };
		size_t inside = 0;

		range.below += histogram[bucket];
		while (inside < wanted && ranks[inside] < range.below)
			inside++;
		if (!inside)
			continue;
		part.high = part.low + ((1ULL << shift) - 1);
		select_ranks(series, slot, part, ranks, inside, counts);
		ranks += inside;
		counts += inside;
		wanted -= inside;
	}
}

struct rawpmu_spread rawpmu_series_spread(const struct rawpmu_series *series,
					  unsigned int slot, size_t valid)
{
	const size_t ranks[] = { (valid - 1) / 2, valid / 2,
				 (valid * 99 + 99) / 100 - 1 };
	struct range range = { .low = UINT64_MAX };
	uint64_t counts[3] = {};

	if (!valid)
		return (struct rawpmu_spread){ NAN, NAN, NAN, NAN };
	for_each_sample(series) {
		uint64_t count = sample->counts[slot];

		if (sample->flags & RAWPMU_SAMPLE_VOID)
			continue;
		range.low = count < range.low ? count : range.low;
		range.high = count > range.high ? count : range.high;
	}
	select_ranks(series, slot, range, ranks, 3, counts);
	return (struct rawpmu_spread){
		.min = (double)range.low,
		.median = ((double)counts[0] + (double)counts[1]) / 2,
		.p99 = (double)counts[2],
		.max = (double)range.high,
	};
}
