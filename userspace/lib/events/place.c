// SPDX-License-Identifier: MIT
/* Merges aliases, finds the fewest passes, and writes out the counter sets. */
#include "place.h"

#include <stdlib.h>

#include "grid.h"
#include "lib/base/error.h"

/*
 * Stands in for an item's index when a need is met by common event r, which
 * every pass counts anyway. The macro is its own inverse.
 */
#define AS_COMMON_EVENT(r) (-1 - (r))

struct placer {
	struct rawpmu_placement *placement;
	struct rawpmu_grid grid;
	struct rawpmu_need *merged; /* one for each item */
	int *item_of; /* one for each need */
};

static bool is_within(const struct rawpmu_need *inner,
		      const struct rawpmu_need *outer)
{
	return !(inner->counters & ~outer->counters) &&
	       !(inner->extra & ~outer->extra);
}

static bool counts_the_same(const struct rawpmu_need *a,
			    const struct rawpmu_need *b)
{
	return a->config == b->config && a->extra_value == b->extra_value &&
	       !a->extra == !b->extra;
}

static int item_for(struct placer *placer, const struct rawpmu_need *need)
{
	struct rawpmu_grid *grid = &placer->grid;
	size_t i;

	for (int r = 0; r < RAWPMU_GRID_COMMON_EVENTS; r++) {
		const struct rawpmu_need *common_event =
			&placer->placement->common_events[r];

		if (common_event->counters && !need->alone &&
		    counts_the_same(need, common_event) &&
		    is_within(common_event, need))
			return AS_COMMON_EVENT(r);
	}
	for (i = 0; i < grid->count; i++) {
		struct rawpmu_need *other = &placer->merged[i];
		bool alone = other->alone || need->alone;

		if (!counts_the_same(need, other))
			continue;
		if (is_within(need, other))
			*other = *need;
		else if (!is_within(other, need))
			continue;
		other->alone = alone;
		return (int)i;
	}
	placer->merged[i] = *need;
	grid->items[i].need = &placer->merged[i];
	return (int)grid->count++;
}

/*
 * Returns the fewest passes in which each common event that was asked for can
 * have its own fixed counter at least once.
 */
static int passes_for_common_events(const struct placer *placer)
{
	const struct rawpmu_placement *placement = placer->placement;
	int max = 1;

	for (size_t i = 0; i < placement->count; i++) {
		uint64_t fixed = placement->needs[i].counters &
				 ~RAWPMU_GENERAL_COUNTERS;
		int passes = 1;

		if (placer->item_of[i] >= 0)
			continue;
		for (size_t t = 0; t < placer->grid.count; t++)
			passes += !!(placer->merged[t].counters & fixed);
		if (passes > max)
			max = passes;
	}
	return max;
}

/* Doubles the passes until the events fit, then bisects. Fills the grid. */
static bool fill_fewest_passes(struct placer *placer)
{
	struct rawpmu_grid *grid = &placer->grid;
	int enough = passes_for_common_events(placer), too_few = enough - 1;
	int max = (int)grid->count + 1;

	while (!rawpmu_grid_fill(grid, enough, 0)) {
		if (enough == max)
			return false;
		too_few = enough;
		enough = 2 * enough < max ? 2 * enough : max;
	}
	while (enough - too_few > 1) {
		int middle = (too_few + enough) / 2;

		if (rawpmu_grid_fill(grid, middle, 0))
			enough = middle;
		else
			too_few = middle;
	}
	return rawpmu_grid_fill(grid, enough, placer->placement->last_resort) ||
	       rawpmu_grid_fill(grid, enough, 0);
}

static struct rawpmu_counter fixed_counter(int index, uint64_t config)
{
	return (struct rawpmu_counter){
		.kind = RAWPMU_COUNTER_FIXED,
		.index = index,
		.config =
			(config & RAWPMU_SELECT_KERNEL ? RAWPMU_FIXED_KERNEL :
							 0) |
			(config & RAWPMU_SELECT_USER ? RAWPMU_FIXED_USER : 0) |
			(config & RAWPMU_SELECT_ANY_THREAD ?
				 RAWPMU_FIXED_ANY_THREAD :
				 0),
	};
}

static struct rawpmu_counter counter_of(const struct rawpmu_grid_item *item)
{
	const struct rawpmu_need *need = item->need;
	struct rawpmu_counter counter = { .kind = RAWPMU_COUNTER_GENERAL,
					  .index = item->counter,
					  .config = need->config,
					  .extra_value = need->extra_value };

	if (item->counter >= RAWPMU_FIRST_FIXED)
		return fixed_counter(item->counter - RAWPMU_FIRST_FIXED,
				     need->config);
	if (item->extra == RAWPMU_EXTRA_FRONTEND)
		counter.extra_msr = RAWPMU_MSR_FRONTEND;
	if (item->extra == RAWPMU_EXTRA_OFFCORE_0)
		counter.extra_msr = RAWPMU_MSR_OFFCORE_0;
	if (item->extra == RAWPMU_EXTRA_OFFCORE_1) {
		counter.extra_msr = RAWPMU_MSR_OFFCORE_1;
		counter.config = need->second_config;
	}
	return counter;
}

/* A set holds its fixed counters first, each kind in rising order. */
static int counter_at(int position)
{
	return (position + RAWPMU_FIRST_FIXED) % RAWPMU_GRID_COUNTERS;
}

static int slot_of(const struct rawpmu_grid *grid,
		   const struct rawpmu_grid_item *item)
{
	int slot = 0;

	for (int i = 0; counter_at(i) != item->counter; i++)
		slot += !!grid->passes[item->pass].cells[counter_at(i)];
	return slot;
}

/*
 * Reference cycles share an event's counter or take a free fixed one. They
 * never take a general counter of their own.
 */
static struct rawpmu_grid_item *
place_reference(struct rawpmu_grid_pass *row,
		struct rawpmu_grid_item *reference)
{
	for (int i = 0; i < RAWPMU_GRID_COUNTERS; i++) {
		struct rawpmu_grid_item **cell = &row->cells[i];

		if (!(reference->need->counters >> i & 1))
			continue;
		if (!*cell && i >= RAWPMU_FIRST_FIXED) {
			reference->counter = i;
			*cell = reference;
		}
		if (*cell && counts_the_same((*cell)->need, reference->need))
			return *cell;
	}
	return NULL;
}

static void write_pass(struct placer *placer, int index,
		       struct rawpmu_grid_item *reference)
{
	struct rawpmu_placement *placement = placer->placement;
	struct rawpmu_grid_pass *row = &placer->grid.passes[index];
	struct rawpmu_pass *pass = &placement->passes[index];
	const struct rawpmu_grid_item *placed;

	for (int r = 0; r < RAWPMU_COMMON_EVENTS; r++)
		pass->kernel_common_events[r] = RAWPMU_NO_SLOT;
	reference->pass = index;
	placed = place_reference(row, reference);
	pass->common_events[RAWPMU_COMMON_REF_CYCLES] =
		placed ? slot_of(&placer->grid, placed) : RAWPMU_NO_SLOT;
	for (int r = 0; r < RAWPMU_GRID_COMMON_EVENTS; r++) {
		struct rawpmu_grid_item *common_event = &row->common_events[r];

		pass->common_events[r] = RAWPMU_NO_SLOT;
		if (!common_event->need->counters)
			continue;
		pass->common_events[r] = slot_of(&placer->grid, common_event);
		if (!(common_event->need->counters >> common_event->counter &
		      1))
			common_event->need =
				&placement->displaced_common_events[r];
	}
	for (int i = 0; i < RAWPMU_GRID_COUNTERS; i++)
		if (row->cells[counter_at(i)])
			pass->set.counters[pass->set.count++] =
				counter_of(row->cells[counter_at(i)]);
	/* Merge counters go last, so that they shift no event's slot. */
	for (int i = 0; i < RAWPMU_FIRST_FIXED; i++)
		if (row->cells[i] && row->cells[i]->need->merged)
			pass->set.counters[pass->set.count++] =
				(struct rawpmu_counter){
					.index = i + 1,
					.config = RAWPMU_SELECT_AMD_MERGE,
				};
}

static const struct rawpmu_grid_item *item_at(const struct placer *placer,
					      size_t need)
{
	const struct rawpmu_grid_pass *row = placer->grid.passes;
	int index = placer->item_of[need],
	    common_event = AS_COMMON_EVENT(index);

	if (index >= 0)
		return &placer->grid.items[index];
	/* passes_for_common_events() has made sure that there is such a pass. */
	while (row->common_events[common_event].need !=
	       &placer->placement->common_events[common_event])
		row++;
	return &row->common_events[common_event];
}

static enum rawpmu_status place(struct placer *placer,
				struct rawpmu_error *error)
{
	struct rawpmu_placement *placement = placer->placement;
	struct rawpmu_grid_item reference = {
		.need = &placement->common_events[RAWPMU_COMMON_REF_CYCLES]
	};

	for (size_t i = 0; i < placement->count; i++)
		if (placement->needs[i].counters)
			placer->item_of[i] =
				item_for(placer, &placement->needs[i]);
	if (!fill_fewest_passes(placer))
		return rawpmu_fail(
			error,
			"this CPU has too few counters for these events beside instructions and cycles");

	placement->pass_count = placer->grid.pass_count;
	placement->passes =
		calloc(placement->pass_count, sizeof(*placement->passes));
	if (!placement->passes)
		return rawpmu_no_memory(error);
	for (int p = 0; p < placer->grid.pass_count; p++)
		write_pass(placer, p, &reference);
	for (size_t i = 0; i < placement->count; i++) {
		const struct rawpmu_grid_item *item;

		if (!placement->needs[i].counters)
			continue;
		item = item_at(placer, i);
		placement->positions[i].pass = item->pass;
		placement->positions[i].slot = slot_of(&placer->grid, item);
	}
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_place(struct rawpmu_placement *placement,
				struct rawpmu_error *error)
{
	size_t room = placement->count + 1;
	struct placer placer = {
		.placement = placement,
		.merged = calloc(room, sizeof(*placer.merged)),
		.item_of = calloc(room, sizeof(*placer.item_of)),
		.grid.placement = placement,
		.grid.items = calloc(room, sizeof(*placer.grid.items)),
		.grid.offcore = calloc(room, sizeof(struct rawpmu_grid_item *)),
		.grid.passes = calloc(room, sizeof(*placer.grid.passes)),
	};
	enum rawpmu_status status;

	placement->passes = NULL;
	if (placer.merged && placer.item_of && placer.grid.items &&
	    placer.grid.offcore && placer.grid.passes)
		status = place(&placer, error);
	else
		status = rawpmu_no_memory(error);
	free(placer.merged);
	free(placer.item_of);
	free(placer.grid.items);
	free(placer.grid.offcore);
	free(placer.grid.passes);
	return status;
}
