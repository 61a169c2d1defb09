/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PMU_H
#define RAWPMU_PMU_H

#include <linux/bits.h>

#include "backend.h"

/* Both are set at load. The caps describe the first online CPU. */
extern const struct rawpmu_backend *rawpmu_backend;
extern struct rawpmu_caps rawpmu_load_caps;

int rawpmu_pmu_init(void);
void rawpmu_pmu_exit(void);
/* Runs on a CPU that has come online. */
int rawpmu_pmu_discover(unsigned int cpu);

/* Refuses a CPU that is offline or has no PMU. */
int rawpmu_pmu_check_cpu(u32 cpu, struct rawpmu_head *head);
const struct rawpmu_caps *rawpmu_pmu_caps(unsigned int cpu);

static inline u64 rawpmu_count_mask(const struct rawpmu_caps *caps)
{
	return GENMASK_ULL(caps->info.counter_width - 1, 0);
}

int rawpmu_pmu_info(struct rawpmu_info *info);
int rawpmu_pmu_registers(struct rawpmu_registers *answer);

/* Only the owner of the claim may call the functions below. */

void rawpmu_pmu_begin_claim(bool force, bool exclusive);
int rawpmu_pmu_encode(unsigned int cpu, struct rawpmu_counter_set *set,
		      struct rawpmu_program *program, struct rawpmu_head *head);
/* Saves the CPU's registers and programs them, leaving the gate closed. */
int rawpmu_pmu_take(unsigned int cpu, const struct rawpmu_program *program,
		    struct rawpmu_head *head);
void rawpmu_pmu_restore(unsigned int cpu);

/* These three act on the calling CPU, which must be taken, with preemption off. */
void rawpmu_pmu_open_gate(void);
void rawpmu_pmu_close_gate(void);
/*
 * Whether anybody else has written to the PMU since the last check. If so, the
 * PMU is programmed again.
 */
bool rawpmu_pmu_was_tampered_with(void);

/* This may be called in any context, NMI included. */
void rawpmu_pmu_note_foreign_write(u32 msr);

#endif
