/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_GUARD_H
#define RAWPMU_GUARD_H

#include <rawpmu.h>

struct rawpmu_guard;

enum rawpmu_outcome {
	RAWPMU_RETURNED,
	RAWPMU_FAULTED,
	RAWPMU_INTERRUPTED, /* by an NMI or a machine check, since handed on */
};

void rawpmu_guard_init(void);
/* Refuses a machine on which the guard would not hold. */
int rawpmu_guard_check_machine(struct rawpmu_head *head);

struct rawpmu_guard *rawpmu_guard_create(unsigned int cpu);
void rawpmu_guard_destroy(struct rawpmu_guard *guard);

/*
 * Calls `entry`, which is in the arena, with interrupts off and the FPU ours.
 * Unless it returned, the ip of `fault` is set; if it faulted, also the vector,
 * flags, error_code and address.
 */
enum rawpmu_outcome rawpmu_guard_run(struct rawpmu_guard *guard,
				     const void *entry,
				     struct rawpmu_fault *fault);

#endif
