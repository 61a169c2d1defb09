/* SPDX-License-Identifier: MIT */
/* Free-running counters on one CPU. */
#ifndef RAWPMU_LIB_DEVICE_COUNTING_H
#define RAWPMU_LIB_DEVICE_COUNTING_H

#include "lib/events/plan.h"

/*
 * Starts the pass's counters, with its kernel counter, and updates the pass
 * with the configs that the module programmed.
 */
enum rawpmu_status rawpmu_counting_start(int device, uint32_t cpu,
					 struct rawpmu_pass *pass,
					 struct rawpmu_error *error);
/* `request` is RAWPMU_IOC_SNAPSHOT or RAWPMU_IOC_STOP. */
enum rawpmu_status rawpmu_counting_read(int device, unsigned long request,
					uint32_t cpu,
					struct rawpmu_snapshot *snapshot,
					struct rawpmu_error *error);
enum rawpmu_status rawpmu_registers_read(int device, uint32_t cpu,
					 struct rawpmu_registers *registers,
					 struct rawpmu_error *error);

static inline uint32_t rawpmu_rdpmc_index(const struct rawpmu_counter *counter)
{
	return (counter->kind == RAWPMU_COUNTER_FIXED ? 1U << 30 : 0) |
	       counter->index;
}

static inline uint64_t rawpmu_count_mask(const struct rawpmu_info *cpu)
{
	return UINT64_MAX >> (64 - cpu->counter_width);
}

#endif
