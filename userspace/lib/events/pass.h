/* SPDX-License-Identifier: MIT */
/* One programming of the counters. */
#ifndef RAWPMU_LIB_EVENTS_PASS_H
#define RAWPMU_LIB_EVENTS_PASS_H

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
	int kernel_riders[RAWPMU_RIDERS]; /* as an event's kernel_slot */
	/* Counts the kernel's instructions, outside the samples; or zeros. */
	struct rawpmu_counter witness;
};

#endif
