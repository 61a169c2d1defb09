/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_RUN_CPU_H
#define RAWPMU_RUN_CPU_H

#include "../emit/emit.h"
#include "../guard/batch.h"
#include "../guard/guard.h"
#include "../guard/timeout.h"

/* One CPU that runs code. The arena must be able to reach its frame. */
struct rawpmu_run_cpu {
	struct rawpmu_frame frame;
	unsigned int cpu;
	struct rawpmu_guard *guard;
	struct rawpmu_timeout timeout;
};

int rawpmu_run_cpu_pin(const struct rawpmu_run_cpu *run_cpu,
		       struct task_struct *task);
/* Moves the calling task there. On success, preemption is off. */
int rawpmu_run_cpu_enter(const struct rawpmu_run_cpu *run_cpu);
/* Runs uploaded code on the entered CPU, under the guard. */
void rawpmu_run_cpu_execute(struct rawpmu_run_cpu *run_cpu,
			    const struct rawpmu_layout *layout,
			    struct rawpmu_batch *batch);

#endif
