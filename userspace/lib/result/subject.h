/* SPDX-License-Identifier: MIT */
/*
 * The kinds of subject that rawpmu measures. Analysis and reports ask this
 * table what a kind can do, so that a new kind needs only a new row.
 */
#ifndef RAWPMU_LIB_RESULT_SUBJECT_H
#define RAWPMU_LIB_RESULT_SUBJECT_H

#include <stdbool.h>

enum rawpmu_subject {
	RAWPMU_SUBJECT_SNIPPET,
	RAWPMU_SUBJECT_FUNCTION,
	RAWPMU_SUBJECT_PROBE,
	RAWPMU_SUBJECT_REGIONS,
	RAWPMU_SUBJECT_COMMAND,
	RAWPMU_SUBJECTS,
};

struct rawpmu_subject_kind {
	/* JSON and result files spell the kind this way, so it never changes. */
	const char *name;
	/* A heading has this before the subject's name. NULL if it has none. */
	const char *title;
	/* Figures are given per unit: "copy" and "copies". */
	const char *unit, *units;
	/* The baseline is an empty one of these. NULL if there is no baseline. */
	const char *baseline;
	/* The title of the column that names the parts, or NULL. */
	const char *part_title;

	/*
	 * A sample is one whole run of a program, which counts in both rings
	 * and may idle. Otherwise it is one window around code in one ring.
	 */
	bool whole_run;
	/* rawpmu explains how the samples vary, and draws their histogram. */
	bool has_explanation;
	/* The parts are different code, and not variants of the same code. */
	bool unrelated_parts;
	/* rawpmu calls the code, and so sets its ring and warm-up. */
	bool run_by_harness;
	/* rawpmu loads the code, and so chooses its address. */
	bool placed_by_harness;
};

extern const struct rawpmu_subject_kind rawpmu_subject_kinds[RAWPMU_SUBJECTS];

/* Returns false if no kind has this name. */
bool rawpmu_subject_find(const char *name, enum rawpmu_subject *subject);

#endif
