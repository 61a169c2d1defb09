/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_ANALYSIS_EXPLAIN_H
#define RAWPMU_LIB_ANALYSIS_EXPLAIN_H

#include "figures.h"

/* Fills in the part's explanation. False if memory ran out. */
bool rawpmu_explain(const struct rawpmu_result *result,
		    struct rawpmu_part *part);

/* The one of the two findings that matters more. */
const struct rawpmu_finding *
rawpmu_main_finding(const struct rawpmu_explanation *explanation);

/* Slow over fast; NaN if that has no meaning. */
double rawpmu_pair_ratio(struct rawpmu_pair pair);

#endif
