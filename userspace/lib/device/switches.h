/* SPDX-License-Identifier: MIT */
/* What an experiment can turn off in the CPU. */
#ifndef RAWPMU_LIB_DEVICE_SWITCHES_H
#define RAWPMU_LIB_DEVICE_SWITCHES_H

#include <librawpmu.h>

/*
 * Gives a counter set's prefetchers_off. The module restores the prefetchers.
 */
enum rawpmu_status rawpmu_prefetchers_of(const struct rawpmu_info *cpu,
					 uint32_t *bits,
					 struct rawpmu_error *error);

/*
 * Disables speculative store bypass for the calling thread, in both rings, and
 * for the processes that it starts.
 */
enum rawpmu_status rawpmu_store_bypass_stop(bool *was_on,
					    struct rawpmu_error *error);
void rawpmu_store_bypass_resume(void);

#endif
