// SPDX-License-Identifier: MIT
/* /sys/kernel/rawpmu */
#include "bare.h"
#include "fixture.h"

/* cpus_test.c checks what INFO says. */
PMU_TEST(the_pmu_is_described_as_that_of_the_first_cpu)
{
	struct rawpmu_info first = {};

	/* The CPU on which the module is loaded must not matter. */
	pin_to(measured_cpu());
	ASSERT_EQ(0, module_unload());
	ASSERT_EQ(0, module_load(""));
	ASSERT_EQ(0, call(device_open(), INFO, &first));
	EXPECT_EQ(first.pmu_version, sysfs_number("pmu_version"));
	EXPECT_EQ(__builtin_popcount(first.general_mask),
		  sysfs_number("general_counters"));
	EXPECT_EQ(__builtin_popcount(first.fixed_mask),
		  sysfs_number("fixed_counters"));
	EXPECT_EQ(first.counter_width, sysfs_number("counter_width"));
}

PMU_TEST(state_and_owner_follow_the_claim)
{
	struct bare bare;

	device_open();
	EXPECT_STREQ("free", sysfs_text("state"));
	EXPECT_STREQ("0", sysfs_text("owner_pid"));
	bare_claim(&bare);
	EXPECT_STREQ(perf_open() < 0 ? "exclusive" : "advisory",
		     sysfs_text("state"));
	EXPECT_EQ(getpid(), sysfs_number("owner_pid"));
	bare_close(&bare);
	EXPECT_STREQ("free", sysfs_text("state"));
	EXPECT_STREQ("0", sysfs_text("owner_pid"));
}

static void do_known_work(void)
{
	struct bare bare;

	for (int i = 0; i < 2; i++) {
		bare_claim(&bare);
		bare_close(&bare);
	}
	bare_claim(&bare);
	must(try_claim(device_open(), 0) == RAWPMU_REASON_OWNED);
	bare_routine(&bare, NO_CODE, CODE("nop"), 1);
	bare_routine(&bare, NO_CODE, CODE("ud2"), 1);
	bare_routine(&bare, NO_CODE, CODE("jmp ."), 1);
	bare_routine(&bare, sabotage(), NO_CODE, 0);
	bare_prepare(&bare);
	bare_prepare(&bare);

	bare.sampling.warmup = 5;
	must(!bare_sample(&bare, 0, 40));
	must(!bare_sample(&bare, 3, 1));
	for (int i = 0; i < 4; i++)
		must(bare_sample(&bare, 1, 9) == ECANCELED);
	bare.sampling.timeout_ms = RAWPMU_MIN_TIMEOUT_MS;
	for (int i = 0; i < 5; i++)
		must(bare_sample(&bare, 2, 9) == ETIMEDOUT);
	for (int i = 0; i < 5; i++)
		msr_write(MSR_COUNTER(0), 0);
}

PMU_TEST(statistics_add_up)
{
	struct {
		const char *name;
		long long growth, before;
	} stats[] = {
		{ "stats/claims", 3 },	       { "stats/runs", 2 },
		{ "stats/samples", 41 },       { "stats/faults", 4 },
		{ "stats/timeouts", 5 },       { "stats/disturbed", 1 },
		{ "stats/foreign_writes", 6 },
	};

	for (size_t i = 0; i < LENGTH(stats); i++)
		stats[i].before = sysfs_number(stats[i].name);
	do_known_work();
	for (size_t i = 0; i < LENGTH(stats); i++) {
		EXPECT_EQ(stats[i].growth,
			  sysfs_number(stats[i].name) - stats[i].before)
		TH_LOG("in %s", stats[i].name);
	}
}

TEST_HARNESS_MAIN
