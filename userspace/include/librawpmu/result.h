/* SPDX-License-Identifier: MIT */
/* What a measurement yields, and what can be done with it. */
#ifndef LIBRAWPMU_RESULT_H
#define LIBRAWPMU_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <librawpmu/error.h>
#include <rawpmu.h>

#ifdef __cplusplus
extern "C" {
#endif

enum rawpmu_baseline {
	RAWPMU_BASELINE_DEFAULT = 0, /* empty for one copy and no loop */
	RAWPMU_BASELINE_DOUBLE = 1, /* 2U copies less U copies */
	RAWPMU_BASELINE_EMPTY = 2, /* U copies less an empty window */
	RAWPMU_BASELINE_NONE = 3, /* for whole commands only */
};

struct rawpmu_result;

void rawpmu_result_free(struct rawpmu_result *result);

/* One event's statistics. It belongs to the result, and grows at its end. */
struct rawpmu_summary {
	const char *name;
	struct rawpmu_counter counter; /* as programmed */
	unsigned int pass;
	uint64_t samples; /* those that are not void */
	/* NaN where nothing was counted. */
	double overhead; /* the empty window's raw count */
	double min, median, p99, max; /* per copy, the baseline removed */
};

/* Each returns NULL for an index past the last. */
const struct rawpmu_summary *
rawpmu_result_event(const struct rawpmu_result *result, size_t index);
const char *rawpmu_result_warning(const struct rawpmu_result *result,
				  size_t index);

enum rawpmu_format {
	RAWPMU_FORMAT_TABLE = 0,
	RAWPMU_FORMAT_JSON = 1,
	RAWPMU_FORMAT_CSV = 2,
};

enum rawpmu_status rawpmu_result_print(const struct rawpmu_result *result,
				       enum rawpmu_format format, FILE *out,
				       struct rawpmu_error *error);

/* What a shell would give for the measured command; 0 if there was none. */
int rawpmu_result_exit_status(const struct rawpmu_result *result);

#ifdef __cplusplus
}
#endif

#endif
