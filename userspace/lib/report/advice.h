/* SPDX-License-Identifier: MIT */
/* The switches of `rawpmu run` that would put a lead to the test. */
#ifndef RAWPMU_LIB_REPORT_ADVICE_H
#define RAWPMU_LIB_REPORT_ADVICE_H

#include "report.h"

#define RAWPMU_MAX_SWITCHES 3

struct rawpmu_advice {
	const char *switches[RAWPMU_MAX_SWITCHES]; /* "--code-offset N" */
	size_t count;
};

/* Leaves out those that are in force, or that do not apply to this result. */
struct rawpmu_advice rawpmu_advise(const struct rawpmu_result *result,
				   const struct rawpmu_finding *finding);

#endif
