/* SPDX-License-Identifier: MIT */
/* A pass: one set of events that are counted at the same time. */
#ifndef RAWPMU_LIB_EVENTS_PASS_H
#define RAWPMU_LIB_EVENTS_PASS_H

#include <librawpmu.h>

/* The common events are counted in every pass, whether asked for or not. */
enum rawpmu_common_event {
	RAWPMU_COMMON_INSTRUCTIONS,
	RAWPMU_COMMON_CYCLES,
	RAWPMU_COMMON_REF_CYCLES, /* only where it costs no general counter */
	RAWPMU_COMMON_EVENTS,
};

#define RAWPMU_NO_SLOT (-1)

struct rawpmu_pass {
	struct rawpmu_counter_set set;
	/* Each is an index into `set`, or RAWPMU_NO_SLOT. */
	int common_events[RAWPMU_COMMON_EVENTS];
	/* These are their ring-0 halves, like an event's kernel_slot. */
	int kernel_common_events[RAWPMU_COMMON_EVENTS];
	/*
	 * This counter counts ring-0 instructions, to tell whether the kernel
	 * ran during a sample. Its count is not stored. All zeros if there is
	 * none.
	 */
	struct rawpmu_counter kernel_counter;
};

#endif
