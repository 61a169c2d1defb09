/* SPDX-License-Identifier: MIT */
/*
 * Reference cycles, and the TSC of many CPUs, move in steps of tens of counts. A
 * short sample then reads the step below or the step above, by its phase, so the
 * plain median is a whole step however many samples there are.
 */
#ifndef RAWPMU_LIB_STATS_STEPS_H
#define RAWPMU_LIB_STATS_STEPS_H

#include "order.h"

/* The largest step that is known: 175, of reference cycles. */
#define RAWPMU_COARSEST_STEP 180

/* The least gap between values that is no rounding of a step; 0 if none shows. */
double rawpmu_step_in(const struct rawpmu_values *values);

/*
 * The median that reports show: the plain one, moved to where the shares of the
 * steps around it put it. NaN if no sample is valid.
 */
double rawpmu_centre_of(const struct rawpmu_values *values);
/* The same, for values whose spread is known. */
double rawpmu_centre_in(const struct rawpmu_values *values,
			const struct rawpmu_spread *spread);

#endif
