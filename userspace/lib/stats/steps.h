/* SPDX-License-Identifier: MIT */
/*
 * Reference cycles, and the TSC of many CPUs, move in steps of tens of counts. A
 * short sample then reads the step below or the step above, by its phase, so the
 * plain median is a whole step however many samples there are.
 */
#ifndef RAWPMU_LIB_STATS_STEPS_H
#define RAWPMU_LIB_STATS_STEPS_H

#include "series.h"

/* The largest step that is known: 175, of reference cycles. */
#define RAWPMU_COARSEST_STEP 180

/* The least gap between values that is no rounding of a step; 0 if none shows. */
double rawpmu_step_in(const struct rawpmu_values *values);

/* Moves the plain median to where the shares of the steps around it put it. */
double rawpmu_median_between_steps(const struct rawpmu_values *values,
				   double median);
/* Both in one: the median that reports show. NaN if no sample is valid. */
double rawpmu_centre_of(const struct rawpmu_values *values);

#endif
