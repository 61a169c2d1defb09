/* SPDX-License-Identifier: MIT */
/* Turns the ticks and readings that timed marks wrote into the timer's slots. */
#ifndef RAWPMU_LIB_MEASURE_COMMAND_REGION_TIMER_H
#define RAWPMU_LIB_MEASURE_COMMAND_REGION_TIMER_H

#include "lib/result/result.h"

/* The marks read the control no more often than this. It takes about 18 us. */
#define RAWPMU_READING_PERIOD_US 400

/* Totals over all runs of the program on one CPU. */
struct rawpmu_program_time {
	uint64_t sleeps;
	double off_cpu_seconds; /* asleep or preempted */
};

/* Once all runs on a CPU are over. Its parts are those from `first_part` on. */
enum rawpmu_status
rawpmu_regions_estimate(struct rawpmu_result *result, size_t first_part,
			const struct rawpmu_program_time *program,
			struct rawpmu_error *error);

#endif
