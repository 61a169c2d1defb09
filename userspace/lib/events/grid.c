// SPDX-License-Identifier: MIT
/*
 * Giving events counters is a bipartite matching of items to cells, grown by
 * augmenting paths. A pass's two offcore registers do not fit that model, since
 * events with equal values share one. So a backtracking search pins each
 * offcore event to a pass, and the matching says whether the rest still fits.
 */
#include "grid.h"

#include <stdlib.h>
#include <string.h>

/*
 * This limits backtracking, and is divided by the number of passes. It is
 * enough to search short event lists in full.
 */
#define RETRY_BUDGET (1U << 17)

static void occupy(struct rawpmu_grid *grid, struct rawpmu_grid_item *item,
		   int pass, uint64_t counter)
{
	grid->passes[pass].cells[counter] = item;
	grid->passes[pass].taken |= 1ULL << counter;
	item->pass = pass;
	item->counter = (int)counter;
}

/* A cell that led nowhere stays a dead end until the matching changes. */
static void forget_visits(struct rawpmu_grid *grid)
{
	grid->visit++;
	grid->searched = 0;
}

static void vacate(struct rawpmu_grid *grid,
		   const struct rawpmu_grid_item *item)
{
	grid->passes[item->pass].cells[item->counter] = NULL;
	grid->passes[item->pass].taken &= ~(1ULL << item->counter);
	if (grid->first_free[item->counter] > item->pass)
		grid->first_free[item->counter] = item->pass;
	forget_visits(grid);
}

/*
 * Returns the first pass in which the item can have `counter`, or pass_count.
 */
static int free_pass(struct rawpmu_grid *grid,
		     const struct rawpmu_grid_item *item, uint64_t counter)
{
	int *first = &grid->first_free[counter];

	if (item->pinned)
		return grid->passes[item->pass].taken >> counter & 1 ?
			       grid->pass_count :
			       item->pass;
	while (*first < grid->pass_count &&
	       grid->passes[*first].taken >> counter & 1)
		++*first;
	return *first;
}

static bool take_free_cell(struct rawpmu_grid *grid,
			   struct rawpmu_grid_item *item, uint64_t counters)
{
	int best_pass = grid->pass_count;
	uint64_t best_counter = 0;

	for (uint64_t left = item->counters & counters; left;
	     left &= left - 1) {
		uint64_t counter = __builtin_ctzll(left);
		int pass = free_pass(grid, item, counter);

		if (pass < best_pass) {
			best_pass = pass;
			best_counter = counter;
		}
	}
	if (best_pass == grid->pass_count)
		return false;
	occupy(grid, item, best_pass, best_counter);
	return true;
}

static bool find_cell(struct rawpmu_grid *grid, struct rawpmu_grid_item *item);

static bool displace(struct rawpmu_grid *grid, struct rawpmu_grid_item *item,
		     int pass, uint64_t counter)
{
	struct rawpmu_grid_pass *row = &grid->passes[pass];

	if (!row->cells[counter] || row->visited[counter] == grid->visit)
		return false;
	row->visited[counter] = grid->visit;
	if (!find_cell(grid, row->cells[counter]))
		return false;
	occupy(grid, item, pass, counter);
	return true;
}

static bool find_cell(struct rawpmu_grid *grid, struct rawpmu_grid_item *item)
{
	if (take_free_cell(grid, item, ~RAWPMU_GENERAL_COUNTERS) ||
	    take_free_cell(grid, item, ~grid->placement->last_resort) ||
	    take_free_cell(grid, item, UINT64_MAX))
		return true;

	for (uint64_t left = item->counters; left; left &= left - 1) {
		uint64_t counter = __builtin_ctzll(left);

		if (item->pinned) {
			if (displace(grid, item, item->pass, counter))
				return true;
		} else if (!(grid->searched >> counter & 1)) {
			grid->searched |= 1ULL << counter;
			for (int pass = 0; pass < grid->pass_count; pass++)
				if (displace(grid, item, pass, counter))
					return true;
		}
	}
	return false;
}

static bool admit(struct rawpmu_grid *grid, struct rawpmu_grid_item *item)
{
	if (!find_cell(grid, item))
		return false;
	forget_visits(grid);
	return true;
}

static bool admit_to_pass(struct rawpmu_grid *grid,
			  struct rawpmu_grid_item *item, int pass)
{
	item->pinned = true;
	item->pass = pass;
	return admit(grid, item);
}

/* The registers of a pass that are worth trying for `need`. */
static unsigned int offcore_choices(const struct rawpmu_grid_pass *row,
				    const struct rawpmu_need *need)
{
	unsigned int unused = 0;

	for (unsigned int i = 0; i < 2; i++) {
		unsigned int extra = need->extra & RAWPMU_EXTRA_OFFCORE_0 << i;

		if (!row->offcore_users[i])
			unused |= extra;
		else if (extra && row->offcore_value[i] == need->extra_value)
			return extra;
	}
	return unused;
}

static bool pin_offcore(struct rawpmu_grid *grid, size_t next);

static bool give_register(struct rawpmu_grid *grid, size_t next,
			  struct rawpmu_grid_pass *row, unsigned int choices)
{
	struct rawpmu_grid_item *item = grid->offcore[next];

	for (unsigned int i = 0; i < 2 && grid->retries_left; i++) {
		item->extra = choices & RAWPMU_EXTRA_OFFCORE_0 << i;
		if (!item->extra)
			continue;
		row->offcore_value[i] = item->need->extra_value;
		row->offcore_users[i]++;
		if (pin_offcore(grid, next + 1))
			return true;
		row->offcore_users[i]--;
		grid->retries_left -= grid->retries_left > 0;
	}
	return false;
}

static bool pin_offcore(struct rawpmu_grid *grid, size_t next)
{
	struct rawpmu_grid_item *item;

	if (next == grid->offcore_count)
		return true;
	item = grid->offcore[next];
	for (int p = 0; p < grid->shared_passes && grid->retries_left; p++) {
		struct rawpmu_grid_pass *row = &grid->passes[p];
		bool untouched = !row->offcore_users[0] &&
				 !row->offcore_users[1];
		unsigned int choices = offcore_choices(row, item->need);

		if (choices && admit_to_pass(grid, item, p)) {
			if (give_register(grid, next, row, choices))
				return true;
			vacate(grid, item);
		}
		/* All later passes are untouched too, and so no better. */
		if (untouched)
			break;
	}
	return false;
}

/*
 * Sorts events that can use only one register first, and equal values together,
 * so that the search rarely backtracks.
 */
static int compare_offcore(const void *left, const void *right)
{
	const struct rawpmu_need *a = (*(struct rawpmu_grid_item **)left)->need;
	const struct rawpmu_need *b =
		(*(struct rawpmu_grid_item **)right)->need;

	if (a->extra != b->extra)
		return a->extra < b->extra ? -1 : 1;
	if (a->extra_value != b->extra_value)
		return a->extra_value < b->extra_value ? -1 : 1;
	return (a > b) - (a < b);
}

/*
 * Rules out the obvious cases of too many offcore values before the search. The
 * offcore items must be sorted.
 */
static bool has_enough_registers(const struct rawpmu_grid *grid)
{
	int values = 0;

	for (size_t i = 0; i < grid->offcore_count; i++) {
		const struct rawpmu_need *need = grid->offcore[i]->need;
		const struct rawpmu_need *before = grid->offcore[i - !!i]->need;

		if (!i || need->extra != before->extra)
			values = 1;
		else
			values += need->extra_value != before->extra_value;
		if (values >
		    __builtin_popcount(need->extra) * grid->shared_passes)
			return false;
	}
	return true;
}

static uint64_t avoiding(uint64_t counters, uint64_t avoid)
{
	return counters & ~avoid ?: counters;
}

static bool admit_common_events(struct rawpmu_grid *grid, uint64_t avoid)
{
	const struct rawpmu_placement *placement = grid->placement;

	for (int p = 0; p < grid->pass_count; p++) {
		for (int r = 0; r < RAWPMU_GRID_COMMON_EVENTS; r++) {
			struct rawpmu_grid_item *common_event =
				&grid->passes[p].common_events[r];

			common_event->need = &placement->common_events[r];
			common_event->counters = avoiding(
				common_event->need->counters |
					placement->displaced_common_events[r]
						.counters,
				avoid);
			if (common_event->need->counters &&
			    !admit_to_pass(grid, common_event, p))
				return false;
		}
	}
	return true;
}

/* Takes the highest free pair that leaves counters for the common events. */
static bool take_pair(struct rawpmu_grid *grid, struct rawpmu_grid_item *item,
		      int pass)
{
	const struct rawpmu_need *common_events =
		grid->placement->common_events;
	struct rawpmu_grid_pass *row = &grid->passes[pass];
	int common_count =
		!!common_events[0].counters + !!common_events[1].counters;

	for (int counter = RAWPMU_FIRST_FIXED - 2; counter >= 0; counter -= 2) {
		uint64_t pair = 3ULL << counter;
		uint64_t left = common_events[0].counters &
				~(row->taken | pair);

		if (!(item->counters & pair) || (row->taken & pair) ||
		    __builtin_popcountll(left) < common_count)
			continue;
		item->pinned = true;
		item->counters &= pair;
		occupy(grid, item, pass, counter);
		row->taken |= pair;
		return true;
	}
	return false;
}

/*
 * An event that takes two counters does not fit a matching. AMD's counters are
 * all alike, so such events can simply be placed first.
 */
static bool admit_pairs(struct rawpmu_grid *grid)
{
	for (size_t i = 0; i < grid->count; i++) {
		struct rawpmu_grid_item *item = &grid->items[i];
		int pass = 0;

		if (!item->need->merged)
			continue;
		while (pass < grid->shared_passes &&
		       !take_pair(grid, item, pass))
			pass++;
		if (pass >= grid->shared_passes)
			return false;
	}
	return true;
}

/*
 * Each TakenAlone event gets one of the last passes, and blocks its other
 * general counters.
 */
static bool admit_alone_events(struct rawpmu_grid *grid)
{
	int pass = grid->pass_count;

	for (size_t i = grid->count; i--;) {
		struct rawpmu_grid_item *item = &grid->items[i];

		if (!item->need->alone)
			continue;
		if (!pass || !admit_to_pass(grid, item, --pass))
			return false;
		grid->passes[item->pass].taken |= RAWPMU_GENERAL_COUNTERS;
	}
	return true;
}

bool rawpmu_grid_fill(struct rawpmu_grid *grid, int pass_count, uint64_t avoid)
{
	memset(grid->passes, 0, pass_count * sizeof(*grid->passes));
	memset(grid->first_free, 0, sizeof(grid->first_free));
	grid->pass_count = pass_count;
	grid->shared_passes = pass_count;
	grid->offcore_count = 0;
	grid->retries_left = RETRY_BUDGET / pass_count;
	forget_visits(grid);
	for (size_t i = 0; i < grid->count; i++) {
		const struct rawpmu_need *need = grid->items[i].need;

		grid->items[i] = (struct rawpmu_grid_item){
			.need = need,
			.counters = avoiding(need->counters, avoid),
			.extra = need->extra & -need->extra,
		};
		grid->shared_passes -= need->alone;
	}
	if (!admit_pairs(grid) || !admit_common_events(grid, avoid) ||
	    !admit_alone_events(grid))
		return false;

	for (size_t i = 0; i < grid->count; i++) {
		struct rawpmu_grid_item *item = &grid->items[i];

		if (item->need->alone || item->need->merged)
			continue;
		if (item->need->extra & RAWPMU_EXTRA_OFFCORE)
			grid->offcore[grid->offcore_count++] = item;
		else if (!admit(grid, item))
			return false;
	}
	qsort(grid->offcore, grid->offcore_count,
	      sizeof(struct rawpmu_grid_item *), compare_offcore);
	return has_enough_registers(grid) && pin_offcore(grid, 0);
}
