// SPDX-License-Identifier: MIT
#include "clock.h"

#include <math.h>

#define LEAST_NANOSECONDS 100e3
#define BODY_PRECISION 0.02
/* Ticks include some code outside the window, which must be a small part of them. */
#define TICKS_AN_OVERHEAD 10

struct rawpmu_clock rawpmu_clock_start(const struct rawpmu_result *result,
				       const struct rawpmu_part *part,
				       size_t pass, enum rawpmu_role role)
{
	const struct rawpmu_pass_result *samples = &part->passes[pass];
	const int *common_events = part->plan.passes[pass].common_events;
	const int cycles = common_events[RAWPMU_COMMON_CYCLES];
	const int reference = common_events[RAWPMU_COMMON_REF_CYCLES];
	const bool by_ticks = reference == RAWPMU_NO_SLOT;
	struct rawpmu_clock clock = { .tsc_ghz = NAN,
				      .unfit = RAWPMU_SAMPLE_VOID };

	/* The TSC also runs while a program sleeps, which must be ruled out. */
	if (cycles == RAWPMU_NO_SLOT || !part->cpu.tsc_khz ||
	    (by_ticks && role == RAWPMU_ROLE_BODY && result->ring &&
	     !result->sees_kernel && !rawpmu_uses_timer(result)))
		return clock;
	clock.tsc_ghz = part->cpu.tsc_khz / 1e6;
	clock.cycles =
		rawpmu_pass_values(samples, role, RAWPMU_FIELD_COUNTS + cycles);
	clock.reference =
		rawpmu_pass_values(samples, role,
				   by_ticks ? RAWPMU_FIELD_TICKS :
					      RAWPMU_FIELD_COUNTS + reference);
	if (by_ticks)
		clock.unfit |= RAWPMU_SAMPLE_KERNEL_RAN;
	/* The timer's cycles and ticks cover the very same time. */
	if (by_ticks && role == RAWPMU_ROLE_BODY &&
	    !rawpmu_uses_timer(result)) {
		clock.cycles_overhead =
			rawpmu_overhead(samples, RAWPMU_FIELD_COUNTS + cycles);
		clock.reference_overhead =
			rawpmu_overhead(samples, RAWPMU_FIELD_TICKS);
	}
	return clock;
}

void rawpmu_clock_add(struct rawpmu_clock *clock, size_t index)
{
	if (isnan(clock->tsc_ghz) ||
	    (rawpmu_column_at(&clock->cycles.flags, index) & clock->unfit))
		return;
	clock->samples++;
	clock->cycles_sum += rawpmu_column_at(&clock->cycles.column, index);
	clock->reference_sum +=
		rawpmu_column_at(&clock->reference.column, index);
}

double rawpmu_clock_ghz(const struct rawpmu_clock *clock, double precision)
{
	const double samples = (double)clock->samples;
	const double overhead = samples * clock->reference_overhead;
	const double reference = (double)clock->reference_sum - overhead;
	const double cycles =
		(double)clock->cycles_sum - samples * clock->cycles_overhead;

	/* Both ends of a sample are cut to a step: a variance of 1/12 each. */
	if (cycles <= 0 || reference < TICKS_AN_OVERHEAD * overhead ||
	    reference * precision <= RAWPMU_COARSEST_STEP * sqrt(samples / 6))
		return NAN;
	return cycles / reference * clock->tsc_ghz;
}

static double clock_from(const struct rawpmu_result *result,
			 const struct rawpmu_part *part, enum rawpmu_role role)
{
	const bool spins = role == RAWPMU_ROLE_CLOCK; /* made long enough */
	double cycles = 0, nanoseconds = 0;

	for (size_t pass = 0; pass < part->plan.pass_count; pass++) {
		struct rawpmu_clock clock =
			rawpmu_clock_start(result, part, pass, role);
		double ghz, time;

		for (size_t i = 0; i < clock.cycles.end; i++)
			rawpmu_clock_add(&clock, i);
		time = (double)clock.reference_sum / clock.tsc_ghz;
		ghz = rawpmu_clock_ghz(&clock, spins ? 1 : BODY_PRECISION);
		if (isnan(ghz))
			continue;
		cycles += ghz * time;
		nanoseconds += time;
	}
	return nanoseconds > (spins ? 0 : LEAST_NANOSECONDS) ?
		       cycles / nanoseconds :
		       NAN;
}

double rawpmu_part_clock_ghz(const struct rawpmu_result *result,
			     const struct rawpmu_part *part)
{
	double ghz = clock_from(result, part, RAWPMU_ROLE_CLOCK);

	return isnan(ghz) ? clock_from(result, part, RAWPMU_ROLE_BODY) : ghz;
}

double rawpmu_timer_clock_ghz(const struct rawpmu_part *part)
{
	const int slot = part->plan.passes->common_events[RAWPMU_COMMON_CYCLES];
	const struct rawpmu_values ticks = rawpmu_pass_values(
		part->passes, RAWPMU_ROLE_BODY, RAWPMU_FIELD_TICKS);

	return rawpmu_slot_median(part->passes, RAWPMU_ROLE_BODY, slot) /
	       rawpmu_median_of(&ticks) * part->cpu.tsc_khz / 1e6;
}
