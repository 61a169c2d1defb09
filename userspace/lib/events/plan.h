/* SPDX-License-Identifier: MIT */
/* From event names to a plan: which counter counts what, in which pass. */
#ifndef RAWPMU_LIB_EVENTS_PLAN_H
#define RAWPMU_LIB_EVENTS_PLAN_H

#include <librawpmu.h>

/* Events that ride in every pass, asked for or not. */
enum rawpmu_rider {
	RAWPMU_RIDER_INSTRUCTIONS,
	RAWPMU_RIDER_CYCLES,
	RAWPMU_RIDER_REF_CYCLES, /* only where it costs no general counter */
	RAWPMU_RIDERS,
};

#define RAWPMU_NO_SLOT (-1)

struct rawpmu_pass {
	struct rawpmu_counter_set set;
	int riders[RAWPMU_RIDERS]; /* indexes into set, or RAWPMU_NO_SLOT */
};

struct rawpmu_planned_event {
	char *name; /* as the report shows it */
	unsigned int pass;
	unsigned int slot; /* index into the pass's set; aliases share one */
	char **caveats; /* sentences; ends with NULL */
};

struct rawpmu_plan {
	struct rawpmu_planned_event *events; /* in the order asked for */
	size_t event_count;
	struct rawpmu_pass *passes;
	size_t pass_count;
};

/* Any field may be NULL. With no list and no file, a default set is used. */
struct rawpmu_event_choice {
	const char *list; /* comma-separated */
	const char *file;
	const char *dir;
};

enum rawpmu_status rawpmu_plan_make(const struct rawpmu_event_choice *choice,
				    const struct rawpmu_info *cpu,
				    struct rawpmu_plan *plan,
				    struct rawpmu_error *error);
/* Accepts a zeroed plan. */
void rawpmu_plan_free(struct rawpmu_plan *plan);

#endif
