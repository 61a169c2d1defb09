// SPDX-License-Identifier: MIT
#include "timer.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/events/cpu.h"
#include "lib/result/columns.h"

#define EVENTS (RAWPMU_TIMER_NS + 1)
/* Figures rest on the quiet samples alone if the body and its baseline each have this many. */
#define LEAST_QUIET 10
/* Every core with SMT since Nehalem, but for the early Atoms, runs four NOPs a cycle or more. */
#define LEAST_NOPS_A_CYCLE 3.5
#define WIDE_DESIGNS (RAWPMU_DESIGNS_SINCE(NEHALEM) | RAWPMU_DESIGN_ZEN)
/* So many hiccups may have been missed by chance. */
#define UNSEEN_HICCUPS 2

static const char *const slot_names[RAWPMU_TIMER_SLOTS] = {
	[RAWPMU_TIMER_CYCLES] = "cycles",
	[RAWPMU_TIMER_NS] = "ns",
	[RAWPMU_TIMER_CHAIN] = "control_chain",
	[RAWPMU_TIMER_NOPS] = "control_nops",
};

static enum rawpmu_status add_event(struct rawpmu_plan *plan, const char *name,
				    struct rawpmu_error *error)
{
	struct rawpmu_planned_event *event = &plan->events[plan->event_count];
	unsigned int slot = 0;

	while (slot < EVENTS && strcasecmp(name, slot_names[slot]) != 0)
		slot++;
	if (slot == EVENTS)
		return rawpmu_bad_input(
			error,
			"--timer cannot count '%s': with no PMU, its only events are cycles (an estimate) and ns",
			name);
	for (size_t i = 0; i < plan->event_count; i++)
		if (plan->events[i].slot == slot)
			return RAWPMU_OK;
	*event = (struct rawpmu_planned_event){
		.name = strdup(slot_names[slot]),
		.slot = slot,
		.kernel_slot = RAWPMU_NO_SLOT,
		.caveats = calloc(1, sizeof(char *))
	};
	plan->event_count++;
	return event->name && event->caveats ? RAWPMU_OK :
					       rawpmu_no_memory(error);
}

enum rawpmu_status rawpmu_timer_plan(const char *events,
				     struct rawpmu_plan *plan,
				     struct rawpmu_error *error)
{
	char *list = strdup(events ?: "cycles,ns"), *rest = list;
	enum rawpmu_status status = RAWPMU_OK;

	*plan = (struct rawpmu_plan){
		.events = calloc(EVENTS + 1, sizeof(*plan->events)),
		.passes = calloc(1, sizeof(*plan->passes)),
		.pass_count = 1
	};
	if (!list || !plan->events || !plan->passes) {
		free(list);
		return rawpmu_no_memory(error);
	}
	for (int i = 0; i < RAWPMU_COMMON_EVENTS; i++) {
		plan->passes->common_events[i] = i == RAWPMU_COMMON_CYCLES ?
							 RAWPMU_TIMER_CYCLES :
							 RAWPMU_NO_SLOT;
		plan->passes->kernel_common_events[i] = RAWPMU_NO_SLOT;
	}
	while (rest && !status)
		status = add_event(plan, rawpmu_text_trim(strsep(&rest, ",")),
				   error);
	free(list);
	return status;
}

void rawpmu_timer_add_slots(struct rawpmu_part *part)
{
	const struct rawpmu_column_type estimate = { RAWPMU_COLUMN_ESTIMATE,
						     "cycles", 1 };

	for (int slot = 0; slot < RAWPMU_TIMER_SLOTS; slot++)
		rawpmu_pass_add_slot(part->passes, slot_names[slot],
				     slot == RAWPMU_TIMER_CYCLES ?
					     estimate :
					     rawpmu_ticks_type(&part->cpu));
}

struct rawpmu_timer_watch rawpmu_timer_watch_for(const struct rawpmu_info *cpu)
{
	struct rawpmu_timer_watch watch = { .most_nops = INFINITY };

	/* Otherwise a sibling that never rests, at a steady rate, would pass for none. */
	if (rawpmu_cpu_design(cpu) & WIDE_DESIGNS)
		watch.most_nops = RAWPMU_CONTROL_NOPS / LEAST_NOPS_A_CYCLE /
				  RAWPMU_CONTROL_CYCLES;
	for (int i = 0; i < RAWPMU_HICCUP_SIZES; i++)
		watch.hiccup_ticks[i] =
			(uint64_t)(rawpmu_hiccup_ns(i) * cpu->tsc_khz / 1e6);
	return watch;
}

/* Gives `flag` to the samples that were not quiet, and returns how many were. */
static size_t flag_shared(struct rawpmu_series *series,
			  const struct rawpmu_timer_watch *watch, uint16_t flag)
{
	size_t quiet = 0;

	for (size_t i = 0; i < series->count; i++) {
		struct rawpmu_sample *sample =
			(void *)rawpmu_series_at(series, i);
		const struct rawpmu_control control = {
			sample->counts[RAWPMU_TIMER_CHAIN],
			sample->counts[RAWPMU_TIMER_NOPS]
		};

		if (rawpmu_timer_is_quiet(watch, control))
			quiet++;
		else
			sample->flags |= flag;
	}
	return quiet;
}

static bool has_enough_quiet(struct rawpmu_series *series,
			     const struct rawpmu_timer_watch *watch)
{
	return flag_shared(series, watch, 0) >= MIN(LEAST_QUIET, series->count);
}

void rawpmu_timer_judge(const struct rawpmu_result *result,
			struct rawpmu_part *part,
			const struct rawpmu_timer_watch *watch)
{
	struct rawpmu_series *body = &part->passes->series[RAWPMU_ROLE_BODY];
	struct rawpmu_series *baseline =
		&part->passes->series[rawpmu_baseline_role(result)];
	const uint16_t flag =
		has_enough_quiet(body, watch) &&
				has_enough_quiet(baseline, watch) ?
			RAWPMU_SAMPLE_SHARED :
			RAWPMU_SAMPLE_NOISY;
	const double seconds =
		(double)watch->watched_ticks / part->cpu.tsc_khz / 1e3;

	flag_shared(body, watch, flag);
	flag_shared(baseline, watch, flag);
	for (int i = 0; i < RAWPMU_HICCUP_SIZES && seconds > 0; i++)
		part->hiccups.per_second[i] =
			(double)(watch->hiccups[i] + UNSEEN_HICCUPS) / seconds;
}
