/* SPDX-License-Identifier: MIT */
/*
 * A measured process. Between us and it stands a reaper, which adopts orphans,
 * so that all its descendants can be found, ended and accounted for.
 */
#ifndef RAWPMU_LIB_PROCESS_CHILD_H
#define RAWPMU_LIB_PROCESS_CHILD_H

#include <sys/resource.h>
#include <sys/types.h>

#include "lib/base/cpus.h"

struct rawpmu_launch {
	char *const *argv;
	const struct rawpmu_cpus *cpus;
	char *variable; /* NAME=VALUE for its environment, or NULL */
	int inherited[3]; /* descriptors to keep open, or 0 */
	bool no_aslr;
	bool output_to_stderr;
};

struct rawpmu_child {
	const char *name;
	pid_t reaper, pid;
	int socket;
	bool ended;
	int outcome; /* as from wait() */
	int exec_errno;
	struct rusage usage; /* once it is finished */
};

/* Returns with the child pinned and about to exec. It must then be finished. */
enum rawpmu_status rawpmu_child_create(struct rawpmu_child *child,
				       const struct rawpmu_launch *launch,
				       struct rawpmu_error *error);
void rawpmu_child_start(struct rawpmu_child *child);
/* Returns whether it has ended. A signal cuts the wait short. */
bool rawpmu_child_wait(struct rawpmu_child *child, int milliseconds);
/*
 * If it has not ended, sends it and all its descendants SIGTERM, and SIGKILL
 * a second later. Fails if it could not be started.
 */
enum rawpmu_status rawpmu_child_finish(struct rawpmu_child *child,
				       struct rawpmu_error *error);
/* As a shell would give it. */
int rawpmu_child_status(const struct rawpmu_child *child);

#endif
