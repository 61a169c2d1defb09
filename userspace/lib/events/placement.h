/* SPDX-License-Identifier: MIT */
/* The input and output of placement, which gives each event a counter. */
#ifndef RAWPMU_LIB_EVENTS_PLACEMENT_H
#define RAWPMU_LIB_EVENTS_PLACEMENT_H

#include "pass.h"
#include "selector.h"

/* What one event asks of the PMU. */
struct rawpmu_need {
	uint64_t config; /* a selector with its rings, or a fixed counter's code */
	uint64_t second_config; /* `config` for the second offcore register */
	uint64_t counters; /* allowed: some general ones or one fixed; 0 skips it */
	uint64_t extra_value;
	unsigned int extra; /* RAWPMU_EXTRA_*; of two, either will do */
	bool alone; /* no other event may have a general counter in its pass */
	bool merged; /* AMD: takes an even counter, and the next for Merge */
};

struct rawpmu_position {
	unsigned int pass;
	unsigned int slot; /* index into the pass's set */
};

struct rawpmu_placement {
	const struct rawpmu_need *needs;
	size_t count;
	/*
	 * Each common event's need, and its fallback for a pass in which
	 * another event takes its fixed counter.
	 */
	struct rawpmu_need common_events[RAWPMU_COMMON_EVENTS];
	struct rawpmu_need displaced_common_events[RAWPMU_COMMON_EVENTS];
	uint64_t last_resort; /* counters to use only if that saves a pass */
	/*
	 * The output. The caller provides positions[count], and frees `passes`.
	 */
	struct rawpmu_position *positions;
	struct rawpmu_pass *passes;
	size_t pass_count;
};

#endif
