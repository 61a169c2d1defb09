/* SPDX-License-Identifier: MIT */
/* From event names to a plan: which counter counts what, in which pass. */
#ifndef RAWPMU_LIB_EVENTS_PLAN_H
#define RAWPMU_LIB_EVENTS_PLAN_H

#include "pass.h"

struct rawpmu_planned_event {
	char *name; /* as the report shows it */
	unsigned int pass;
	unsigned int slot; /* index into the pass's set; aliases share one */
	/* Unless this is RAWPMU_NO_SLOT, it counts ring 0 and `slot` ring 3. */
	int kernel_slot;
	char **caveats; /* sentences; ends with NULL */
};

struct rawpmu_plan {
	struct rawpmu_planned_event *events; /* in the order asked for */
	size_t event_count;
	struct rawpmu_pass *passes;
	size_t pass_count;
	char **absent; /* what skip_absent left out; ends with NULL, or is NULL */
	char list[96]; /* the event list and its version, or "" */
};

/* Any field may be NULL. With no list and no file, a default set is used. */
struct rawpmu_event_choice {
	const char *list; /* comma-separated */
	const char *file;
	const char *dir;
	bool kernel_counter; /* give each pass a kernel counter, if one is free */
	bool no_common_events; /* leave them out if one pass is enough */
	bool split; /* count user and kernel apart, with no common events */
	bool one_pass; /* with either flag above, refuse a second pass */
	/* Skip events that only another core type has, even if none is left. */
	bool skip_absent;
};

enum rawpmu_status rawpmu_plan_make(const struct rawpmu_event_choice *choice,
				    const struct rawpmu_info *cpu,
				    struct rawpmu_plan *plan,
				    struct rawpmu_error *error);
/* Accepts a zeroed plan. */
void rawpmu_plan_free(struct rawpmu_plan *plan);

#endif
