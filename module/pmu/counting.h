/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_COUNTING_H
#define RAWPMU_COUNTING_H

#include <rawpmu.h>

int rawpmu_counting_init(void);
void rawpmu_counting_exit(void);

/* Only the owner of the claim may call the functions below. */
int rawpmu_counting_start(struct rawpmu_head *head);
int rawpmu_counting_snapshot(struct rawpmu_head *head);
int rawpmu_counting_stop(struct rawpmu_head *head);
void rawpmu_counting_stop_all(void);
/* Refuses a CPU whose counters are running. */
int rawpmu_counting_check_idle(unsigned int cpu, struct rawpmu_head *head);

#endif
