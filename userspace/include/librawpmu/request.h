/* SPDX-License-Identifier: MIT */
/* What to measure, and how. */
#ifndef LIBRAWPMU_REQUEST_H
#define LIBRAWPMU_REQUEST_H

#include <librawpmu/result.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Set one field at most. */
struct rawpmu_code {
	const char *assembly; /* Intel syntax; ';' or '\n' between statements */
	const char *assembly_file;
	const char *binary_file; /* bare machine code */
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

/*
 * Claims the PMU, measures, and gives the PMU back. For the length of the call
 * the NMI watchdog is paused and the calling thread is pinned.
 */
enum rawpmu_status rawpmu_measure(const struct rawpmu_request *request,
				  struct rawpmu_result **result,
				  struct rawpmu_error *error);

#ifdef __cplusplus
}
#endif

#endif
