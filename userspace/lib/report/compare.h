/* SPDX-License-Identifier: MIT */
/* The formats of a comparison, and the limit that a CI job can set on one. */
#ifndef RAWPMU_LIB_REPORT_COMPARE_H
#define RAWPMU_LIB_REPORT_COMPARE_H

#include "comparison.h"

/* Makes the comparison with its sentences. Free it after a failure too. */
enum rawpmu_status rawpmu_compare(const struct rawpmu_named_result *results,
				  size_t count, struct rawpmu_comparison *all,
				  struct rawpmu_error *error);

/* These return arrays of sentences, or NULL if memory ran out. */
/* What changed, in plain words. */
json_t *rawpmu_compare_findings(const struct rawpmu_comparison *all);
/* How the machines and options differ, and then each result's own warnings. */
json_t *rawpmu_compare_warnings(const struct rawpmu_named_result *results,
				size_t count);

/* "changed", "noise" and so on. */
const char *rawpmu_verdict_word(const struct rawpmu_compared *figure);
/* "median", "mean", "capped mean" */
extern const char *const rawpmu_statistic_names[RAWPMU_STATISTICS];

/* The files, the table and the findings. */
void rawpmu_compare_summary(const struct rawpmu_comparison *all,
			    struct rawpmu_page *page);
/* Each of these returns false if memory ran out. */
bool rawpmu_compare_json(const struct rawpmu_comparison *all, FILE *out);
bool rawpmu_compare_csv(const struct rawpmu_comparison *all, FILE *out);
bool rawpmu_compare_html(const struct rawpmu_comparison *all, FILE *out);

/* The warnings go to `warnings`, unless it is NULL. */
enum rawpmu_status rawpmu_comparison_print(const struct rawpmu_comparison *all,
					   enum rawpmu_format format, FILE *out,
					   FILE *warnings,
					   struct rawpmu_error *error);

/*
 * Returns RAWPMU_WORSE if a later result is surely worse than the first by more
 * than `percent`, or else RAWPMU_BAD_INPUT if one cannot be judged. Otherwise
 * it says in `notes` what passed.
 */
enum rawpmu_status rawpmu_compare_limit(const struct rawpmu_comparison *all,
					double percent, FILE *notes,
					struct rawpmu_error *error);

#endif
