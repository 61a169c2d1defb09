/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PARTNER_H
#define RAWPMU_PARTNER_H

#include "run.h"

/* The partner's thread lives for one SAMPLE call. */
int rawpmu_partner_start(struct rawpmu_run *run, unsigned int timeout_ms);
void rawpmu_partner_stop(struct rawpmu_run *run);

/* Makes the partner run its code once, and waits until it has. */
int rawpmu_partner_take_turn(const struct rawpmu_run *run,
			     struct rawpmu_outcome *outcome,
			     struct rawpmu_head *head);
/*
 * Whether another task has run on either CPU since that turn, and so changed
 * its caches.
 */
bool rawpmu_partner_was_preempted(void);

#endif
