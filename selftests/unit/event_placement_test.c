// SPDX-License-Identifier: MIT
/*
 * Places random events on random PMUs, and checks short lists by brute force.
 */
#include "event_support.h"
#include "kselftest_harness.h"

#define SHORT_LIST 7
#define LONG_LIST 60
#define INSTRUCTIONS (0x00c0 | RAWPMU_SELECT_RINGS)
#define CYCLES (0x003c | RAWPMU_SELECT_RINGS)

struct problem {
	struct rawpmu_need needs[LONG_LIST];
	struct rawpmu_position positions[LONG_LIST];
	struct rawpmu_placement placement;
	uint64_t general;
};

static unsigned short seed[3];

static unsigned int below(unsigned int limit)
{
	return nrand48(seed) % limit;
}

/* Two needs are aliases only on purpose: fixed events, and copies. */
static struct rawpmu_need random_need(const struct problem *problem, size_t i,
				      bool has_fixed)
{
	struct rawpmu_need need = {
		.config = (0x10 + i) | RAWPMU_SELECT_RINGS,
		.second_config = (0x80 + i) | RAWPMU_SELECT_RINGS,
		.counters = below(2) ? problem->general : 0,
	};
	unsigned int kind = below(20);
	int fixed = (int)below(4);

	if (kind < 2 && i)
		return problem->needs[below(i)];
	if (kind < 5 && has_fixed)
		return (struct rawpmu_need){
			.config = rawpmu_fixed_code(fixed) |
				  (1 + below(3)) * RAWPMU_SELECT_USER,
			.counters = RAWPMU_FIXED_COUNTER(fixed),
		};
	while (!need.counters) {
		/* Mask twice, to favour events with few counters. */
		need.counters = below(256) & problem->general;
		need.counters &= below(256);
	}
	if (kind > 12) {
		need.extra = below(3) ? RAWPMU_EXTRA_OFFCORE : 1 + below(2);
		need.extra_value = 1 + below(4);
	}
	need.alone = !below(16);
	return need;
}

static void random_problem(struct problem *problem, unsigned int number,
			   size_t most)
{
	struct rawpmu_placement *placement = &problem->placement;
	bool has_fixed;

	seed[0] = 1;
	seed[1] = number;
	seed[2] = number >> 16;
	has_fixed = below(5);
	*problem = (struct problem){
		.general = (1U << (has_fixed ? 2 + below(3) : 4 + below(3))) - 1
	};
	*placement = (struct rawpmu_placement){ .needs = problem->needs,
						.count = 1 + below(most),
						.positions = problem->positions,
						.last_resort = below(2) << 3 };
	for (int r = 0; r < RAWPMU_COMMON_EVENTS; r++) {
		struct rawpmu_need general = { .config = r ? CYCLES :
							     INSTRUCTIONS,
					       .counters = problem->general };

		if (r != RAWPMU_COMMON_REF_CYCLES)
			*(has_fixed ? &placement->displaced_common_events[r] :
				      &placement->common_events[r]) = general;
		if (has_fixed)
			placement->common_events[r] = (struct rawpmu_need){
				.config = rawpmu_fixed_code(r) |
					  RAWPMU_SELECT_RINGS,
				.counters = RAWPMU_FIXED_COUNTER(r),
			};
	}
	for (size_t i = 0; i < placement->count; i++)
		problem->needs[i] = random_need(problem, i, has_fixed);
}

static uint64_t bit_of(const struct rawpmu_counter *counter)
{
	return 1ULL << (counter->index +
			(counter->kind ? RAWPMU_FIRST_FIXED : 0));
}

static bool counts(const struct rawpmu_counter *counter,
		   const struct rawpmu_need *need)
{
	unsigned int extra = 0;

	if (!(bit_of(counter) & need->counters))
		return false;
	if (counter->kind == RAWPMU_COUNTER_FIXED)
		return !(counter->config & RAWPMU_FIXED_USER) ==
			       !(need->config & RAWPMU_SELECT_USER) &&
		       !(counter->config & RAWPMU_FIXED_KERNEL) ==
			       !(need->config & RAWPMU_SELECT_KERNEL);
	if (counter->extra_msr)
		extra = 1U << (counter->extra_msr - RAWPMU_MSR_OFFCORE_0);
	return counter->config == (extra == RAWPMU_EXTRA_OFFCORE_1 ?
					   need->second_config :
					   need->config) &&
	       counter->extra_value == need->extra_value &&
	       (need->extra ? extra & need->extra : !extra);
}

static const char *fault_of_pass(const struct rawpmu_placement *placement,
				 const struct rawpmu_pass *pass)
{
	const struct rawpmu_counter *counters = pass->set.counters;

	for (uint32_t i = 0; i < pass->set.count; i++) {
		for (uint32_t j = 0; j < i; j++) {
			if (bit_of(&counters[i]) == bit_of(&counters[j]))
				return "a counter is used twice";
			if (counters[i].extra_msr == counters[j].extra_msr &&
			    counters[i].extra_value != counters[j].extra_value)
				return "an extra register has two values";
		}
	}
	for (int r = 0; r < RAWPMU_COMMON_EVENTS; r++) {
		int slot = pass->common_events[r];

		if (slot == RAWPMU_NO_SLOT && r == RAWPMU_COMMON_REF_CYCLES)
			continue;
		if (slot == RAWPMU_NO_SLOT ||
		    !(counts(&counters[slot], &placement->common_events[r]) ||
		      counts(&counters[slot],
			     &placement->displaced_common_events[r])))
			return "a common event is missing";
	}
	return NULL;
}

static const char *fault_of(const struct rawpmu_placement *placement)
{
	const struct rawpmu_position *at = placement->positions;
	const struct rawpmu_need *needs = placement->needs;
	const char *fault = NULL;

	for (size_t i = 0; i < placement->count; i++) {
		if (at[i].pass >= placement->pass_count ||
		    at[i].slot >= placement->passes[at[i].pass].set.count ||
		    !counts(&placement->passes[at[i].pass]
				     .set.counters[at[i].slot],
			    &needs[i]))
			return "an event is not counted as it needs";
		for (size_t j = 0; j < placement->count; j++) {
			bool together = at[i].pass == at[j].pass;
			bool shared = together && at[i].slot == at[j].slot;

			if (needs[i].config == needs[j].config && !shared)
				return "aliases do not share a counter";
			if (needs[i].alone && together && !shared &&
			    (needs[j].counters & RAWPMU_GENERAL_COUNTERS))
				return "an event is not alone";
		}
	}
	for (size_t p = 0; !fault && p < placement->pass_count; p++)
		fault = fault_of_pass(placement, &placement->passes[p]);
	return fault;
}

/* Tries every counter and register for each of a pass's events. */
static bool can_place(const struct rawpmu_need *needs, size_t count,
		      uint64_t taken, uint64_t first, uint64_t second)
{
	uint64_t value;

	if (!count)
		return true;
	value = needs->extra_value;
	for (uint64_t left = needs->counters & ~taken; left; left &= left - 1) {
		uint64_t more = taken | (left & -left);

		if (!needs->extra &&
		    can_place(needs + 1, count - 1, more, first, second))
			return true;
		if ((needs->extra & RAWPMU_EXTRA_OFFCORE_0) &&
		    (first ?: value) == value &&
		    can_place(needs + 1, count - 1, more, value, second))
			return true;
		if ((needs->extra & RAWPMU_EXTRA_OFFCORE_1) &&
		    (second ?: value) == value &&
		    can_place(needs + 1, count - 1, more, first, value))
			return true;
	}
	return false;
}

static bool fits_one_pass(const struct rawpmu_placement *placement,
			  unsigned int subset)
{
	struct rawpmu_need needs[SHORT_LIST + 2];
	size_t count = 0, general = 0;
	bool alone = false;

	for (size_t i = 0; i < placement->count; i++) {
		const struct rawpmu_need *need = &placement->needs[i];
		size_t same = 0;

		while (same < count && needs[same].config != need->config)
			same++;
		if (!(subset >> i & 1) || same < count)
			continue;
		needs[count++] = *need;
		general += !!(need->counters & RAWPMU_GENERAL_COUNTERS);
		alone |= need->alone;
	}
	for (int r = 0; r < RAWPMU_COMMON_REF_CYCLES; r++) {
		struct rawpmu_need common_event = placement->common_events[r];
		bool asked_for = false, displaced = false;

		for (size_t i = 0; i < count; i++) {
			asked_for |= needs[i].config == common_event.config;
			displaced |=
				needs[i].counters == common_event.counters &&
				common_event.counters > RAWPMU_GENERAL_COUNTERS;
		}
		if (asked_for)
			continue;
		general += displaced;
		needs[count++] = displaced ?
					 placement->displaced_common_events[r] :
					 common_event;
	}
	return !(alone && general > 1) && can_place(needs, count, 0, 0, 0);
}

/* Tries every way to split the events into passes. */
static size_t fewest_passes(const struct rawpmu_placement *placement)
{
	const unsigned int all = (1U << placement->count) - 1;
	size_t fewest[1 << SHORT_LIST] = {};
	bool fits[1 << SHORT_LIST];

	for (unsigned int set = 1; set <= all; set++) {
		fits[set] = fits_one_pass(placement, set);
		fewest[set] = SHORT_LIST + 1;
		for (unsigned int part = set; part; part = (part - 1) & set)
			if (fits[part] && fewest[set & ~part] + 1 < fewest[set])
				fewest[set] = fewest[set & ~part] + 1;
	}
	return fewest[all];
}

static void check_problem(struct __test_metadata *_metadata,
			  struct problem *problem, unsigned int number)
{
	struct rawpmu_placement *placement = &problem->placement;
	struct rawpmu_error error;
	const char *fault;

	ASSERT_EQ(RAWPMU_OK, rawpmu_place(placement, &error))
	TH_LOG("seed %u: %s", number, error.message);
	fault = fault_of(placement);
	free(placement->passes);
	ASSERT_EQ(NULL, fault)
	TH_LOG("seed %u: %s", number, fault);
}

TEST(short_lists_take_as_few_passes_as_brute_force)
{
	for (unsigned int number = 0; number < 20000; number++) {
		struct problem problem;

		random_problem(&problem, number, SHORT_LIST);
		check_problem(_metadata, &problem, number);
		ASSERT_EQ(fewest_passes(&problem.placement),
			  problem.placement.pass_count)
		TH_LOG("seed %u", number);
	}
}

TEST(long_lists_respect_every_constraint)
{
	for (unsigned int number = 0; number < 150; number++) {
		struct problem problem;

		random_problem(&problem, number, LONG_LIST);
		check_problem(_metadata, &problem, number);
	}
}

TEST_HARNESS_MAIN
