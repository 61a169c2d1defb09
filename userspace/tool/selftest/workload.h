/* SPDX-License-Identifier: MIT */
/* Code with known counts: the module's built-in probes, and the same at ring 3. */
#ifndef RAWPMU_TOOL_SELFTEST_WORKLOAD_H
#define RAWPMU_TOOL_SELFTEST_WORKLOAD_H

#include <librawpmu.h>

/* One iteration of the loop is 4 instructions, one of them a branch. */
#define LOOP_ITERATIONS 1000
#define LOOP_INSTRUCTIONS (4 * LOOP_ITERATIONS)

enum workload {
	WORKLOAD_LOOP,
	WORKLOAD_LOOP_TWICE, /* twice the iterations, with the same overhead */
	WORKLOAD_LONG_LOOP,
	WORKLOAD_SPIN, /* takes about as long, at a different IPC */
	WORKLOAD_COUNT,
};

/* Holds the least disturbed sample of each workload. */
struct workload_counts {
	uint64_t of[WORKLOAD_COUNT][RAWPMU_MAX_COUNTERS];
};

/* The caller owns the PMU, may use RDPMC, and is pinned to the CPU. */
enum rawpmu_status workloads_count(int device, const struct rawpmu_info *cpu,
				   unsigned int ring,
				   const struct rawpmu_counter_set *set,
				   struct workload_counts *counts,
				   struct rawpmu_error *error);

#endif
