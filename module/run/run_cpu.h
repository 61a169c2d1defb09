/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_RUN_CPU_H
#define RAWPMU_RUN_CPU_H

#include "../emit/emit.h"
#include "../guard/guard.h"
#include "../guard/timeout.h"

/* One CPU that runs code. The arena must be able to reach its frame. */
struct rawpmu_run_cpu {
	struct rawpmu_frame frame;
	unsigned int cpu;
	struct rawpmu_guard *guard;
	struct rawpmu_timeout timeout;
};

/* The samples of one stretch with preemption off. */
struct rawpmu_batch {
	void *slots;
	u32 sample_size;
	u32 wanted;
	u32 number;

	u32 taken;
	struct rawpmu_outcome outcome;
};

static inline struct rawpmu_sample *
rawpmu_batch_slot(const struct rawpmu_batch *batch, size_t index)
{
	return batch->slots + index * batch->sample_size;
}

/* The TSC value after which a batch that starts now takes no new sample. */
u64 rawpmu_batch_deadline(void);

int rawpmu_run_cpu_pin(const struct rawpmu_run_cpu *run_cpu,
		       struct task_struct *task);
/* Moves the calling task there. On success, preemption is off. */
int rawpmu_run_cpu_enter(const struct rawpmu_run_cpu *run_cpu);
/* Runs uploaded code on the entered CPU, under the guard. */
void rawpmu_run_cpu_execute(struct rawpmu_run_cpu *run_cpu,
			    const struct rawpmu_layout *layout,
			    struct rawpmu_batch *batch);

#endif
