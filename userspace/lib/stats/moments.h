/* SPDX-License-Identifier: MIT */
/* The mean of a sequence, its variance, and how alike neighbours are. */
#ifndef RAWPMU_LIB_STATS_MOMENTS_H
#define RAWPMU_LIB_STATS_MOMENTS_H

#include <math.h>

/* Starts as zeros. Sums are of distances from the first, for precision. */
struct rawpmu_moments {
	double count, first, last, sum, squares, steps;
};

static inline void rawpmu_moments_add(struct rawpmu_moments *moments,
				      double value)
{
	if (!moments->count)
		moments->first = value;
	value -= moments->first;
	moments->count++;
	moments->sum += value;
	moments->squares += value * value;
	moments->steps += (value - moments->last) * (value - moments->last);
	moments->last = value;
}

/* NaN of nothing. */
static inline double rawpmu_moments_mean(const struct rawpmu_moments *moments)
{
	return moments->count ? moments->first + moments->sum / moments->count :
				NAN;
}

/* 0 of fewer than two. */
static inline double
rawpmu_moments_variance(const struct rawpmu_moments *moments)
{
	if (moments->count < 2)
		return 0;
	return fmax(0, moments->squares -
			       moments->sum * moments->sum / moments->count) /
	       (moments->count - 1);
}

/*
 * How many neighbours are worth one independent value: (1 + r) / (1 - r), with
 * the correlation r taken from the steps between them.
 */
static inline double rawpmu_moments_drift(const struct rawpmu_moments *moments)
{
	double spread = rawpmu_moments_variance(moments) * (moments->count - 1);

	if (!moments->steps)
		return 1;
	return fmin(fmax(4 * spread / moments->steps - 1, 1), moments->count);
}

#endif
