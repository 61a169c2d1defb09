/* SPDX-License-Identifier: MIT */
/*
 * Measuring with the time-stamp counter alone. The one pass has no counters, and
 * the slots of timer_sample.h.
 */
#ifndef RAWPMU_LIB_MEASURE_TIMER_H
#define RAWPMU_LIB_MEASURE_TIMER_H

#include "lib/result/result.h"
#include "timer_sample.h"

/* `events` is the user's list, or NULL for both events. */
enum rawpmu_status rawpmu_timer_plan(const char *events,
				     struct rawpmu_plan *plan,
				     struct rawpmu_error *error);
/* For a part that has that plan, before its first sample. */
void rawpmu_timer_add_slots(struct rawpmu_part *part);
struct rawpmu_timer_watch rawpmu_timer_watch_for(const struct rawpmu_info *cpu);
/* Leaves a finished part with `ns` as its only event, and warns if cycles were wanted. */
enum rawpmu_status rawpmu_timer_drop_cycles(struct rawpmu_result *result,
					    struct rawpmu_part *part,
					    const char *why,
					    struct rawpmu_error *error);
/* Once all its samples are in: flags those that did not have the core to themselves. */
void rawpmu_timer_judge(const struct rawpmu_result *result,
			struct rawpmu_part *part,
			const struct rawpmu_timer_watch *watch);

#endif
