/* SPDX-License-Identifier: MIT */
/* The builds of a run: one for each value of --vary, or else just one. */
#ifndef RAWPMU_LIB_MEASURE_RUN_SWEEP_H
#define RAWPMU_LIB_MEASURE_RUN_SWEEP_H

#include "lib/code/code.h"

struct rawpmu_sweep {
	char *text; /* which the definitions point into */
	struct rawpmu_bytes source;
	struct rawpmu_build *builds;
	size_t count;
};

/* `sweep` starts as zeros, and must be freed even after a failure. */
enum rawpmu_status rawpmu_sweep_build(const struct rawpmu_request *request,
				      struct rawpmu_sweep *sweep,
				      struct rawpmu_error *error);
void rawpmu_sweep_free(struct rawpmu_sweep *sweep);

#endif
