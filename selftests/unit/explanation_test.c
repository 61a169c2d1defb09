// SPDX-License-Identifier: MIT
/* The report's explanation, on samples whose cause of variation is known. */
#include <math.h>

#include "kselftest_harness.h"
#include "made_up.h"
#include "tool.h"

#define EXPECT_NEAR(expected, seen, error) \
	EXPECT_TRUE(fabs((expected) - (seen)) <= (error))

static json_t *explanation_of(const struct rawpmu_result *result)
{
	return json_object_get(printed_json(result), "explanation");
}

static double ratio_of(json_t *explanation, const char *key)
{
	return number_at(json_object_get(explanation, key), "ratio");
}

static char *text_of(const struct rawpmu_result *result)
{
	return printed(result, RAWPMU_FORMAT_TABLE);
}

/* A Haswell's totals over 262,144 calls, in a fast launch and in a slow one. */
static void fill_fast_and_slow_launches(struct draw *draw)
{
	static const double totals[][2] = {
		{ 1310881180, 1417213267 }, /* nanoseconds */
		{ 4315846773, 4665926496 }, /* cycles */
		{ 6808319919, 6808316250 }, /* instructions */
		{ 7513464787, 7614270474 }, { 30496248, 85148157 },
		{ 164691876, 285284384 },   { 6292081, 13520285 },
		{ 292758, 1536963 },	    { 292049, 1536308 },
	};
	const int slow = draw->launch % 5 < 2;
	const double calls = 262144;

	draw->ghz = totals[1][slow] / totals[0][slow];
	draw->cycles = totals[1][slow] / calls * (1 + 0.003 * random_normal());
	draw->instructions = totals[2][slow] / calls;
	for (int i = 0; i < 6; i++)
		draw->events[i] = totals[3 + i][slow] / calls *
				  (1 + 0.1 * random_normal());
}

TEST(slow_launches_are_traced_to_memory_ordering_clears)
{
	struct rawpmu_result *result = made_up(
		fill_fast_and_slow_launches, 1000, 10, 3,
		.events = { "uops_executed.core", "uops_executed.stall_cycles",
			    "uops_retired.stall_cycles",
			    "int_misc.recovery_cycles", "machine_clears.count",
			    "machine_clears.memory_ordering" });
	json_t *why = explanation_of(result);
	json_t *lead = json_array_get(json_object_get(why, "events"), 0);
	char *text = text_of(result);

	EXPECT_STREQ("groups", text_at(why, "verdict"));
	EXPECT_STREQ("launches", text_at(why, "scope"));
	EXPECT_STREQ("event", text_at(why, "lead"));
	EXPECT_STREQ("steady",
		     text_at(json_object_get(why, "within"), "verdict"));
	EXPECT_STREQ("machine_clears.memory_ordering", text_at(lead, "name"));
	EXPECT_NEAR(5.26, number_at(lead, "ratio"), 0.1);
	EXPECT_TRUE(says(text, "4 of 10 take 8.1% more cycles"));
	EXPECT_TRUE(says(text, "Same work. Same clock (3.29 GHz)."));
	EXPECT_TRUE(says(
		text,
		"not a cause: test it with --no-store-bypass or --no-aslr."));

	json_object_set_new(json_object_get(result->setup, "switches"),
			    "no-store-bypass", json_true());
	EXPECT_TRUE(says(text_of(result), "test it with --no-aslr."));
}

static void fill_first_pair(struct draw *draw)
{
	draw->instructions = 100074;
	draw->cycles = draw->index ? 175244 : 250081;
	draw->ghz = draw->cycles / (draw->index ? 58415 : 100033);
}

TEST(a_pair_is_split_into_clock_and_unexplained_cycles)
{
	struct rawpmu_result *result = made_up(fill_first_pair, 2, 1, 3);
	json_t *why = explanation_of(result);
	json_t *causes = json_pack("[ss]", "clock", "unexplained");
	char *text = text_of(result);

	EXPECT_TRUE(json_equal(causes, json_object_get(why, "causes")));
	EXPECT_NEAR(1.71, number_at(why, "time_ratio"), 0.005);
	EXPECT_TRUE(says(text, "1.20 from the clock and 1.43 from cycles"));
	EXPECT_TRUE(says(text, "The extra cycles are unexplained"));
	EXPECT_TRUE(fits_a_screen(text));
}

static void fill_every_tenth(struct draw *draw)
{
	draw->instructions = draw->index % 10 == 7 ? 140 : 100;
	draw->cycles = draw->instructions;
	draw->events[0] = draw->instructions / 10;
}

/*
 * With this many samples only some are examined. A fixed stride could miss
 * every slow one.
 */
TEST(a_longer_path_is_different_work_and_not_an_event)
{
	json_t *why = explanation_of(
		made_up(fill_every_tenth, 327680, .events = { "branches" }));

	EXPECT_STREQ("groups", text_at(why, "verdict"));
	EXPECT_STREQ("work", text_at(why, "lead"));
	EXPECT_EQ(1, json_array_size(json_object_get(why, "causes")));
	EXPECT_NEAR(0.1, number_at(why, "slow_share"), 0.01);
	EXPECT_NEAR(1.4, ratio_of(why, "instructions"), 0.001);
}

static void fill_interrupts(struct draw *draw)
{
	draw->cycles += 5 * random_normal();
	if (draw->index % 200)
		return;
	draw->flags = RAWPMU_SAMPLE_KERNEL_RAN;
	draw->instructions += 3000;
	draw->cycles += 4000 + 8000 * drand48();
}

TEST(the_kernels_instructions_are_not_different_work)
{
	struct rawpmu_result *result = made_up(fill_interrupts, 2000, 1, 3);

	EXPECT_STREQ("tail", text_at(explanation_of(result), "verdict"));
	EXPECT_STREQ("os", text_at(explanation_of(result), "lead"));
	EXPECT_TRUE(says(text_of(result), "10 interrupted by the kernel."));
	EXPECT_TRUE(says(text_of(result), "test it with --ring 0"));
}

static void fill_clock_step(struct draw *draw)
{
	draw->cycles = 50000 + 20 * random_normal();
	draw->ghz = draw->index < 300 ? 2.0 : 3.0;
}

TEST(steady_cycles_at_a_changing_clock_are_not_steady)
{
	json_t *why = explanation_of(made_up(fill_clock_step, 1000));

	EXPECT_STREQ("clock", text_at(why, "lead"));
	EXPECT_EQ(1, json_array_size(json_object_get(why, "causes")));
	EXPECT_NEAR(1.5, number_at(why, "time_ratio"), 0.01);
}

/*
 * Each pass has its own slow samples. A decoy event follows those of the first
 * pass, and must not be taken for a lead.
 */
static void fill_two_passes(struct draw *draw)
{
	static int passes;
	bool slow;

	passes += !draw->index;
	slow = draw->index % 4 == passes - 1;
	draw->cycles += 5 * random_normal() + 500 * slow;
	for (int i = 0; i < 4; i++)
		draw->events[i] = 50 + 5 * random_normal();
	draw->events[4] = draw->index % 4 == 0 ? 9000 : 100;
	draw->events[5] = slow ? 50 : 1;
}

TEST(an_event_is_judged_by_the_samples_of_its_own_pass)
{
	json_t *why = explanation_of(made_up(
		fill_two_passes, 1000,
		.events = { "a", "b", "c", "d", "decoy", "br_misp_retired" }));
	json_t *lead = json_array_get(json_object_get(why, "events"), 0);

	EXPECT_STREQ("br_misp_retired", text_at(lead, "name"));
	EXPECT_EQ(1, number_at(lead, "pass"));
	EXPECT_TRUE(
		says(text_at(why, "text"), "test it with --code-offset N."));
}

static void fill_unrelated(struct draw *draw)
{
	draw->cycles =
		100000 + 20000 * (drand48() < 0.3) + 300 * random_normal();
	draw->events[0] = 100 * drand48();
	/*
	 * This event comes with slow samples, but is too rare to explain them.
	 */
	draw->events[1] = draw->cycles > 110000;
}

TEST(what_no_event_accounts_for_is_called_unexplained)
{
	json_t *why = explanation_of(
		made_up(fill_unrelated, 1000, .events = { "noise", "rare" }));

	EXPECT_STREQ("groups", text_at(why, "verdict"));
	EXPECT_STREQ("unexplained", text_at(why, "lead"));
}

static void fill_steady(struct draw *draw)
{
	draw->cycles += 10 * random_normal();
	/* What a void sample holds must not matter. */
	if (draw->index % 7 == 0) {
		draw->flags = RAWPMU_SAMPLE_NMI;
		draw->cycles = 90000;
	}
}

TEST(steady_data_is_called_steady)
{
	struct rawpmu_result *result = made_up(fill_steady, 1000, 8, 3);

	EXPECT_STREQ("steady", text_at(explanation_of(result), "verdict"));
	EXPECT_TRUE(
		json_is_null(json_object_get(explanation_of(result), "lead")));
	EXPECT_TRUE(says(text_of(result), "The samples are steady"));
	EXPECT_TRUE(says(text_of(result), "The launches agree."));
	EXPECT_TRUE(says(text_of(result), "no sample was interrupted."));
	EXPECT_STREQ("unknown",
		     text_at(explanation_of(made_up(NULL, 1)), "verdict"));
}

TEST_HARNESS_MAIN
