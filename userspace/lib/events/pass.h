/* SPDX-License-Identifier: MIT */
/* One programming of the counters. */
#ifndef RAWPMU_LIB_EVENTS_PASS_H
#define RAWPMU_LIB_EVENTS_PASS_H

#include <librawpmu.h>

/* Events that ride in every pass, asked for or not. */
enum rawpmu_common_event {
	RAWPMU_COMMON_INSTRUCTIONS,
	RAWPMU_COMMON_CYCLES,
	RAWPMU_COMMON_REF_CYCLES, /* only where it costs no general counter */
	RAWPMU_COMMON_EVENTS,
};

#define RAWPMU_NO_SLOT (-1)

struct rawpmu_pass {
	struct rawpmu_counter_set set;
	int common_events
		[RAWPMU_COMMON_EVENTS]; /* indexes into set, or RAWPMU_NO_SLOT */
	int kernel_common_events
		[RAWPMU_COMMON_EVENTS]; /* as an event's kernel_slot */
	/* Counts the kernel's instructions, outside the samples; or zeros. */
	struct rawpmu_counter kernel_counter;
};

#endif
