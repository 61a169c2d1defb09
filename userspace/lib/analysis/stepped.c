// SPDX-License-Identifier: MIT
#include "stepped.h"

#include <math.h>

#define FIXED_REFERENCE_CYCLES 2
/* Intel's event 0x3c with umask 1 counts the crystal or the bus. */
#define INTEL_BUS_CYCLES 0x13c

static bool has_slow_clock(const struct rawpmu_part *part, size_t index,
			   unsigned int slot)
{
	const struct rawpmu_pass *pass = &part->plan.passes[index];
	const struct rawpmu_counter *counter = &pass->set.counters[slot];

	if (part->passes[index].slot_types[slot].kind != RAWPMU_COLUMN_COUNT ||
	    pass->common_events[RAWPMU_COMMON_REF_CYCLES] == (int)slot)
		return true;
	if (counter->kind == RAWPMU_COUNTER_FIXED)
		return counter->index == FIXED_REFERENCE_CYCLES;
	return part->cpu.vendor == RAWPMU_VENDOR_INTEL &&
	       (counter->config & (RAWPMU_SELECT_EVENT |
				   RAWPMU_SELECT_UMASK)) == INTEL_BUS_CYCLES;
}

bool rawpmu_slot_keeps_time(const struct rawpmu_part *part, size_t pass,
			    unsigned int slot)
{
	return part->plan.passes[pass].common_events[RAWPMU_COMMON_CYCLES] ==
		       (int)slot ||
	       has_slow_clock(part, pass, slot);
}

/* The body may happen to take a whole number of steps, and a baseline not. */
static double step_of(const struct rawpmu_pass_result *pass, unsigned int field)
{
	static const enum rawpmu_role roles[] = { RAWPMU_ROLE_BODY,
						  RAWPMU_ROLE_HALF,
						  RAWPMU_ROLE_EMPTY };
	double step = 0;

	for (size_t i = 0; i < sizeof(roles) / sizeof(*roles); i++) {
		const struct rawpmu_values values =
			rawpmu_pass_values(pass, roles[i], field);
		const double found = rawpmu_step_in(&values);

		if (found && (!step || found < step))
			step = found;
	}
	return step;
}

/* An estimate is ticks times a rate that wanders, which blurs their steps. */
static double step_of_estimate(const struct rawpmu_pass_result *pass,
			       unsigned int field)
{
	const struct rawpmu_values ticks =
		rawpmu_pass_values(pass, RAWPMU_ROLE_BODY, RAWPMU_FIELD_TICKS);
	const struct rawpmu_values estimates =
		rawpmu_pass_values(pass, RAWPMU_ROLE_BODY, field);
	const double step = step_of(pass, RAWPMU_FIELD_TICKS) *
			    rawpmu_median_of(&estimates) /
			    rawpmu_median_of(&ticks);

	return isfinite(step) ? step : 0;
}

void rawpmu_find_steps(struct rawpmu_part *part, size_t index)
{
	struct rawpmu_pass_result *pass = &part->passes[index];

	for (unsigned int slot = 0; slot < pass->slot_count; slot++) {
		const unsigned int field = RAWPMU_FIELD_COUNTS + slot;

		if (pass->slot_types[slot].kind == RAWPMU_COLUMN_ESTIMATE)
			pass->steps[field] = step_of_estimate(pass, field);
		else if (has_slow_clock(part, index, slot))
			pass->steps[field] = step_of(pass, field);
	}
}
