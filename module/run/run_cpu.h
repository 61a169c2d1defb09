/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_RUN_CPU_H
#define RAWPMU_RUN_CPU_H

#include "../emit/emit.h"
#include "../guard/batch.h"
#include "../guard/guard.h"
#include "../guard/timeout.h"

/* One CPU that runs a run's code. The frame must lie within 2 GiB of the arena. */
struct rawpmu_run_cpu {
	struct rawpmu_frame frame;
	unsigned int cpu;
	struct rawpmu_guard *guard;
	struct rawpmu_timeout timeout;
};

int rawpmu_run_cpu_pin(const struct rawpmu_run_cpu *run_cpu,
		       struct task_struct *task);
/* Moves the calling task to that CPU. On success, preemption is off. */
int rawpmu_run_cpu_enter(const struct rawpmu_run_cpu *run_cpu);
/* Runs one batch of uploaded code under the guard, after rawpmu_run_cpu_enter(). */
void rawpmu_run_cpu_execute(struct rawpmu_run_cpu *run_cpu,
			    const struct rawpmu_layout *layout,
			    struct rawpmu_batch *batch);

#endif
