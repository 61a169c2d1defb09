/* SPDX-License-Identifier: MIT */
/* Chooses the switches of `rawpmu run` that would test a lead. */
#ifndef RAWPMU_LIB_REPORT_ADVICE_H
#define RAWPMU_LIB_REPORT_ADVICE_H

#include "report.h"

#define RAWPMU_MAX_SWITCHES 3

struct rawpmu_advice {
	const char *switches[RAWPMU_MAX_SWITCHES]; /* "--code-offset N" */
	size_t count;
};

/* Leaves out switches that are already set or do not apply to this result. */
struct rawpmu_advice rawpmu_advise(const struct rawpmu_result *result,
				   const struct rawpmu_finding *finding);

#endif
