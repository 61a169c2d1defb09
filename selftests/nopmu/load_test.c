// SPDX-License-Identifier: MIT
#include "kselftest_harness.h"
#include "machine.h"

TEST(with_no_pmu_loading_fails_with_one_clear_line)
{
	int lines, remedies;

	if (!shape_is("nopmu"))
		SKIP(return, "needs the test machine's shape with no PMU");
	/*
	 * The kernel logs taint lines for the first unsigned module; skip them.
	 */
	module_load("");
	lines = kernel_log_open();
	remedies = kernel_log_open();
	EXPECT_EQ(ENODEV, module_load(""));
	EXPECT_EQ(1, kernel_log_count(lines, ""));
	EXPECT_EQ(1, kernel_log_count(remedies, "rawpmu: no PMU: "));
	EXPECT_FALSE(module_is_loaded());
	EXPECT_NE(0, access("/dev/rawpmu", F_OK));
}

TEST_HARNESS_MAIN
