/* SPDX-License-Identifier: MIT */
/* Several results, each set against the first. */
#ifndef RAWPMU_LIB_REPORT_COMPARE_H
#define RAWPMU_LIB_REPORT_COMPARE_H

#include "report.h"

/* "A", "B", ... "Z", "AA" */
struct rawpmu_word rawpmu_letter(size_t index);

/* The part of `other` that stands for `part` of `result`, or NULL. */
const struct rawpmu_part *rawpmu_counterpart(const struct rawpmu_result *result,
					     const struct rawpmu_part *part,
					     const struct rawpmu_result *other);

/* Sentences on what else differs, and each result's own warnings; or NULL. */
json_t *rawpmu_compare_warnings(const struct rawpmu_named_result *results,
				size_t count);

#endif
