/* SPDX-License-Identifier: MIT */
/* The raw samples of one routine, and their order statistics. */
#ifndef RAWPMU_LIB_SERIES_H
#define RAWPMU_LIB_SERIES_H

#include <librawpmu.h>

struct rawpmu_series {
	char *samples;
	size_t sample_size;
	size_t count;
};

static inline const struct rawpmu_sample *
rawpmu_series_at(const struct rawpmu_series *series, size_t index)
{
	return (const void *)(series->samples + index * series->sample_size);
}

/* A sample can be void for several reasons at once. */
struct rawpmu_disturbances {
	uint64_t voided, nmi, smi, tampered;
};

/* Adds to `disturbances`, and returns how many samples are not void. */
size_t rawpmu_series_tally(const struct rawpmu_series *series,
			   struct rawpmu_disturbances *disturbances);

struct rawpmu_spread {
	double min, median, p99, max;
};

/*
 * Exact, over the `valid` samples that are not void; NaN if there are none.
 * p99 is the smallest count that at least 99% of them do not exceed.
 */
struct rawpmu_spread rawpmu_series_spread(const struct rawpmu_series *series,
					  unsigned int slot, size_t valid);

#endif
