// SPDX-License-Identifier: MIT
/*
 * A visit cannot be taken again, and the slow ones are the tail that the user asks
 * about. So one on a shared core is kept, and flagged as noisy.
 */
#include "region_timer.h"

#include <stdlib.h>

#include "lib/base/error.h"
#include "lib/measure/timer.h"

/* No thread falls asleep and wakes again in less. */
#define SHORTEST_SLEEP_US 5
/* Fewer visits than this leave the median and the p99 alone. */
#define RARE_SHARE 0.01
/* The clock can change and change back within a visit of this length. */
#define LONG_VISIT_US 1000
/* How far an estimate may be off. */
#define TOLERANCE 0.03

_Static_assert(sizeof(struct rawpmu_region_reading[2]) ==
		       sizeof(uint64_t[RAWPMU_TIMER_SLOTS]),
	       "a sample's two readings fill its slots");

/* Every reading of the control that a sample holds, in order of time. */
struct readings {
	struct rawpmu_region_reading *all;
	size_t count;
	struct rawpmu_timer_watch watch;
	bool clock_is_steady;
};

static const enum rawpmu_role roles[] = { RAWPMU_ROLE_EMPTY, RAWPMU_ROLE_BODY };
#define ROLES (sizeof(roles) / sizeof(*roles))

static uint64_t ticks_in(const struct rawpmu_part *part, uint64_t microseconds)
{
	return microseconds * part->cpu.tsc_khz / 1000;
}

/* `mark` is 0 for BEGIN, and 1 for END. */
static struct rawpmu_region_reading
reading_at(const struct rawpmu_sample *sample, int mark)
{
	struct rawpmu_region_reading both[2];

	memcpy(both, sample->counts, sizeof(both));
	return both[mark];
}

/* The program may have overwritten the reading. */
static struct rawpmu_control control_of(struct rawpmu_region_reading reading)
{
	return (struct rawpmu_control){ .chain = reading.chain ?: 1,
					.nops = reading.nops ?: 1 };
}

static int by_time(const void *a, const void *b)
{
	const struct rawpmu_region_reading *x = a, *y = b;

	return (x->tsc > y->tsc) - (x->tsc < y->tsc);
}

static int by_chain(const void *a, const void *b)
{
	const struct rawpmu_region_reading *x = a, *y = b;

	return (x->chain > y->chain) - (x->chain < y->chain);
}

static void add_reading(struct readings *readings,
			struct rawpmu_region_reading reading)
{
	if (reading.tsc &&
	    (!readings->count ||
	     readings->all[readings->count - 1].tsc != reading.tsc))
		readings->all[readings->count++] = reading;
}

static bool gather(struct readings *readings,
		   const struct rawpmu_series *series)
{
	struct rawpmu_region_reading *all = reallocarray(
		readings->all, readings->count + 2 * series->count + 1,
		sizeof(*all));

	if (!all)
		return false;
	readings->all = all;
	for (size_t i = 0; i < series->count; i++)
		for (int mark = 0; mark < 2; mark++)
			add_reading(readings,
				    reading_at(rawpmu_series_at(series, i),
					       mark));
	return true;
}

/* Drops the readings that several regions share, and learns from the rest. */
static void study(struct readings *readings)
{
	struct rawpmu_region_reading *all = readings->all;
	size_t count = readings->count, tenth;

	if (!count)
		return;
	qsort(all, count, sizeof(*all), by_time);
	readings->count = 0;
	for (size_t i = 0; i < count; i++)
		add_reading(readings, all[i]);
	count = readings->count;
	tenth = count / 10;

	qsort(all, count, sizeof(*all), by_chain);
	readings->clock_is_steady = all[count - 1 - tenth].chain <=
				    (1 + TOLERANCE) * all[tenth].chain;
	qsort(all, count, sizeof(*all), by_time);
	for (size_t i = 0; i < count; i++)
		rawpmu_timer_watch(&readings->watch, control_of(all[i]));
}

/* END's reading may be older than the visit. Then the next one closes it in. */
static struct rawpmu_control control_around(const struct readings *readings,
					    const struct rawpmu_part *part,
					    const struct rawpmu_sample *sample)
{
	const struct rawpmu_region_reading last = reading_at(sample, 1), *found;
	const struct rawpmu_control both = rawpmu_control_join(
		control_of(reading_at(sample, 0)), control_of(last));
	const uint64_t end = sample->tsc + sample->ticks;

	if (last.tsc >= end)
		return both;
	found = bsearch(&last, readings->all, readings->count, sizeof(last),
			by_time);
	if (!found || found + 1 == readings->all + readings->count ||
	    found[1].tsc > end + ticks_in(part, 2UL * RAWPMU_READING_PERIOD_US))
		return both;
	return rawpmu_control_join(both, control_of(found[1]));
}

/* NOPs that seem too fast mean that the chain was slowed. */
static bool is_noisy(const struct rawpmu_timer_watch *watch,
		     struct rawpmu_control control)
{
	return !rawpmu_timer_is_nearly_quiet(watch, control) ||
	       rawpmu_nops_share(control) * (1 + TOLERANCE) <
		       (watch->quiet_nops ?: watch->least_nops);
}

static void fill(const struct readings *readings, struct rawpmu_part *part,
		 enum rawpmu_role role)
{
	struct rawpmu_series *series = &part->passes->series[role];

	for (size_t i = 0; i < series->count; i++) {
		struct rawpmu_sample *sample =
			(void *)rawpmu_series_at(series, i);
		const struct rawpmu_control control =
			control_around(readings, part, sample);

		rawpmu_timer_fill(sample, control);
		if (is_noisy(&readings->watch, control))
			sample->flags |= RAWPMU_SAMPLE_NOISY;
	}
}

/* Returns why the part's time cannot be turned into cycles, or NULL. */
static const char *find_obstacle(const struct readings *readings,
				 const struct rawpmu_part *part,
				 const struct rawpmu_program_time *program)
{
	const struct rawpmu_series *body =
		&part->passes->series[RAWPMU_ROLE_BODY];
	uint64_t could_sleep = 0, long_visits = 0;
	double seconds = 0;

	for (size_t i = 0; i < body->count; i++) {
		const uint64_t ticks = rawpmu_series_at(body, i)->ticks;

		could_sleep += ticks > ticks_in(part, SHORTEST_SLEEP_US);
		long_visits += ticks > ticks_in(part, LONG_VISIT_US);
		seconds += (double)ticks / part->cpu.tsc_khz / 1e3;
	}
	if ((double)MIN(could_sleep, program->sleeps) >
	    RARE_SHARE * (double)body->count)
		return "the program slept, perhaps inside the region";
	if (2 * long_visits <= body->count)
		return NULL;
	if (program->off_cpu_seconds > TOLERANCE * seconds)
		return "the region is long, and the program was off the CPU for a while";
	return readings->clock_is_steady ?
		       NULL :
		       "the region is long, and the clock kept changing";
}

static enum rawpmu_status
estimate_part(const struct readings *readings, struct rawpmu_result *result,
	      struct rawpmu_part *part,
	      const struct rawpmu_program_time *program,
	      struct rawpmu_error *error)
{
	const char *obstacle = find_obstacle(readings, part, program);

	for (size_t i = 0; i < ROLES; i++)
		fill(readings, part, roles[i]);
	return obstacle ?
		       rawpmu_timer_drop_cycles(result, part, obstacle, error) :
		       RAWPMU_OK;
}

enum rawpmu_status
rawpmu_regions_estimate(struct rawpmu_result *result, size_t first_part,
			const struct rawpmu_program_time *program,
			struct rawpmu_error *error)
{
	struct rawpmu_part *parts = result->parts;
	enum rawpmu_status status = RAWPMU_OK;
	struct readings readings = {};

	if (first_part == result->part_count)
		return RAWPMU_OK;
	readings.watch = rawpmu_timer_watch_for(&parts[first_part].cpu);
	for (size_t i = first_part; i < result->part_count; i++)
		for (size_t n = 0; n < ROLES && !status; n++)
			if (!gather(&readings,
				    &parts[i].passes->series[roles[n]]))
				status = rawpmu_no_memory(error);
	study(&readings);
	for (size_t i = first_part; i < result->part_count && !status; i++)
		status = estimate_part(&readings, result, &parts[i], program,
				       error);
	free(readings.all);
	return status;
}
