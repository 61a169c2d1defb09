/* SPDX-License-Identifier: MIT */
/*
 * A process that puts back the system settings that we change, once the PMU is
 * released, and however this process ends.
 */
#ifndef RAWPMU_LIB_PROCESS_RESTORER_H
#define RAWPMU_LIB_PROCESS_RESTORER_H

#include <stdbool.h>

struct rawpmu_restorer {
	bool started;
	int socket;
	int lock; /* set by the user; stays open until all is put back */
};

/* `path` is a string constant. Sets errno on failure. */
bool rawpmu_restorer_change(struct rawpmu_restorer *restorer, const char *path,
			    const char *value);
/* Call after the release. Returns whether all is known to be put back. */
bool rawpmu_restorer_finish(struct rawpmu_restorer *restorer);

#endif
