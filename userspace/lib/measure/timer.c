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
#define LEAST_QUIET 20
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

/* The estimate is the first slot, so the others move down by one. */
static void drop_first_slot(struct rawpmu_pass_result *pass)
{
	const size_t head = sizeof(struct rawpmu_sample);

	pass->slot_count--;
	memmove(pass->slot_types, pass->slot_types + 1,
		pass->slot_count * sizeof(*pass->slot_types));
	memmove(pass->slot_names, pass->slot_names + 1,
		pass->slot_count * sizeof(*pass->slot_names));
	for (int role = 0; role < RAWPMU_ROLES; role++) {
		struct rawpmu_series *series = &pass->series[role];
		const size_t size = series->sample_size - sizeof(uint64_t);

		for (size_t i = 0; i < series->count; i++) {
			const struct rawpmu_sample *from =
				rawpmu_series_at(series, i);
			char *to = series->samples + i * size;

			memmove(to, from, head);
			memmove(to + head, from->counts + 1, size - head);
		}
		series->sample_size = size;
	}
}

enum rawpmu_status rawpmu_timer_drop_cycles(struct rawpmu_result *result,
					    struct rawpmu_part *part,
					    const char *why,
					    struct rawpmu_error *error)
{
	struct rawpmu_plan *plan = &part->plan;
	bool was_asked_for = false;

	for (size_t i = 0; i < plan->event_count; i++)
		was_asked_for |= plan->events[i].slot == RAWPMU_TIMER_CYCLES;
	drop_first_slot(part->passes);
	rawpmu_plan_free(plan);
	if (rawpmu_timer_plan(slot_names[RAWPMU_TIMER_NS], plan, error))
		return error->status;
	plan->events->slot--;
	plan->passes->common_events[RAWPMU_COMMON_CYCLES] = RAWPMU_NO_SLOT;
	if (!was_asked_for)
		return RAWPMU_OK;
	return rawpmu_result_warn(result, error,
				  "%s has ns, but no estimate of cycles: %s",
				  part->label ?: "the code", why);
}

/*
 * The control's NOPs a cycle on a core of its own. Without such limits, a sibling
 * that works at a steady rate all the time would pass for none.
 */
static const struct nop_rate {
	unsigned int designs;
	double slowest, fastest;
} nop_rates[] = {
	{ RAWPMU_DESIGN_SKYLAKE, 3.93, 3.98 }, /* measured: 3.95 */
	{ RAWPMU_DESIGNS_SINCE(NEHALEM) | RAWPMU_DESIGN_ZEN, 3.5,
	  INFINITY }, /* at least four wide */
	{ ~0U, 0.1, INFINITY },
};

struct rawpmu_timer_watch rawpmu_timer_watch_for(const struct rawpmu_info *cpu)
{
	const double nops = (double)RAWPMU_CONTROL_NOPS / RAWPMU_CONTROL_CYCLES;
	struct rawpmu_timer_watch watch = { .tsc_step =
						    RAWPMU_COARSEST_TSC_STEP };
	const struct nop_rate *rate = nop_rates;

	while (!(rate->designs & rawpmu_cpu_design(cpu)))
		rate++;
	watch.least_nops = nops / rate->fastest;
	watch.most_nops = nops / rate->slowest;
	for (int i = 0; i < RAWPMU_HICCUP_SIZES; i++)
		watch.hiccup_ticks[i] =
			(uint64_t)(rawpmu_hiccup_ns(i) * cpu->tsc_khz / 1e6);
	return watch;
}

typedef bool test_fn(const struct rawpmu_timer_watch *watch,
		     struct rawpmu_control control);

static bool passes(const struct rawpmu_sample *sample,
		   const struct rawpmu_timer_watch *watch, test_fn *test)
{
	return !test ||
	       test(watch, (struct rawpmu_control){
				   .chain = sample->counts[RAWPMU_TIMER_CHAIN],
				   .nops = sample->counts[RAWPMU_TIMER_NOPS] });
}

static bool enough_pass(const struct rawpmu_series *series,
			const struct rawpmu_timer_watch *watch, test_fn *test)
{
	size_t count = 0;

	for (size_t i = 0; i < series->count; i++)
		count += passes(rawpmu_series_at(series, i), watch, test);
	return count >= MIN(LEAST_QUIET, series->count);
}

static void flag_samples(struct rawpmu_series *series,
			 const struct rawpmu_timer_watch *watch, test_fn *test)
{
	for (size_t i = 0; i < series->count; i++) {
		struct rawpmu_sample *sample =
			(void *)rawpmu_series_at(series, i);

		if (!passes(sample, watch, test))
			sample->flags |= RAWPMU_SAMPLE_SHARED;
		else if (!passes(sample, watch, rawpmu_timer_is_quiet))
			sample->flags |= RAWPMU_SAMPLE_NOISY;
	}
}

void rawpmu_timer_judge(const struct rawpmu_result *result,
			struct rawpmu_part *part,
			const struct rawpmu_timer_watch *watch)
{
	/* The strictest test that leaves enough samples decides. The last keeps all. */
	static test_fn *const tests[] = { rawpmu_timer_is_quiet,
					  rawpmu_timer_is_nearly_quiet, NULL };
	struct rawpmu_series *body = &part->passes->series[RAWPMU_ROLE_BODY];
	struct rawpmu_series *baseline =
		&part->passes->series[rawpmu_baseline_role(result)];
	const double seconds =
		(double)watch->watched_ticks / part->cpu.tsc_khz / 1e3;
	test_fn *const *test = tests;

	while (*test && !(enough_pass(body, watch, *test) &&
			  enough_pass(baseline, watch, *test)))
		test++;
	flag_samples(body, watch, *test);
	flag_samples(baseline, watch, *test);
	for (int i = 0; i < RAWPMU_HICCUP_SIZES && seconds > 0; i++)
		part->hiccups.per_second[i] =
			(double)(watch->hiccups[i] + UNSEEN_HICCUPS) / seconds;
}
