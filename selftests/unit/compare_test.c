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

TEST_HARNESS_MAIN
