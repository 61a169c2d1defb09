/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PARTNER_H
#define RAWPMU_PARTNER_H

#include "run.h"

/* For the length of one SAMPLE call. */
int rawpmu_partner_start(struct rawpmu_run *run, unsigned int timeout_ms);
void rawpmu_partner_stop(struct rawpmu_run *run);

/* Has the partner run its code once, and waits for that. */
int rawpmu_partner_take_turn(struct rawpmu_outcome *outcome);

#endif
