/* SPDX-License-Identifier: MIT */
/*
 * Decides whether some events fit a given number of passes, and how. The grid
 * has a row for each pass and a column for each counter.
 */
#ifndef RAWPMU_LIB_EVENTS_GRID_H
#define RAWPMU_LIB_EVENTS_GRID_H

#include "placement.h"

#define RAWPMU_GRID_COUNTERS (RAWPMU_FIRST_FIXED + RAWPMU_MAX_FIXED)
/*
 * Only instructions and cycles are common events in the grid. Reference cycles
 * get a counter afterwards, if one is free.
 */
#define RAWPMU_GRID_COMMON_EVENTS RAWPMU_COMMON_REF_CYCLES

/* An event that takes one cell of the grid: one counter in one pass. */
struct rawpmu_grid_item {
	const struct rawpmu_need *need;
	uint64_t counters;
	int pass, counter;
	bool pinned; /* it may not move to another pass */
	unsigned int extra; /* the extra register that it was given */
};

struct rawpmu_grid_pass {
	struct rawpmu_grid_item *cells[RAWPMU_GRID_COUNTERS];
	unsigned int visited[RAWPMU_GRID_COUNTERS];
	struct rawpmu_grid_item common_events[RAWPMU_GRID_COMMON_EVENTS];
	uint64_t taken; /* counters in use, or blocked by a TakenAlone event */
	uint64_t offcore_value[2];
	unsigned int offcore_users[2];
};

struct rawpmu_grid {
	/* The caller sets these, and the need of each item. */
	const struct rawpmu_placement *placement;
	struct rawpmu_grid_item *items;
	size_t count;
	struct rawpmu_grid_item **offcore; /* room for `count` */
	struct rawpmu_grid_pass *passes; /* room for any pass count tried */

	int pass_count;
	int shared_passes; /* the passes after these hold TakenAlone events */
	size_t offcore_count;
	int first_free[RAWPMU_GRID_COUNTERS]; /* lowest pass to try */
	uint64_t searched; /* counters visited in every pass */
	unsigned int visit;
	unsigned int retries_left;
};

/* An item gets a counter in `avoid` only if it can use no other. */
bool rawpmu_grid_fill(struct rawpmu_grid *grid, int pass_count, uint64_t avoid);

#endif
