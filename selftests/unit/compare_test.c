// SPDX-License-Identifier: MIT
/* rawpmu compare, on files of invented samples. */
#include <math.h>

#include "kselftest_harness.h"
#include "made_up.h"
#include "tool.h"

static double level = 1000;

static void fill(struct draw *draw)
{
	draw->cycles = level * (1 + 0.02 * random_normal());
	draw->events[0] = 500 + 50 * random_normal();
}

static json_t *cell(json_t *report, const char *event, size_t file)
{
	return json_array_get(
		json_object_get(event_named(report, event), "results"), file);
}

TEST(each_event_gets_a_change_a_margin_and_a_verdict)
{
	const char *a = saved(made_up(fill, 1000,
				      .events = { "loads", "only-a" })),
		   *b;
	struct process table;
	json_t *report;

	level = 1050;
	b = saved(made_up(fill, 1000, .events = { "LOADS" }));
	report = tool_json("compare", a, b, saved(made_up(fill, 1)));
	EXPECT_STREQ("same",
		     text_at(cell(report, "instructions", 1), "verdict"));
	EXPECT_STREQ("changed", text_at(cell(report, "cycles", 1), "verdict"));
	EXPECT_STREQ("noise", text_at(cell(report, "loads", 1), "verdict"));
	EXPECT_STREQ("unknown", text_at(cell(report, "cycles", 2), "verdict"));
	EXPECT_TRUE(fabs(number_at(cell(report, "cycles", 1), "difference") -
			 50) < number_at(cell(report, "cycles", 1), "margin"));
	EXPECT_TRUE(number_at(cell(report, "cycles", 1), "margin") < 10);
	EXPECT_TRUE(json_is_null(
		json_object_get(cell(report, "only-a", 1), "median")));

	table = tool("compare", a, b);
	EXPECT_TRUE(fits_a_screen(table.out));
	EXPECT_TRUE(says(table.out, "instructions 1,000 1,000 0.0% 0.0% same"));
	EXPECT_TRUE(says(table.out, "only-a 0.00 not counted"));
	EXPECT_EQ(NULL, strstr(table.err, "differs"));
	EXPECT_TRUE(
		says(tool("compare", a, b, "--csv").out, ",1000,0,0,0,same"));
}

TEST(other_machines_and_settings_get_warnings)
{
	struct rawpmu_result *ours = made_up(fill, 100, .events = { "loads" });
	struct rawpmu_result *theirs =
		made_up(fill, 100, 1, 3, .events = { "loads" });
	const char *warnings;

	json_object_set_new(ours->parts->settings, "governor",
			    json_string("performance"));
	json_object_set_new(theirs->parts->settings, "governor",
			    json_string("powersave"));
	json_object_set_new(json_object_get(theirs->setup, "switches"),
			    "no-aslr", json_true());
	theirs->parts->cpu.microcode = 0x28;
	theirs->parts->plan.passes->set.counters[3].config = 0x4300d0;
	theirs->interrupted = true;
	warnings = tool("compare", saved(ours), saved(theirs)).err;

	EXPECT_TRUE(says(warnings,
			 "governor differs: performance in A, powersave in B"));
	EXPECT_TRUE(
		says(warnings, "switches differs: none in A, --no-aslr in B"));
	EXPECT_TRUE(says(warnings, "the microcode differs: 0 in A, 0x28 in B"));
	EXPECT_TRUE(says(warnings, "--ring differs: 0 in A, 3 in B"));
	EXPECT_TRUE(says(
		warnings,
		"loads is programmed differently: 0x430001 in A, 0x4300d0 in B"));
	EXPECT_TRUE(says(warnings, "--launches 10"));
	EXPECT_TRUE(says(warnings, "B: interrupted"));
}

static const char *regions(const char *quick, const char *slow, bool slow_first)
{
	const struct recipe recipes[] = { { NULL, 10, .label = quick },
					  { fill, 10, .label = slow } };
	struct rawpmu_result *result = made_up_begin(&recipes[slow_first]);

	level = 9000;
	made_up_add_part(result, &recipes[!slow_first]);
	return saved(made_up_finish(result));
}

TEST(parts_are_matched_by_label_and_not_by_place)
{
	const char *a = regions("parse", "sort", false);

	EXPECT_STREQ("same",
		     text_at(cell(tool_json("compare", a,
					    regions("parse", "sort", true)),
				  "cycles", 1),
			     "verdict"));
	EXPECT_TRUE(
		process_refused(tool("compare", a, regions("x", "y", false)), 2,
				WORDS("nothing to compare")));
	EXPECT_TRUE(
		process_refused(tool("compare", a), 2, WORDS("two or more")));
	EXPECT_TRUE(process_refused(tool("compare", a, "Makefile"), 2,
				    WORDS("Makefile is not a rawpmu result")));
}

static unsigned int slow_in_ten;
/* Bit N makes launch N 8% slower. */
static unsigned long slow_launches;
static bool work_follows;

static void fill_exactly(struct draw *draw)
{
	draw->cycles = level * (draw->index % 10 < slow_in_ten ? 10 : 1) *
		       (slow_launches >> draw->launch & 1 ? 1.08 : 1);
	if (work_follows)
		draw->instructions = draw->cycles;
}

static const char *with_slow_share(unsigned int in_ten)
{
	slow_in_ten = in_ten;
	return saved(made_up(fill_exactly, 1000));
}

static const char *with_slow_launches(unsigned long which)
{
	level = 10000;
	slow_launches = which;
	return saved(made_up(fill_exactly, 20, 20, 3));
}

static const char *at_level(double cycles)
{
	level = cycles;
	return with_slow_share(0);
}

TEST(a_larger_mean_with_the_same_median_is_said_and_fails)
{
	const char *a = with_slow_share(1), *b = with_slow_share(4);
	const struct process run = tool("compare", a, b, "--fail-above", "2%");
	json_t *cycles = cell(tool_json("compare", a, b), "cycles", 1);

	EXPECT_TRUE(says(
		run.out,
		"B takes 2.4 times the mean cycles (4,600 against 1,900)"));
	EXPECT_TRUE(says(
		run.out,
		"The slow group of samples grew: 10% are slow in A, and 40% in B."));
	EXPECT_TRUE(fits_a_screen(run.out));
	EXPECT_EQ(4, run.status);
	EXPECT_TRUE(says(run.err, "the mean cycles rose by 142.1% in"));
	EXPECT_STREQ("noise", text_at(cycles, "verdict"));
	EXPECT_STREQ("changed",
		     text_at(json_object_get(cycles, "mean"), "verdict"));
	EXPECT_TRUE(says(tool("compare", a, b, "--csv").out,
			 ",0,noise,4600,2700,"));
	EXPECT_EQ(0, tool("compare", b, a, "--fail-above", "2%").status);
}

TEST(groups_of_launches_are_gone_only_if_chance_cannot_explain_it)
{
	const char *none = with_slow_launches(0);
	const char *seven = with_slow_launches(0x49249);

	EXPECT_TRUE(says(
		tool("compare", seven, none).out,
		"the groups are gone: 7 of 20 are slow in A, and 0 of 20 in B."));
	EXPECT_TRUE(
		says(tool("compare", none, seven).out, "the groups are new"));
	EXPECT_TRUE(
		says(tool("compare", with_slow_launches(~0x49249UL), none).out,
		     "the groups are gone: 7 of 20 are fast in A"));
	EXPECT_TRUE(says(tool("compare", seven, seven).out, "groups in both"));
	EXPECT_TRUE(says(tool("compare", with_slow_launches(0x1111), none).out,
			 "may be chance"));
	work_follows = true;
	EXPECT_TRUE(says(tool("compare", with_slow_launches(0x1111), none).out,
			 "the groups are gone: 4 of 20"));
	/* Too few, and then one busy spell. */
	EXPECT_TRUE(says(tool("compare", with_slow_launches(0x101), none).out,
			 "may be chance"));
	EXPECT_TRUE(says(tool("compare", with_slow_launches(0x7f0), none).out,
			 "may be chance"));
}

/* Every fourth launch is slow, but too unevenly to leave a sure gap. */
static void fill_ragged(struct draw *draw)
{
	draw->cycles = 10000 + 10 * draw->launch;
	if (draw->launch % 4 == 3)
		draw->cycles += 700 + 25 * draw->launch;
}

TEST(a_tail_of_several_launches_counts_as_a_group)
{
	const char *ragged = saved(made_up(fill_ragged, 20, 20, 3));

	EXPECT_STREQ("tail",
		     text_at(json_object_get(tool_json("report", ragged),
					     "explanation"),
			     "verdict"));
	EXPECT_TRUE(says(tool("compare", ragged, with_slow_launches(0)).out,
			 "the groups are gone: 5 of 20"));
}

TEST(the_limit_is_a_percentage_and_holds_for_every_later_file)
{
	const char *a = at_level(1000), *b = at_level(1020),
		   *c = at_level(1021);

	for (const char *const *limit = WORDS("2%", "2", "2 %", "2.0%"); *limit;
	     limit++) {
		EXPECT_EQ(0,
			  tool("compare", a, b, "--fail-above", *limit).status);
		EXPECT_EQ(4, tool("compare", a, b, c, "--fail-above", *limit)
				     .status);
	}
	EXPECT_EQ(4, tool("compare", a, b, "--fail-above", "0.5%").status);
	EXPECT_EQ(0, tool("compare", a, a, "--fail-above", "0").status);
	EXPECT_EQ(4,
		  tool("compare", at_level(0), a, "--fail-above", "50").status);
	EXPECT_TRUE(says(tool("compare", a, b, c, "--fail-above", "2").err, c));
	for (const char *const *limit =
		     WORDS("", "%", "-2", "2%%", "nan", "inf", "0x2", "1e1",
			   "0,5", "2x", ".");
	     *limit; limit++)
		EXPECT_TRUE(process_refused(tool("compare", a, b,
						 "--fail-above", *limit),
					    2, WORDS("a percentage")));
}

static const char *one_run(void)
{
	struct rawpmu_result *result =
		made_up_begin(&(struct recipe){ NULL, 1 });

	result->subject = RAWPMU_SUBJECT_COMMAND;
	result->baseline = RAWPMU_BASELINE_NONE;
	result->parts->passes->series[RAWPMU_ROLE_EMPTY].count = 0;
	return saved(made_up_finish(result));
}

TEST(what_cannot_be_judged_does_not_pass)
{
	struct process run =
		tool("compare", one_run(), one_run(), "--fail-above", "2");

	EXPECT_EQ(2, run.status);
	EXPECT_TRUE(says(run.err, "one sample has no margin"));
	EXPECT_TRUE(says(tool("compare", one_run(), one_run()).err,
			 "rawpmu stat -n 10 -o FILE"));
	EXPECT_TRUE(says(tool("report", one_run()).out, "-n 10 -o FILE"));
	run = tool("compare", regions("parse", "sort", false),
		   regions("parse", "merge", false), "--fail-above", "2");
	EXPECT_EQ(2, run.status);
	EXPECT_TRUE(says(run.err, "no count of sort"));
}

static double clock_ghz;

static void fill_timed(struct draw *draw)
{
	draw->cycles = level;
	draw->events[0] = level / clock_ghz;
}

static const char *timed(double cycles, double ghz)
{
	struct rawpmu_result *result;

	level = cycles;
	clock_ghz = ghz;
	result = made_up_begin(
		&(struct recipe){ fill_timed, 100, .events = { "ns" } });
	result->parts->passes->slot_types[RAWPMU_COMMON_CYCLES].kind =
		RAWPMU_COLUMN_ESTIMATE;
	return saved(made_up_finish(result));
}

TEST(estimates_are_marked_and_time_alone_is_the_clocks)
{
	const char *a = timed(1000, 2.5), *b = timed(1000, 2);
	const struct process run = tool("compare", a, b, "--fail-above", "2");
	json_t *report = tool_json("compare", a, b);

	EXPECT_EQ(0, run.status);
	EXPECT_TRUE(says(run.out, "cycles ~1,000 ~1,000"));
	EXPECT_TRUE(says(run.out, "that change is the clock's"));
	EXPECT_STREQ("clock", text_at(cell(report, "ns", 1), "verdict"));
	EXPECT_TRUE(json_is_true(
		json_object_get(cell(report, "cycles", 0), "estimated")));
	EXPECT_TRUE(says(tool("compare", a, b, "--csv").out, ",true"));
	EXPECT_TRUE(says(tool("compare", a, at_level(1000)).err,
			 "cycles is an estimate in A and a count in B"));
	/* A faster clock must not hide more cycles. */
	EXPECT_EQ(4, tool("compare", b, timed(1250, 2.5), "--fail-above", "2")
			     .status);
}

TEST(the_page_has_every_curve_keeps_text_as_text_and_spares_the_inputs)
{
	const char *a = regions("<img src=x>", "sort", false);
	const char *b = regions("<img src=x>", "sort", true);
	const char *path = scratch_path("page.html"), *page;

	EXPECT_EQ(0, tool("compare", a, b, "--html", path).status);
	page = process_run(WORDS("cat", path)).out;
	EXPECT_EQ(NULL, strstr(page, "<img"));
	EXPECT_TRUE(says(page, "<h2>&#60;img src=x&#62;: cycles</h2>"));
	EXPECT_TRUE(says(page, "curve c0") && says(page, "curve c1"));
	EXPECT_TRUE(says(page, "B shows no sure change in 2 of 2 cases."));
	EXPECT_EQ(NULL, strstr(page, "nan"));
	EXPECT_TRUE(process_refused(tool("compare", a, b, "--html", b), 2,
				    WORDS("is an input")));
	EXPECT_EQ(0, tool("report", b).status);
}

TEST_HARNESS_MAIN
