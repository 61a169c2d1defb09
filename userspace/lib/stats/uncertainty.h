/* SPDX-License-Identifier: MIT */
/*
 * How far a median can be trusted. Neighbouring samples drift together and
 * counts are quantised, so single samples cannot tell. The medians of launches
 * can, or failing those, of ten blocks of one launch.
 */
#ifndef RAWPMU_LIB_STATS_UNCERTAINTY_H
#define RAWPMU_LIB_STATS_UNCERTAINTY_H

#include "order.h"

/* Student's t lies within plus or minus this, with that probability. */
double rawpmu_student_t(double probability, double freedom);

/* Into how many blocks that many samples of one launch are cut. */
unsigned int rawpmu_blocks_in(size_t samples);
struct rawpmu_values rawpmu_block_of(const struct rawpmu_values *whole,
				     size_t block, size_t blocks);

/* A unit is a launch or a block. Its value is its median minus the baseline's in the same unit. */
struct rawpmu_units rawpmu_units_of(const struct rawpmu_values *body,
				    const struct rawpmu_values *baseline,
				    double baseline_median);

struct rawpmu_bounds {
	double low, high;
};

/* The 95% interval of `median`, which is the body's minus the baseline's. */
struct rawpmu_bounds rawpmu_median_bounds(const struct rawpmu_values *body,
					  double baseline_median, double median,
					  const struct rawpmu_units *units);

#endif
