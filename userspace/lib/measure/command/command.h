/* SPDX-License-Identifier: MIT */
/* One run of the user's command, for `stat` and `record`. */
#ifndef RAWPMU_LIB_MEASURE_COMMAND_COMMAND_H
#define RAWPMU_LIB_MEASURE_COMMAND_COMMAND_H

#include "lib/measure/job.h"
#include "lib/process/child.h"

struct rawpmu_command {
	struct rawpmu_job *job;
	struct rawpmu_child child;
	unsigned int cpu_count;
	double start, next_poll, interrupted_at;
	unsigned int polls, overloaded_polls, max_runnable;
};

/*
 * The caller sets only the CPUs, variable and descriptors of `launch`. After
 * success, it must call rawpmu_command_finish().
 */
enum rawpmu_status rawpmu_command_create(struct rawpmu_command *command,
					 struct rawpmu_job *job,
					 struct rawpmu_launch launch,
					 struct rawpmu_error *error);
void rawpmu_command_start(struct rawpmu_command *command);
/*
 * Waits until `seconds` after the start. Returns false if the run ends first.
 */
bool rawpmu_command_wait(struct rawpmu_command *command, double seconds);
/*
 * Ends the command if it still runs. `status` is the run's status so far; if
 * that is a failure, it is returned.
 */
enum rawpmu_status rawpmu_command_finish(struct rawpmu_command *command,
					 enum rawpmu_status status,
					 struct rawpmu_error *error);
/* Whether another run should follow: not after Ctrl-C or a failure. */
bool rawpmu_command_may_run(const struct rawpmu_job *job);

#endif
