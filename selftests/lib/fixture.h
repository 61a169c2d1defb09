/* SPDX-License-Identifier: MIT */
/*
 * The fixture of every test that needs the module. Whatever a test does, it
 * must leave the PMU free and the kernel's log free of warnings.
 */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include <fcntl.h>

#include "kselftest_harness.h"
#include "machine.h"

#define PMU_TEST(name) TEST_F_TIMEOUT(pmu, name, 300)

#define NEEDS(condition, why)              \
	do {                               \
		if (!(condition))          \
			SKIP(return, why); \
	} while (0)
#define NEEDS_TEST_MACHINE(why) \
	NEEDS(in_test_machine(), "only in the test machine: " why)
#define NEEDS_FREEZING(bare)                              \
	NEEDS(!is_amd() && (bare)->info.pmu_version >= 4, \
	      "this PMU has no bit that freezes it")

#define EXPECT_CONTAINS(text, part)                            \
	({                                                     \
		EXPECT_NE(NULL, strstr(text, part))            \
		TH_LOG("\"%s\" is not in \"%s\"", part, text); \
	})

#define EXPECT_ABOUT(expected, seen) EXPECT_TRUE(is_about(expected, seen))

/*
 * Expects a process to fail with this status, and these texts in its message.
 */
#define EXPECT_REFUSAL(process, status, ...) \
	EXPECT_TRUE(process_refused(process, status, WORDS(__VA_ARGS__)))

/* Shared by all forks. A test that expects an alarm reads it from here. */
static int kernel_log = -1;

static __attribute__((constructor)) void open_kernel_log(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (!geteuid())
		kernel_log = kernel_log_open();
}

FIXTURE(pmu)
{
	char watchdog[8];
};

FIXTURE_SETUP(pmu)
{
	if (geteuid())
		SKIP(return, "needs root");
	if (!module_is_loaded())
		SKIP(return, "the module is not loaded");
	snprintf(self->watchdog, sizeof(self->watchdog), "%.4s",
		 file_text(WATCHDOG));
}

FIXTURE_TEARDOWN_PARENT(pmu)
{
	if (!module_is_loaded())
		must(!module_load(""));
	must_become(!strcmp(sysfs_text("state"), "free"));
	file_try_write(WATCHDOG, self->watchdog);
	EXPECT_TRUE(kernel_log_is_clean(kernel_log));
}

#endif
