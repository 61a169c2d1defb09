/* SPDX-License-Identifier: MIT */
/* Runs the passes of a snippet through the module. */
#ifndef RAWPMU_LIB_PASS_H
#define RAWPMU_LIB_PASS_H

#include "code.h"
#include "result.h"

struct rawpmu_job {
	const struct rawpmu_request *request;
	struct rawpmu_bytes init, body;
	struct rawpmu_result *result;
};

/* Before the claim: refuses what cannot fit, and makes room for the samples. */
enum rawpmu_status rawpmu_passes_reserve(struct rawpmu_job *job,
					 struct rawpmu_error *error);
enum rawpmu_status rawpmu_passes_run(struct rawpmu_job *job, int device,
				     struct rawpmu_error *error);

#endif
