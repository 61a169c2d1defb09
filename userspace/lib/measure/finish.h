/* SPDX-License-Identifier: MIT */
/* The last step of a measurement. */
#ifndef RAWPMU_LIB_MEASURE_FINISH_H
#define RAWPMU_LIB_MEASURE_FINISH_H

#include "lib/result/result.h"

/*
 * Call once the samples are in and the PMU is released. Records the machine's
 * settings and derives the statistics. Fails if nothing at all was counted.
 */
enum rawpmu_status rawpmu_result_finish(struct rawpmu_result *result,
					struct rawpmu_error *error);

#endif
