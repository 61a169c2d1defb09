// SPDX-License-Identifier: MIT
/* From a measurement to a file, its report and a comparison; and the doctor. */
#include "fixture.h"
#include "made_up.h"
#include "tool.h"

PMU_TEST(a_kept_run_gives_the_same_report_and_can_be_compared)
{
	const char *two = scratch_path("two"), *three = scratch_path("three");
	json_t *measured = tool_json("run", "--asm", "nop; nop", "-o", two);
	json_t *part = json_array_get(json_object_get(measured, "parts"), 0);
	struct process run = tool("run", "--asm", "nop; nop; nop", "-o", three);
	json_t *change;

	EXPECT_TRUE(json_equal(measured, tool_json("report", two)));
	EXPECT_CONTAINS(text_at(json_object_get(part, "code"), "disassembly"),
			"nop");
	EXPECT_GT(json_object_size(json_array_get(
			  json_object_get(part, "registers"), 0)),
		  0);
	EXPECT_STREQ(*self->watchdog == '0' ? "off" : "on",
		     text_at(json_object_get(part, "settings"),
			     "nmi_watchdog"));
	EXPECT_TRUE(fits_a_screen(run.out));
	EXPECT_STREQ(run.out, tool("report", three).out);

	change = json_array_get(
		json_object_get(event_named(tool_json("compare", two, three),
					    "instructions"),
				"results"),
		1);
	EXPECT_STREQ("changed", text_at(change, "verdict"));
	EXPECT_ABOUT(50, number_at(change, "percent"));
}

PMU_TEST(a_file_that_cannot_be_written_wastes_no_run)
{
	const char *source = temporary_file("nop", 3);
	long long claims = sysfs_number("stats/claims");

	EXPECT_REFUSAL(tool("run", source, "-o", scratch_path("absent/file")),
		       2, "cannot write");
	EXPECT_REFUSAL(tool("run", source, "-o", source), 2, "is an input");
	EXPECT_EQ(claims, sysfs_number("stats/claims"));
}

PMU_TEST(the_doctor_sees_perf_and_works_without_the_module)
{
	long long claims = sysfs_number("stats/claims");
	int perf = perf_open();
	struct process doctor = tool("doctor");

	EXPECT_EQ(0, doctor.status);
	EXPECT_TRUE(says(doctor.out, "ok module loaded"));
	EXPECT_TRUE(says(doctor.out, "has a perf event"));
	EXPECT_EQ(claims, sysfs_number("stats/claims"));
	EXPECT_STREQ(self->watchdog, file_text(WATCHDOG));
	close(perf);

	NEEDS(!module_unload(), "the module is in use");
	doctor = tool("doctor");
	EXPECT_EQ(1, doctor.status);
	EXPECT_TRUE(says(doctor.out,
			 "stop module not loaded > sudo modprobe rawpmu"));
}

TEST_HARNESS_MAIN
