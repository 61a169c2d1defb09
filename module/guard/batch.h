/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_BATCH_H
#define RAWPMU_BATCH_H

#include <linux/time64.h>
#include <asm/tsc.h>

#include "guard.h"

#define RAWPMU_BATCH_US 100

/* A batch is the samples that are taken in one stretch with preemption off. */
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
static inline u64 rawpmu_batch_deadline(void)
{
	return rdtsc() + (u64)tsc_khz * RAWPMU_BATCH_US / USEC_PER_MSEC;
}

#endif
