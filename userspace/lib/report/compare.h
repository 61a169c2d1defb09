/* SPDX-License-Identifier: MIT */
/* Compares several results with the first of them. */
#ifndef RAWPMU_LIB_REPORT_COMPARE_H
#define RAWPMU_LIB_REPORT_COMPARE_H

#include "report.h"

/* "A", "B", ... "Z", "AA" */
struct rawpmu_word rawpmu_letter(size_t index);

/* Returns the part of `other` that matches `part` of `result`, or NULL. */
const struct rawpmu_part *rawpmu_counterpart(const struct rawpmu_result *result,
					     const struct rawpmu_part *part,
					     const struct rawpmu_result *other);

/*
 * Returns an array of warnings: how the results' machines and options differ,
 * and then each result's own warnings. NULL if memory ran out.
 */
json_t *rawpmu_compare_warnings(const struct rawpmu_named_result *results,
				size_t count);

#endif
