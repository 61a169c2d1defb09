// SPDX-License-Identifier: MIT
/* Long runs harm nothing, show their progress, and can be cut short. */
#include <signal.h>

#include "fixture.h"
#include "tool.h"

static int terminal;

static void complain_to_terminal(void)
{
	must(dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY),
		  STDERR_FILENO) == STDERR_FILENO);
}

PMU_TEST(ten_million_samples)
{
	struct process run = tool("run", "--asm", "nop", "--unroll", "1", "-n",
				  "10000000", "-e", "instructions", "--json");
	json_t *report = process_json(run);
	json_t *event = event_named(report, "instructions");

	EXPECT_EQ(10000000, number_at(report, "samples"));
	EXPECT_ABOUT(1, number_at(event, "min"));
	EXPECT_ABOUT(1, number_at(event, "p99"));
	/* No progress bar, since this is no terminal. */
	EXPECT_EQ(NULL, strchr(run.err, '\r'));
}

PMU_TEST(a_terminal_gets_a_bar_and_ctrl_c_reports_what_there_is)
{
	char shown[4096] = "";
	struct process run;
	json_t *report;

	terminal = posix_openpt(O_RDWR | O_NOCTTY);
	ASSERT_EQ(0, unlockpt(terminal));
	run = tool_start_long_run(complain_to_terminal);
	ASSERT_GT(read(terminal, shown, sizeof(shown) - 1), 0);
	EXPECT_CONTAINS(shown, " of 5000000 samples");

	kill(-run.pid, SIGINT);
	process_wait(&run);
	report = process_json(run);
	EXPECT_TRUE(json_is_true(json_object_get(report, "interrupted")));
	EXPECT_GT(number_at(report, "samples"), 0);
	EXPECT_LT(number_at(report, "samples"), 5000000);
	EXPECT_ABOUT(1, number_at(event_named(report, "instructions"), "min"));
	EXPECT_STREQ(self->watchdog, file_text(WATCHDOG));
}

PMU_TEST(the_report_tells_of_a_raw_msr_writer)
{
	struct process run = tool_start_long_run(NULL);
	json_t *report;
	char msr[16];

	for (long long before = sysfs_number("stats/disturbed");
	     sysfs_number("stats/disturbed") == before;)
		msr_write(MSR_TOOLS_INSTRUCTIONS, 0);
	kill(run.pid, SIGINT);
	process_wait(&run);
	report = process_json(run);
	EXPECT_CONTAINS(run.err, "wrote to the PMU during the run");
	snprintf(msr, sizeof(msr), "%#x", MSR_TOOLS_INSTRUCTIONS);
	EXPECT_CONTAINS(run.err, msr);
	EXPECT_CONTAINS(run.err, "are void and left out");
	EXPECT_ABOUT(1, number_at(event_named(report, "instructions"), "max"));
}

TEST_HARNESS_MAIN
