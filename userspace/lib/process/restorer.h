/* SPDX-License-Identifier: MIT */
/*
 * The restorer is a process that puts back the system settings that we change.
 * It does so once the PMU is released, even if we are killed.
 */
#ifndef RAWPMU_LIB_PROCESS_RESTORER_H
#define RAWPMU_LIB_PROCESS_RESTORER_H

#include <stdbool.h>

struct rawpmu_restorer {
	bool started;
	int socket;
	int lock; /* set by the caller; open until all is restored */
};

/*
 * Changes a setting. `path` must be a string constant. Sets errno on failure.
 */
bool rawpmu_restorer_change(struct rawpmu_restorer *restorer, const char *path,
			    const char *value);
/* Call this after releasing the PMU. Returns whether all was restored. */
bool rawpmu_restorer_finish(struct rawpmu_restorer *restorer);

#endif
