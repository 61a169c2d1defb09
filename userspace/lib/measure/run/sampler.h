/* SPDX-License-Identifier: MIT */
/* Takes the samples of one part of a result, in either ring. */
#ifndef RAWPMU_LIB_MEASURE_RUN_SAMPLER_H
#define RAWPMU_LIB_MEASURE_RUN_SAMPLER_H

#include "lib/code/code.h"
#include "lib/measure/job.h"

struct rawpmu_sampler {
	struct rawpmu_job *job;
	const struct rawpmu_build *build;
	struct rawpmu_part *part;
	const struct rawpmu_engine *engine;
	uint16_t launch;
	size_t pass;
	struct rawpmu_prepare run; /* its routines are indexed by role */
	const char *slots;
	size_t slots_size; /* at ring 0 */
	struct rawpmu_runner *runner; /* at ring 3 */
};

/* The module's PREPARE and SAMPLE, or their likeness in a child process. */
struct rawpmu_engine {
	enum rawpmu_status (*launch)(struct rawpmu_sampler *sampler,
				     struct rawpmu_error *error);
	/* Sets `slots`. */
	enum rawpmu_status (*prepare)(struct rawpmu_sampler *sampler,
				      struct rawpmu_error *error);
	/* From slot 0 on. It may take fewer than asked, even none. */
	enum rawpmu_status (*sample)(struct rawpmu_sampler *sampler,
				     struct rawpmu_sampling *sampling,
				     struct rawpmu_error *error);
	/* After each launch, even a failed one. */
	void (*finish)(struct rawpmu_sampler *sampler);
};

extern const struct rawpmu_engine rawpmu_ring0_engine, rawpmu_ring3_engine;

/* routines.c */
enum rawpmu_status rawpmu_routines_fit(const struct rawpmu_request *request,
				       const struct rawpmu_build *build,
				       uint32_t arena_size,
				       struct rawpmu_error *error);
enum rawpmu_status rawpmu_routines_prepare(struct rawpmu_sampler *sampler,
					   uint32_t capacity,
					   struct rawpmu_error *error);

/* rounds.c. The first makes room for all launches, before the claim. */
enum rawpmu_status rawpmu_rounds_reserve(struct rawpmu_job *job,
					 struct rawpmu_part *part,
					 struct rawpmu_error *error);
enum rawpmu_status rawpmu_rounds_run(struct rawpmu_sampler *sampler,
				     struct rawpmu_error *error);

/* warmup.c: runs the body until the clock is steady. */
enum rawpmu_status rawpmu_warm_up(struct rawpmu_sampler *sampler,
				  struct rawpmu_error *error);

#endif
