/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_IBRS_H
#define RAWPMU_IBRS_H

#include <rawpmu.h>

/* The MSR write that lifts a mitigation, and the one that puts it back. */
struct rawpmu_ibrs_switch {
	u64 msr; /* 0 if there is nothing to write */
	u64 lifted;
	u64 restored;
};

/* The mitigation that slows indirect branches at ring 0 but not at ring 3. */
enum rawpmu_lifted rawpmu_ibrs_in_use(void);
/* For this CPU as it is now. Interrupts are off. */
struct rawpmu_ibrs_switch rawpmu_ibrs_switch_of(enum rawpmu_lifted what);
/* Makes this CPU follow the task's choice on store bypass. Preemption is off. */
void rawpmu_ibrs_apply_ssbd(void);

#endif
