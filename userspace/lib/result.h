/* SPDX-License-Identifier: MIT */
/* What a measurement yields: raw samples first, and then what follows. */
#ifndef RAWPMU_LIB_RESULT_H
#define RAWPMU_LIB_RESULT_H

#include <librawpmu.h>

#include "events/plan.h"
#include "series.h"

/* A pass's routines, and so its series. */
enum rawpmu_role {
	RAWPMU_ROLE_BODY,
	RAWPMU_ROLE_EMPTY, /* no copies: the overhead, and perhaps the baseline */
	RAWPMU_ROLE_CLOCK, /* a spin that is long enough to time the clock */
	RAWPMU_ROLE_HALF, /* half the copies; for the double baseline only */
	RAWPMU_ROLES,
};

struct rawpmu_pass_result {
	struct rawpmu_series series[RAWPMU_ROLES];
	size_t valid[RAWPMU_ROLES];
};

struct rawpmu_result {
	struct rawpmu_info cpu;
	enum rawpmu_state state;
	enum rawpmu_window window;
	enum rawpmu_baseline baseline;
	uint32_t unroll;
	uint32_t loop;
	struct rawpmu_plan plan; /* with the configs as programmed */
	struct rawpmu_pass_result *passes;
	bool interrupted;
	uint32_t foreign_writes;
	uint32_t foreign_msr;

	/* Derived by rawpmu_result_summarise(). */
	struct rawpmu_summary *summaries;
	uint64_t samples; /* of the body, void or not, in the first pass */
	struct rawpmu_disturbances disturbances; /* of the body, in all passes */
	double clock_ghz; /* NaN if unknown */
	char **warnings;
	size_t warning_count;
};

static inline enum rawpmu_role
rawpmu_baseline_role(const struct rawpmu_result *result)
{
	return result->baseline == RAWPMU_BASELINE_DOUBLE ? RAWPMU_ROLE_HALF :
							    RAWPMU_ROLE_EMPTY;
}

enum rawpmu_status rawpmu_result_warn(struct rawpmu_result *result,
				      struct rawpmu_error *error,
				      const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Fails if no event has a single sound sample. */
enum rawpmu_status rawpmu_result_summarise(struct rawpmu_result *result,
					   struct rawpmu_error *error);

#endif
