/* SPDX-License-Identifier: MIT */
/* What follows from a result's samples, alike after a run and from a file. */
#ifndef RAWPMU_LIB_ANALYSIS_DERIVE_H
#define RAWPMU_LIB_ANALYSIS_DERIVE_H

#include "lib/result/result.h"

/* Fills in the derived fields. Fails if nothing at all was counted. */
enum rawpmu_status rawpmu_result_derive(struct rawpmu_result *result,
					struct rawpmu_error *error);

#endif
