/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_ACCESS_H
#define RAWPMU_ACCESS_H

#include <rawpmu.h>

int rawpmu_may_count(struct rawpmu_head *head);
int rawpmu_may_run_code(struct rawpmu_head *head);

#endif
