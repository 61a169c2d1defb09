/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_RUN_H
#define RAWPMU_RUN_H

#include "backend.h"
#include "emit.h"
#include "timeout.h"

/* What PREPARE has set up. It belongs to the owner of the claim. */
struct rawpmu_run {
	struct rawpmu_frame frame;
	unsigned int cpu;
	enum rawpmu_window window;
	struct rawpmu_program program;
	unsigned int routine_count;
	struct rawpmu_layout layouts[RAWPMU_MAX_ROUTINES];
	void *areas[RAWPMU_AREAS];
	void *buffer;
	u32 capacity;
	u32 sample_size;
	u32 batches;
	struct rawpmu_guard *guard;
	struct rawpmu_timeout timeout;
};

int rawpmu_run_prepare(struct rawpmu_head *head);
void rawpmu_run_discard(void);
/* NULL if there is none. */
struct rawpmu_run *rawpmu_run_prepared(void);

#endif
