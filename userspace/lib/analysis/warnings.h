/* SPDX-License-Identifier: MIT */
/* The warnings that follow from a result itself. */
#ifndef RAWPMU_LIB_ANALYSIS_WARNINGS_H
#define RAWPMU_LIB_ANALYSIS_WARNINGS_H

#include "lib/result/result.h"

/* `all` counts the baselines' samples too. */
enum rawpmu_status rawpmu_derive_warnings(struct rawpmu_result *result,
					  const struct rawpmu_disturbances *all,
					  struct rawpmu_error *error);

#endif
