/* SPDX-License-Identifier: MIT */
/*
 * librawpmu: measure code through /dev/rawpmu.
 *
 *	struct rawpmu_request request = RAWPMU_REQUEST_INIT;
 *	struct rawpmu_result *result;
 *	struct rawpmu_error error;
 *
 *	request.body.assembly = "add rax, rbx";
 *	if (rawpmu_measure(&request, &result, &error))
 *		errx(error.status, "%s", error.message);
 *	rawpmu_result_print(result, RAWPMU_FORMAT_TABLE, stdout, &error);
 *	rawpmu_result_free(result);
 *
 * A function that takes an error returns RAWPMU_OK, or else the status that it
 * has stored there beside a message.
 */
#ifndef LIBRAWPMU_H
#define LIBRAWPMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <rawpmu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These are the tool's exit statuses too. */
enum rawpmu_status {
	RAWPMU_OK = 0,
	RAWPMU_FAILED = 1, /* the machine or the library could not do it */
	RAWPMU_BAD_INPUT = 2,
	RAWPMU_CODE_FAILED = 3, /* the code faulted or ran out of time */
};

struct rawpmu_error {
	enum rawpmu_status status;
	char message[1020]; /* the cause and the remedy; no final newline */
};

/* Set one field at most. */
struct rawpmu_code {
	const char *assembly; /* Intel syntax; ';' or '\n' between statements */
	const char *assembly_file;
	const char *binary_file; /* bare machine code */
};

enum rawpmu_baseline {
	RAWPMU_BASELINE_DEFAULT = 0, /* empty for one copy and no loop */
	RAWPMU_BASELINE_DOUBLE = 1, /* 2U copies less U copies */
	RAWPMU_BASELINE_EMPTY = 2, /* U copies less an empty window */
};

#define RAWPMU_ANY_CPU (-1)

/* Start from RAWPMU_REQUEST_INIT: the struct grows at its end. */
struct rawpmu_request {
	size_t size;
	struct rawpmu_code body;
	struct rawpmu_code init; /* runs before each sample, uncounted */
	const char *events; /* comma-separated; NULL for a default set */
	const char *event_file; /* more events, one a line */
	const char *event_dir; /* where the vendors' lists are, if unusual */
	int cpu;
	uint32_t samples;
	uint32_t warmup; /* unrecorded samples */
	uint32_t unroll;
	uint32_t loop; /* 0 for no loop */
	uint32_t timeout_ms; /* for one sample */
	enum rawpmu_window window;
	enum rawpmu_baseline baseline;
	bool wait; /* queue for a busy PMU */
	bool force; /* take over counters that somebody left running */
	/*
	 * Called about ten times a second or more often, and after a
	 * signal. `total` is 0 while waiting for the PMU. Returning false ends
	 * the run with the samples taken so far.
	 */
	bool (*progress)(void *context, uint64_t done, uint64_t total);
	void *context;
};

#define RAWPMU_REQUEST_INIT                                               \
	{                                                                 \
		sizeof(struct rawpmu_request), { NULL, NULL, NULL },      \
			{ NULL, NULL, NULL }, NULL, NULL, NULL,           \
			RAWPMU_ANY_CPU, 1000, 10, 100, 0,                 \
			RAWPMU_DEFAULT_TIMEOUT_MS, RAWPMU_WINDOW_DEFAULT, \
			RAWPMU_BASELINE_DEFAULT, false, false, NULL, NULL \
	}

struct rawpmu_result;

/*
 * Claims the PMU, measures, and gives the PMU back. For the length of the call
 * the NMI watchdog is paused and the calling thread is pinned.
 */
enum rawpmu_status rawpmu_measure(const struct rawpmu_request *request,
				  struct rawpmu_result **result,
				  struct rawpmu_error *error);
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

#ifdef __cplusplus
}
#endif

#endif /* LIBRAWPMU_H */
