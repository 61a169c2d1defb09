/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_SAMPLING_H
#define RAWPMU_SAMPLING_H

#include <rawpmu.h>

int rawpmu_sample(struct rawpmu_head *head);

#endif
