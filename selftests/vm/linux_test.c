// SPDX-License-Identifier: GPL-2.0-only
/* Why the PMU model can be trusted: Linux's own driver and perf agree with it. */
#include <cpuid.h>
#include <linux/perf_event.h>
#include <sys/klog.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "shape_facts.h"
#include "tool.h"

#define MSR_SPEC_CTRL 0x48
#define SPEC_CTRL_SSBD BIT(2)
#define MSR_S_CET 0x6a2
#define CET_ENDBR_ENABLE BIT(2)
#define SYSLOG_READ_ALL 3
#define TURNS 20000000

/* The boot messages. A test runs in a process of its own, so nothing is freed. */
static const char *kernel_log(void)
{
	static char text[1 << 20];

	klogctl(SYSLOG_READ_ALL, text, sizeof(text) - 1);
	return text;
}

TEST(cpu_is_the_shape)
{
	unsigned int eax, ebx, ecx, edx, brand[13] = {};

	__cpuid(1, eax, ebx, ecx, edx);
	EXPECT_EQ(6, eax >> 8 & 0xf);
	EXPECT_EQ(shape->model, (eax >> 4 & 0xf) | (eax >> 12 & 0xf0));
	EXPECT_EQ(shape_is("virtual"), ecx >> 31);
	EXPECT_EQ(!shape_is("core2"), !!(ecx & bit_OSXSAVE));

	__cpuid(0xa, eax, ebx, ecx, edx);
	EXPECT_EQ(shape->version | shape->general << 8 | shape->width << 16,
		  eax & 0xffffff);
	EXPECT_EQ(shape->fixed, edx & 0x1f);

	for (unsigned int i = 0, *part = brand; i < 3; i++, part += 4)
		__cpuid(0x80000002 + i, part[0], part[1], part[2], part[3]);
	EXPECT_NE(NULL, strstr((char *)brand, "emulated"));
	EXPECT_EQ(MODEL_MAGIC, msr_read(MODEL_MSR_MAGIC));
	EXPECT_FALSE(msr_exists(MODEL_MSR_ABSENT));
}

TEST(linux_binds_its_driver)
{
	const char *log = kernel_log();

	if (!shape->version) {
		EXPECT_NE(0, access(PERF_DRIVER, F_OK));
		EXPECT_FALSE(msr_exists(MSR_SELECT(0)));
		EXPECT_FALSE(msr_exists(MSR_GLOBAL_CONTROL));
		return;
	}
	EXPECT_EQ(0, access(PERF_DRIVER, F_OK));
	EXPECT_NE(NULL, strstr(log, shape->driver));
	EXPECT_EQ(!shape_is("core2"), !!strstr(log, "full-width counters"));
	EXPECT_NE(NULL, strstr(log, "NMI watchdog: Enabled"));
}

TEST(linux_enables_ibt)
{
	if (!shape_is("tigerlake")) {
		EXPECT_FALSE(msr_exists(MSR_S_CET));
		return;
	}
	if (!strstr(kernel_log(), "CET detected"))
		SKIP(return, "this kernel does not use IBT");
	/* Linux leaves it on only if its own test of a missing ENDBR faulted. */
	EXPECT_EQ(CET_ENDBR_ENABLE, msr_read(MSR_S_CET));
}

TEST(linux_disables_store_bypass_on_request)
{
	bool has_control = shape->version && !shape_is("core2") &&
			   !shape_is("ivybridge");

	ASSERT_EQ(has_control,
		  !prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS,
			 PR_SPEC_DISABLE, 0, 0));
	if (has_control)
		EXPECT_EQ(SPEC_CTRL_SSBD, msr_read(MSR_SPEC_CTRL));
}

TEST(perf_stat_counts_a_known_loop)
{
	/* The rest of the process, mostly the dynamic linker, stays below 1% of the loop. */
	const unsigned long expected[] = { 4 * TURNS, TURNS, TURNS, TURNS };
	static const char *const events[] = { "instructions:u", "branches:u",
					      "r81d0:u", "r82d0:u" };
	size_t at_once = shape->general > 2 ? 4 : 2;
	struct process perf;
	char *line;

	if (!shape->version)
		SKIP(return, "no PMU");
	perf = process_run(WORDS(
		"perf", "stat", "-x,", "-e",
		at_once > 2 ? "instructions:u,branches:u,r81d0:u,r82d0:u" :
			      "instructions:u,branches:u",
		program_invocation_name, "--loop", VALUE_OF(TURNS)));
	ASSERT_EQ(0, perf.status);
	line = strdup(perf.err);
	for (size_t i = 0; i < at_once; i++) {
		unsigned long count = strtoul(strsep(&line, ","), NULL, 10);

		strsep(&line, ",");
		EXPECT_STREQ(events[i], strsep(&line, ","));
		EXPECT_GE(count, expected[i]);
		EXPECT_LE(count, expected[i] + expected[i] / 100);
		strsep(&line, "\n");
	}
}

TEST(overflow_interrupts_reach_perf)
{
	const unsigned int period = 1000000, periods = 10;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = period,
		.exclude_kernel = 1,
	};
	struct perf_event_mmap_page *ring;
	int fd;

	if (!shape->version)
		SKIP(return, "no PMU");
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	ASSERT_GE(fd, 0);
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		    fd, 0);
	ASSERT_NE(MAP_FAILED, ring);
	known_loop(period * periods + period / 2);
	/* With no sample_type, a sample is a bare header. */
	EXPECT_EQ(periods * sizeof(struct perf_event_header),
		  __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE));
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "--loop")) {
		known_loop(strtoul(argv[2], NULL, 10));
		return 0;
	}
	find_shape();
	return test_harness_run(argc, argv);
}
