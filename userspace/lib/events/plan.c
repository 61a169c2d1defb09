// SPDX-License-Identifier: MIT
#include "plan.h"

#include <stdlib.h>

#include "lib/error.h"
#include "selection.h"

/* Skylake's erratum, "Performance Monitoring Impact of TSX Memory Ordering". */
#define TSX_COUNTER 3
#define TSX_CAVEAT                                                            \
	"its pass uses counter 3, which is sound only while TSX transactions" \
	" abort (TSX_FORCE_ABORT), so all of them do"

static const char *const default_events[] = {
	"instructions", "cycles",	 "ref-cycles",
	"branches",	"branch-misses", NULL,
};

static void choose_riders(struct rawpmu_placement *placement,
			  const struct rawpmu_info *cpu)
{
	/* Riders leave at least one general counter to the events. */
	int spare = __builtin_popcount(cpu->general_mask) - 1;

	for (int r = 0; r < RAWPMU_RIDERS; r++) {
		const struct rawpmu_generic *generic = &rawpmu_generics[r];
		struct rawpmu_need general =
			rawpmu_generic_on_general(generic, cpu);

		placement->riders[r] = rawpmu_generic_on_fixed(generic, cpu);
		if (placement->riders[r].counters)
			placement->displaced_riders[r] = general;
		else if (general.counters && spare-- > 0)
			placement->riders[r] = general;
	}
}

static bool is_tsx_counter(const struct rawpmu_counter *counter)
{
	return counter->kind == RAWPMU_COUNTER_GENERAL &&
	       counter->index == TSX_COUNTER;
}

/* On the event that has the counter; if a rider has it, on the whole pass. */
static void warn_of_tsx(const struct rawpmu_selection *selection,
			struct rawpmu_event *event)
{
	const struct rawpmu_pass *pass =
		&selection->passes[event->position.pass];
	bool warn = is_tsx_counter(rawpmu_selection_counter(selection, event));

	for (int r = 0; r < RAWPMU_RIDERS; r++)
		warn |= pass->riders[r] != RAWPMU_NO_SLOT &&
			is_tsx_counter(&pass->set.counters[pass->riders[r]]);
	if (warn)
		rawpmu_event_caveat(event, TSX_CAVEAT);
}

static enum rawpmu_status
take_placement(struct rawpmu_selection *selection,
	       const struct rawpmu_placement *placement,
	       struct rawpmu_error *error)
{
	selection->passes = placement->passes;
	selection->pass_count = placement->pass_count;
	for (size_t i = 0; i < selection->count; i++) {
		struct rawpmu_event *event = &selection->events[i];

		event->position = placement->positions[i];
		if (placement->last_resort && !event->refusal)
			warn_of_tsx(selection, event);
		if (event->out_of_memory)
			return rawpmu_no_memory(error);
	}
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_selection_place(struct rawpmu_selection *selection,
					  struct rawpmu_error *error)
{
	const struct rawpmu_info *cpu = &selection->target->cpu;
	size_t room = selection->count + 1;
	struct rawpmu_need *needs = calloc(room, sizeof(*needs));
	struct rawpmu_placement placement = {
		.needs = needs,
		.count = selection->count,
		.positions = calloc(room, sizeof(*placement.positions)),
	};
	enum rawpmu_status status = RAWPMU_OK;

	if (!needs || !placement.positions)
		status = rawpmu_no_memory(error);
	for (size_t i = 0; !status && i < selection->count; i++)
		if (!selection->events[i].refusal)
			needs[i] = selection->events[i].need;
	choose_riders(&placement, cpu);
	if (cpu->cpu_flags & RAWPMU_CPU_TSX_FORCE_ABORT)
		placement.last_resort = 1U << TSX_COUNTER;
	if (!status)
		status = rawpmu_place(&placement, error);
	if (!status)
		status = take_placement(selection, &placement, error);
	free(needs);
	free(placement.positions);
	return status;
}

/* Those of the default set that this CPU has. */
static enum rawpmu_status select_defaults(struct rawpmu_selection *selection,
					  struct rawpmu_error *error)
{
	for (const char *const *name = default_events; *name; name++)
		if (rawpmu_select(selection, *name, NULL, error) ==
		    RAWPMU_FAILED)
			return RAWPMU_FAILED;
	if (!selection->count)
		return rawpmu_fail(
			error,
			"this CPU has none of the default events; name some with -e");
	return RAWPMU_OK;
}

static enum rawpmu_status
select_chosen(struct rawpmu_selection *selection,
	      const struct rawpmu_event_choice *choice,
	      struct rawpmu_error *error)
{
	if (!choice->list && !choice->file)
		return select_defaults(selection, error);
	if (choice->list && rawpmu_select_list(selection, choice->list, error))
		return error->status;
	if (choice->file)
		return rawpmu_select_file(selection, choice->file, error);
	return RAWPMU_OK;
}

/* Moves the names, the caveats and the passes out of the selection. */
static enum rawpmu_status move_to_plan(struct rawpmu_selection *selection,
				       struct rawpmu_plan *plan,
				       struct rawpmu_error *error)
{
	plan->events = calloc(selection->count + 1, sizeof(*plan->events));
	if (!plan->events)
		return rawpmu_no_memory(error);
	plan->passes = selection->passes;
	plan->pass_count = selection->pass_count;
	selection->passes = NULL;
	for (size_t i = 0; i < selection->count; i++) {
		struct rawpmu_event *event = &selection->events[i];
		char **caveats = event->caveats ?: calloc(1, sizeof(*caveats));

		if (!caveats)
			return rawpmu_no_memory(error);
		plan->events[plan->event_count++] =
			(struct rawpmu_planned_event){
				.name = event->name,
				.pass = event->position.pass,
				.slot = event->position.slot,
				.caveats = caveats,
			};
		event->name = NULL;
		event->caveats = NULL;
	}
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_plan_make(const struct rawpmu_event_choice *choice,
				    const struct rawpmu_info *cpu,
				    struct rawpmu_plan *plan,
				    struct rawpmu_error *error)
{
	struct rawpmu_target target;
	struct rawpmu_selection selection = { .target = &target };
	enum rawpmu_status status;

	*plan = (struct rawpmu_plan){};
	status = rawpmu_target_open(&target, cpu, choice->dir, error);
	if (!status)
		status = select_chosen(&selection, choice, error);
	if (!status)
		status = rawpmu_selection_place(&selection, error);
	if (!status)
		status = move_to_plan(&selection, plan, error);
	if (status)
		rawpmu_plan_free(plan);
	rawpmu_selection_free(&selection);
	rawpmu_target_close(&target);
	return status;
}

void rawpmu_plan_free(struct rawpmu_plan *plan)
{
	for (size_t i = 0; i < plan->event_count; i++) {
		free(plan->events[i].name);
		rawpmu_caveats_free(plan->events[i].caveats);
	}
	free(plan->events);
	free(plan->passes);
	*plan = (struct rawpmu_plan){};
}
