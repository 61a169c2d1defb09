/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PROBE_H
#define RAWPMU_PROBE_H

#include "../rawpmu_probe.h"
#include "../run/run.h"

int rawpmu_builtin_probes_init(void);
void rawpmu_builtin_probes_exit(void);

/* Sets the named probe up as one routine of the run. */
int rawpmu_probe_select(unsigned int routine, const char *name,
			struct rawpmu_head *head);
void rawpmu_probe_deselect_all(void);

/* Keeps the routine's probe registered until the unlock. NULL if it has gone. */
const struct rawpmu_probe *rawpmu_probe_lock(unsigned int routine);
void rawpmu_probe_unlock(void);

/* On the run's CPU, with preemption off. */
void rawpmu_probe_run(const struct rawpmu_probe *probe, u32 calls,
		      const struct rawpmu_harness *harness,
		      struct rawpmu_batch *batch);

#endif
