/* SPDX-License-Identifier: MIT */
/* Describes a CPU for the timer, which has no module to ask. */
#ifndef RAWPMU_LIB_DEVICE_TIMER_CPU_H
#define RAWPMU_LIB_DEVICE_TIMER_CPU_H

#include <librawpmu.h>

/* Fills in what INFO would, less the PMU. The thread visits that CPU for 2 ms. */
enum rawpmu_status rawpmu_timer_cpu_describe(uint32_t number,
					     struct rawpmu_info *cpu,
					     struct rawpmu_error *error);

#endif
