/* SPDX-License-Identifier: MIT */
/* Is a distribution steady? If not, which values are fast and which slow? */
#ifndef RAWPMU_LIB_STATS_SHAPE_H
#define RAWPMU_LIB_STATS_SHAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RAWPMU_MOST_DELAYS 3

/* From the least to the most telling. */
enum rawpmu_verdict {
	RAWPMU_VERDICT_UNKNOWN, /* too few values, or nothing to judge by */
	RAWPMU_VERDICT_STEADY,
	RAWPMU_VERDICT_WIDE,
	RAWPMU_VERDICT_TAIL,
	RAWPMU_VERDICT_GROUPS,
};

/* Decides which differences are large enough to report. */
struct rawpmu_scale {
	double overhead; /* part of every value, and not of the code */
	double noise; /* a difference up to this is never reported */
	double width; /* a spread or a tail is reported from this share of the median */
	/* The machine by itself delays these shares of the values; by ascending size. */
	struct rawpmu_delay {
		double up_to, share;
	} delays[RAWPMU_MOST_DELAYS];
	bool unquantised; /* every gap between values is real */
};

struct rawpmu_shape {
	enum rawpmu_verdict verdict;
	double fast_to, slow_from; /* the values between are neither */
	double p10, median, p90, max;
};

/* `values` are in order of time. `scratch` has room for twice as many. */
struct rawpmu_shape rawpmu_shape_of(const uint64_t *values, size_t count,
				    const struct rawpmu_scale *scale,
				    uint64_t *scratch);

#endif
