/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PREPARE_H
#define RAWPMU_PREPARE_H

#include "run.h"

int rawpmu_run_prepare(struct rawpmu_head *head);
void rawpmu_run_discard(void);
/* Returns NULL if no run is prepared. */
struct rawpmu_run *rawpmu_run_prepared(void);

#endif
