// SPDX-License-Identifier: MIT
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "lib/error.h"

#define RINGS (RAWPMU_SELECT_USER | RAWPMU_SELECT_KERNEL)

/* The riders come first, in the order of enum rawpmu_rider. */
static const struct generic {
	const char *name, *alias;
	uint64_t config;
	int fixed, cpuid_bit;
} generics[] = {
	{ "instructions", "instructions", 0x00c0, 0, 1 },
	{ "cycles", "cpu-cycles", 0x003c, 1, 0 },
	{ "ref-cycles", "ref-cycles", 0x013c, 2, 2 },
	{ "cache-references", "cache-references", 0x4f2e, -1, 3 },
	{ "cache-misses", "cache-misses", 0x412e, -1, 4 },
	{ "branches", "branch-instructions", 0x00c4, -1, 5 },
	{ "branch-misses", "branch-misses", 0x00c5, -1, 6 },
	{}
};

static bool parse_terms(char *terms, uint64_t *config)
{
	static const char *const names[32] = {
		[0] = "event", [8] = "umask", [18] = "edge",
		[21] = "any",  [23] = "inv",  [24] = "cmask",
	};
	char *value, *name;

	while ((value = strsep(&terms, ","))) {
		unsigned int shift = 0;
		uint64_t number = 1;

		name = strsep(&value, "=");
		if (value)
			number = strtoull(value, &value, 0);
		while (shift < 32 && strcmp(names[shift] ?: "=", name) != 0)
			shift++;
		if (shift == 32 || (value && *value) ||
		    number > (shift % 8 ? 1U : 255U))
			return false;
		*config |= number << shift;
	}
	return true;
}

static bool parse(char *text, const struct rawpmu_info *cpu, uint64_t *config,
		  int *fixed)
{
	char *rest = text, *name = strsep(&rest, ":/"), *end;

	*config = 0;
	*fixed = -1;
	if (rest && !strcmp(name, "cpu")) {
		if (!parse_terms(strsep(&rest, "/"), config) || !rest)
			return false;
	} else {
		for (const struct generic *g = generics; g->name; g++)
			if ((!strcasecmp(name, g->name) ||
			     !strcasecmp(name, g->alias)) &&
			    !(cpu->absent_events >> g->cpuid_bit & 1)) {
				*config = g->config;
				*fixed = g->fixed;
			}
		if (!*config && *name == 'r') {
			*config = strtoull(name + 1, &end, 16) & ~RINGS;
			if (*end)
				return false;
		}
	}
	if (!*config || (rest && rest[strspn(rest, ":uk")]))
		return false;
	if (rest && strchr(rest, 'u'))
		*config |= RAWPMU_SELECT_USER;
	if (rest && strchr(rest, 'k'))
		*config |= RAWPMU_SELECT_KERNEL;
	if (!(*config & RINGS))
		*config |= RINGS;
	return true;
}

static int place(struct rawpmu_counter_set *set, const struct rawpmu_info *cpu,
		 uint64_t config, int fixed)
{
	struct rawpmu_counter counter = { .config = config };
	uint32_t unused = cpu->general_mask;

	if (fixed >= 0 && (cpu->fixed_mask >> fixed & 1) &&
	    (config & RINGS) == RINGS)
		counter = (struct rawpmu_counter){
			.kind = RAWPMU_COUNTER_FIXED,
			.index = fixed,
			.config = RAWPMU_FIXED_KERNEL | RAWPMU_FIXED_USER,
		};
	for (uint32_t i = 0; i < set->count; i++) {
		const struct rawpmu_counter *other = &set->counters[i];

		if (other->kind == counter.kind &&
		    other->config == counter.config &&
		    (!counter.kind || other->index == counter.index))
			return (int)i;
		if (!other->kind)
			unused &= ~(1U << other->index);
	}
	if (!counter.kind && !unused)
		return RAWPMU_NO_SLOT;
	if (!counter.kind)
		counter.index = __builtin_ctz(unused);
	set->counters[set->count] = counter;
	return (int)set->count++;
}

static enum rawpmu_status add_event(struct rawpmu_plan *plan, char *text,
				    const struct rawpmu_info *cpu,
				    struct rawpmu_error *error)
{
	struct rawpmu_planned_event *event = &plan->events[plan->event_count++];
	uint64_t config;
	int fixed, slot;

	event->name = strdup(text);
	event->caveats = calloc(1, sizeof(*event->caveats));
	if (!event->name || !event->caveats)
		return rawpmu_no_memory(error);
	if (!parse(text, cpu, &config, &fixed))
		return rawpmu_bad_input(error, "unknown event '%s'",
					event->name);
	for (;; event->pass++) {
		struct rawpmu_pass *pass = &plan->passes[event->pass];
		bool fresh = event->pass == plan->pass_count;

		for (int r = 0; fresh && r < RAWPMU_RIDERS; r++)
			pass->riders[r] =
				cpu->fixed_mask >> r & 1 ?
					place(&pass->set, cpu,
					      generics[r].config | RINGS, r) :
					RAWPMU_NO_SLOT;
		plan->pass_count += fresh;
		slot = place(&pass->set, cpu, config, fixed);
		event->slot = slot;
		if (slot != RAWPMU_NO_SLOT)
			return RAWPMU_OK;
		if (fresh)
			return rawpmu_fail(error, "no counter for '%s'",
					   event->name);
	}
}

enum rawpmu_status rawpmu_plan_make(const struct rawpmu_event_choice *choice,
				    const struct rawpmu_info *cpu,
				    struct rawpmu_plan *plan,
				    struct rawpmu_error *error)
{
	char *list = strdup(
		choice->list ?:
			"instructions,cycles,ref-cycles,branches,branch-misses");
	size_t most = list ? strlen(list) + 1 : 1;
	enum rawpmu_status status = RAWPMU_OK;
	bool in_terms = false;
	char *start = list;

	*plan = (struct rawpmu_plan){
		.events = calloc(most, sizeof(*plan->events)),
		.passes = calloc(most, sizeof(*plan->passes)),
	};
	if (!list || !plan->events || !plan->passes)
		status = rawpmu_no_memory(error);
	else if (choice->file)
		status = rawpmu_bad_input(error, "cannot read event files");
	for (size_t i = 0; !status && i < most; i++) {
		in_terms ^= list[i] == '/';
		if (list[i] && (in_terms || list[i] != ','))
			continue;
		list[i] = 0;
		status = add_event(plan, start, cpu, error);
		start = list + i + 1;
	}
	free(list);
	if (status)
		rawpmu_plan_free(plan);
	return status;
}

void rawpmu_plan_free(struct rawpmu_plan *plan)
{
	for (size_t i = 0; i < plan->event_count; i++) {
		free(plan->events[i].name);
		free(plan->events[i].caveats);
	}
	free(plan->events);
	free(plan->passes);
	*plan = (struct rawpmu_plan){};
}
