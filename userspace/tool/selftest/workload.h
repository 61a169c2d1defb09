/* SPDX-License-Identifier: MIT */
/* Code with known counts: the module's built-in probes, and the same at ring 3. */
#ifndef RAWPMU_TOOL_SELFTEST_WORKLOAD_H
#define RAWPMU_TOOL_SELFTEST_WORKLOAD_H

#include <librawpmu.h>

/* One iteration of the loop is 4 instructions, one of them a branch. */
#define RAWPMU_LOOP_TURNS 1000
#define RAWPMU_LOOP_INSTRUCTIONS (4 * RAWPMU_LOOP_TURNS)

enum rawpmu_workload {
	RAWPMU_WORKLOAD_LOOP,
	RAWPMU_WORKLOAD_LOOP_TWICE, /* as many turns, around the same code */
	RAWPMU_WORKLOAD_LONG_LOOP,
	RAWPMU_WORKLOAD_SPIN, /* as long, with other instructions a cycle */
	RAWPMU_WORKLOADS,
};

/* The least disturbed sample of each workload. */
struct rawpmu_workload_counts {
	uint64_t of[RAWPMU_WORKLOADS][RAWPMU_MAX_COUNTERS];
};

/* The caller owns the PMU, may use RDPMC, and is pinned to the CPU. */
enum rawpmu_status rawpmu_workloads_count(int device,
					  const struct rawpmu_info *cpu,
					  unsigned int ring,
					  const struct rawpmu_counter_set *set,
					  struct rawpmu_workload_counts *counts,
					  struct rawpmu_error *error);

#endif
