// SPDX-License-Identifier: MIT
/* The pacing of batches, on a simulated clock. A tick is a nanosecond. */
#include <math.h>

#include "../../module/emit/pace.h"
#include "kselftest_harness.h"

#define US 1000ULL
#define BATCH (100 * US)
#define WARM (50 * US)
#define PERIOD 10

/* The first `slow_calls` of every PERIOD calls are slow. */
struct simulation {
	__u64 fast, slow, slow_calls;
	__u64 warm_ticks, gap;

	struct rawpmu_pace pace;
	__u64 now, calls, batches;
	__u64 recorded, recorded_slow, recorded_first, longest_plan;
	__u64 least_warmed; /* before the first recorded sample of a round */
};

/* Does what the emitted code does. Returns when it began its first recorded sample, or 0. */
static __u64 run_batch(struct simulation *s, struct rawpmu_demand *demand)
{
	const struct rawpmu_batch_plan plan =
		rawpmu_pace_plan(&s->pace, demand, s->now);
	__s64 skip = plan.skip;
	__u64 runs = 0, first = 0;
	__u32 taken = 0;

	do {
		const bool is_slow = s->calls++ % PERIOD < s->slow_calls;
		const __u64 began = s->now;

		s->now += is_slow ? s->slow : s->fast;
		skip -= s->now > plan.start + plan.warm_ticks;
		if (skip < 0) {
			first = taken++ ? first : began;
			s->recorded_slow += is_slow;
			s->recorded_first += !runs;
		}
		runs++;
	} while (taken < plan.wanted && s->now < plan.deadline);
	rawpmu_pace_note(&s->pace, demand, &plan, runs, taken, s->now);

	s->recorded += taken;
	if (s->longest_plan < plan.deadline - plan.start)
		s->longest_plan = plan.deadline - plan.start;
	s->now += s->gap + s->batches++ % 7;
	return first;
}

/* Another routine has just run. Gives up if the batches record too little. */
static void run_round(struct simulation *s, __u32 warmup, __u32 count)
{
	struct rawpmu_demand demand = { .warmup = warmup,
					.count = count,
					.warm_ticks = s->warm_ticks,
					.batch_ticks = BATCH };
	const __u64 start = ++s->now;
	const __u64 limit = s->batches + warmup + 20ULL * count + 20;

	s->pace.last_routine = 1;
	while (demand.count && s->batches < limit) {
		__u64 first = run_batch(s, &demand);

		if (first && first - start < s->least_warmed)
			s->least_warmed = first - start;
	}
}

static struct simulation even(__u64 length)
{
	return (struct simulation){ .fast = length,
				    .warm_ticks = WARM,
				    .gap = 3 * US,
				    .least_warmed = -1ULL };
}

static const __u64 lengths[] = { 30,	   1 * US,   7 * US,	20 * US,
				 45 * US,  70 * US,  99 * US,	130 * US,
				 200 * US, 900 * US, 50000 * US };

#define for_each_length(length)             \
	for (const __u64 *length = lengths; \
	     length < lengths + ARRAY_SIZE(lengths); length++)

TEST(a_warm_up_by_count_is_exact)
{
	for_each_length(length) {
		for (__u32 warmup = 0; warmup < 3000;
		     warmup += 1 + 2 * warmup) {
			struct simulation s = even(*length);

			s.warm_ticks = 0;
			run_round(&s, warmup, 50);
			EXPECT_EQ(50, s.recorded);
			EXPECT_EQ(warmup + 50, s.calls);
			EXPECT_EQ(BATCH, s.longest_plan);
		}
	}
}

TEST(a_cold_routine_is_warmed_for_the_whole_time_within_the_bound)
{
	for_each_length(length) {
		struct simulation s = even(*length);

		for (int round = 0; round < 20; round++)
			run_round(&s, 0, 100);
		EXPECT_EQ(2000, s.recorded);
		EXPECT_GE(s.least_warmed, WARM);
		EXPECT_EQ(BATCH + WARM, s.longest_plan);
	}
}

TEST(no_short_sample_is_the_first_of_its_batch)
{
	for_each_length(length) {
		struct simulation s = even(*length);

		if (*length > BATCH / 2)
			continue;
		for (int round = 0; round < 20; round++)
			run_round(&s, 0, 10000);
		EXPECT_EQ(0, s.recorded_first);
	}
}

TEST(long_samples_are_not_wasted)
{
	struct simulation s = even(10 * BATCH);

	for (int round = 0; round < 10; round++)
		run_round(&s, 0, 10);
	EXPECT_EQ(100, s.recorded);
	EXPECT_LT(s.calls, 120);
}

TEST(samples_are_recorded_whatever_comes_between_batches)
{
	for_each_length(length) {
		struct simulation s = even(*length);

		s.gap = 100 * BATCH;
		run_round(&s, 0, 100);
		EXPECT_EQ(100, s.recorded);
	}
}

TEST(a_routine_that_turns_slow_is_still_recorded)
{
	struct simulation s = even(100);

	run_round(&s, 0, 1000000);
	s.fast = 10 * BATCH;
	s.calls = 0;
	run_round(&s, 0, 100);
	EXPECT_EQ(1000100, s.recorded);
	EXPECT_LT(s.calls, 130);
}

static double share_of_slow(__u64 fast, __u64 slow, __u64 slow_calls,
			    __u32 round_size)
{
	struct simulation s = even(fast);

	s.slow = slow;
	s.slow_calls = slow_calls;
	for (__u32 done = 0; done < 20000; done += round_size)
		run_round(&s, 0, round_size);
	return (double)s.recorded_slow / (double)s.recorded;
}

TEST(slow_calls_keep_their_share_whatever_the_lengths)
{
	for_each_length(fast) {
		for_each_length(slow) {
			for (int i = 0; i < 4 && slow > fast; i++) {
				const int calls = i & 1 ? 4 : 1;
				const __u32 round_size = i & 2 ? 5000 : 25;
				const double share = share_of_slow(
					*fast, *slow, calls, round_size);

				EXPECT_TRUE(fabs(share * PERIOD / calls - 1) <
					    0.08)
				TH_LOG("%d of 10 take %llu, not %llu, in rounds of %u: %.3f",
				       calls, *slow, *fast, round_size, share);
			}
		}
	}
}

TEST_HARNESS_MAIN
