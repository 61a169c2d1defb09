// SPDX-License-Identifier: MIT
/* The tool's main job, which must work on every CPU with nothing but insmod. */
#include <math.h>

#include "bare.h"
#include "fixture.h"
#include "tool.h"

PMU_TEST(a_snippet_costs_what_it_contains)
{
	json_t *report = tool_json("run", "--asm", "add rax, rbx; add rbx, rax",
				   "-e", "instructions,cycles,branches", "-e",
				   STORES_NAME);
	json_t *instructions = event_named(report, "instructions");
	json_t *branches = event_named(report, "branches");
	double clock = number_at(report, "clock_ghz");

	EXPECT_EQ(1, number_at(report, "format"));
	EXPECT_EQ(1000, number_at(report, "samples"));
	EXPECT_STREQ(is_amd() ? "pmc0" : "fixed0",
		     text_at(instructions, "counter"));
	EXPECT_EQ(!is_amd(),
		  json_is_null(json_object_get(instructions, "selector")));
	EXPECT_EQ(0, number_at(instructions, "pass"));
	EXPECT_GT(number_at(instructions, "overhead"), 0);
	EXPECT_EQ(0x430000 | BRANCHES, number_at(branches, "selector"));
	EXPECT_TRUE(fabs(number_at(instructions, "median") - 2) < 0.03);
	EXPECT_TRUE(fabs(number_at(branches, "median")) < 0.03);
	EXPECT_TRUE(fabs(number_at(event_named(report, "cycles"), "median") -
			 2) < 1);
	/*
	 * Without reference cycles the clock comes from the TSC, which the
	 * model's cycles do not follow.
	 */
	EXPECT_TRUE(clock > (in_test_machine() ? 0 : 0.3) && clock < 7);
	EXPECT_STREQ(self->watchdog, file_text(WATCHDOG));
	if (!in_test_machine())
		return;

	EXPECT_CONTAINS(text_at(json_object_get(report, "cpu"), "brand"),
			"emulated");
	for (const char *const *key = WORDS("min", "median", "p99", "max");
	     *key; key++) {
		EXPECT_TRUE(number_at(instructions, *key) == 2);
		EXPECT_TRUE(number_at(branches, *key) == 0);
		EXPECT_TRUE(number_at(event_named(report, STORES_NAME), *key) ==
			    0);
	}
	/* The model's cycles run at 5/4 of its 2 GHz reference. */
	EXPECT_TRUE(is_amd() || fabs(clock - 2.5) < 0.1);
	EXPECT_EQ(shape_is("core2") || shape_is("virtual") || is_amd(),
		  json_is_null(json_object_get(json_object_get(report, "void"),
					       "smi")));
}

TEST_HARNESS_MAIN
