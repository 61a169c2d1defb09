/* SPDX-License-Identifier: MIT */
/* The effective clock over some samples: cycles against a fixed rate. */
#ifndef RAWPMU_LIB_ANALYSIS_CLOCK_H
#define RAWPMU_LIB_ANALYSIS_CLOCK_H

#include "figures.h"

struct rawpmu_clock {
	struct rawpmu_values cycles, reference;
	double cycles_overhead, reference_overhead;
	double tsc_ghz; /* NaN if these samples cannot tell the clock */
	uint64_t unfit; /* flags */
	uint64_t samples, cycles_sum, reference_sum;
};

struct rawpmu_clock rawpmu_clock_start(const struct rawpmu_result *result,
				       const struct rawpmu_part *part,
				       size_t pass, enum rawpmu_role role);
void rawpmu_clock_add(struct rawpmu_clock *clock, size_t index);
/* NaN if its standard error could be above that share of it. */
double rawpmu_clock_ghz(const struct rawpmu_clock *clock, double precision);

/* From the spins, or else from the body; NaN if under 100 us were timed. */
double rawpmu_part_clock_ghz(const struct rawpmu_result *result,
			     const struct rawpmu_part *part);

/* The clock by which the timer estimated the body's cycles. */
double rawpmu_timer_clock_ghz(const struct rawpmu_part *part);

#endif
