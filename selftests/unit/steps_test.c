// SPDX-License-Identifier: MIT
/* Counters that move in steps, on seeded samples. */
#include <math.h>

#include "kselftest_harness.h"
#include "made_up.h"

#define REF_CYCLES 2

/* What a counter with that step reads of so many cycles, at a random phase. */
static uint64_t stepped(double cycles, double step)
{
	const double start = 1e6 * drand48();

	return (uint64_t)(floor((start + cycles) / step) * step) -
	       (uint64_t)(floor(start / step) * step);
}

/* A call takes `cycles`, give or take `jitter`, and one in 200 takes far more. */
static const struct rawpmu_summary *measured(double cycles, double jitter,
					     double step, size_t samples)
{
	struct rawpmu_result *result =
		made_up_begin(&(struct recipe){ .samples = samples });
	struct rawpmu_series *all = result->parts->passes->series;

	free(all[RAWPMU_ROLE_EMPTY].samples);
	all[RAWPMU_ROLE_EMPTY] = all[RAWPMU_ROLE_BODY];
	all[RAWPMU_ROLE_EMPTY].samples = calloc(samples + 1, all->sample_size);
	for (int role = RAWPMU_ROLE_BODY; role <= RAWPMU_ROLE_EMPTY; role++) {
		for (size_t i = 0; i < samples; i++) {
			struct rawpmu_sample *sample =
				(void *)rawpmu_series_at(&all[role], i);
			const double work =
				role == RAWPMU_ROLE_BODY ?
					cycles + jitter * random_normal() :
					0;

			sample->counts[REF_CYCLES] =
				stepped(MADE_UP_OVERHEAD + work +
						(drand48() < 0.005 ? 1e5 : 0),
					step);
		}
	}
	return rawpmu_result_event(made_up_finish(result), REF_CYCLES);
}

/* The steps are those of real CPUs: their TSC's rate over their crystal's. */
TEST(the_median_converges_on_the_true_value)
{
	static const double steps[] = { 31, 83.33, 100, 175 };

	srand48(1);
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		for (double cycles = 10; cycles < 400; cycles += 37)
			EXPECT_TRUE(fabs(measured(cycles, 0, steps[i], 20000)
						 ->median -
					 cycles) < 0.03 * steps[i]);
		for (double cycles = 3000; cycles < 3200; cycles += 37)
			EXPECT_TRUE(fabs(measured(cycles, 2 * steps[i],
						  steps[i], 20000)
						 ->median -
					 cycles) < 0.08 * steps[i]);
	}
}

TEST(the_interval_holds_it_and_is_far_below_a_step)
{
	double width = 0;
	int held = 0;

	srand48(2);
	for (int i = 0; i < 200; i++) {
		const struct rawpmu_summary *event =
			measured(100, 0, 83.33, 1000);

		held += event->median_low <= 100 && 100 <= event->median_high;
		width += (event->median_high - event->median_low) / 200;
	}
	EXPECT_GE(held, 180);
	EXPECT_TRUE(width < 83.33 / 6);
}

static void two_levels(struct draw *draw)
{
	draw->instructions = draw->index % 3 ? 1000 : 1050;
}

TEST(an_exact_counter_keeps_its_whole_median)
{
	EXPECT_TRUE(rawpmu_result_event(made_up(two_levels, 300), 0)->median ==
		    1000);
}

static void void_but_for_one_launch(struct draw *draw)
{
	draw->cycles += 20 * drand48();
	draw->flags = draw->launch == 3 ? 0 : RAWPMU_SAMPLE_SHARED;
}

TEST(one_valid_launch_still_gives_an_interval)
{
	const struct rawpmu_summary *cycles = rawpmu_result_event(
		made_up(void_but_for_one_launch, 100, 8), 1);

	EXPECT_EQ(10, cycles->units.count);
	EXPECT_TRUE(cycles->median_low > 1000 && cycles->median_high < 1020);
}

TEST_HARNESS_MAIN
