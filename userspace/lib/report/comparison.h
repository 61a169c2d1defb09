/* SPDX-License-Identifier: MIT */
/* Several results, matched event by event and set against the first. */
#ifndef RAWPMU_LIB_REPORT_COMPARISON_H
#define RAWPMU_LIB_REPORT_COMPARISON_H

#include "lib/analysis/change.h"
#include "report.h"

/* NaN where unknown. */
struct rawpmu_compared {
	double value;
	struct rawpmu_change change;
	double percent, percent_margin;
	bool by_clock; /* a time that changed while the cycles did not */
};

/* One result's figures for a row, and their change from the first result's. */
struct rawpmu_cell {
	struct rawpmu_profile profile;
	struct rawpmu_compared figures[RAWPMU_STATISTICS];
	/* The event says whether this part got better or worse. */
	bool decides;
	/* Only where it decides. */
	struct rawpmu_shape_change tail, sample_groups, launch_groups;
};

/* One event of one part, in every result that has it. */
struct rawpmu_row {
	const char *event;
	size_t owner; /* the first result that has it */
	const struct rawpmu_part *part;
	struct rawpmu_cell *cells; /* one for each result */
};

struct rawpmu_comparison {
	const struct rawpmu_named_result *results;
	size_t count;
	struct rawpmu_row *rows;
	size_t row_count;
	bool has_labels, has_estimates;
	json_t *findings, *warnings; /* sentences, from rawpmu_compare() */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is the name to declare. */
#define rawpmu_for_each_row(row, all)                    \
	for (const struct rawpmu_row *row = (all)->rows; \
	     row < (all)->rows + (all)->row_count; row++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Free it after a failure too. */
enum rawpmu_status
rawpmu_comparison_make(const struct rawpmu_named_result *results, size_t count,
		       struct rawpmu_comparison *all,
		       struct rawpmu_error *error);
void rawpmu_comparison_free(struct rawpmu_comparison *all);

/* "A", "B", ... "Z", "AA" */
struct rawpmu_word rawpmu_letter(size_t index);
/* Returns the part of `other` that matches `part` of `result`, or NULL. */
const struct rawpmu_part *rawpmu_counterpart(const struct rawpmu_result *result,
					     const struct rawpmu_part *part,
					     const struct rawpmu_result *other);
/* Whether the row decides for any of the results. */
bool rawpmu_row_decides(const struct rawpmu_comparison *all,
			const struct rawpmu_row *row);

static inline bool rawpmu_is_change(const struct rawpmu_compared *figure)
{
	return figure->change.kind == RAWPMU_CHANGE_REAL && !figure->by_clock;
}

static inline bool rawpmu_is_estimate(const struct rawpmu_cell *cell)
{
	return cell->profile.summary && cell->profile.summary->estimated;
}

#endif
