// SPDX-License-Identifier: MIT
/* The claim keeps others out, and the PMU is given back as it was found. */
#include <signal.h>

#include "bare.h"
#include "fixture.h"
#include "vm/model_control.h"

#define MSR_TSX_FORCE_ABORT 0x10f
#define OFFCORE_EVENT 0x01b7
#define MSR_DEBUGCTL 0x1d9

struct registers {
	uint64_t values[40];
	bool advisory;
};

/*
 * Under an advisory claim, leaves out the registers that perf writes for the
 * module's placeholder event.
 */
static struct registers all_registers(bool advisory)
{
	const uint32_t step = MSR_SELECT(1) - MSR_SELECT(0);
	const struct {
		uint32_t first, count, step;
	} ranges[] = {
		{ MSR_COUNTER(0), 10, step },
		{ MSR_SELECT(0), 10, step },
		{ MSR_FIXED_COUNTER(advisory), 7, step },
		{ MSR_FIXED_CONTROL, 1 },
		{ MSR_GLOBAL_STATUS, 2 - advisory, 1 },
		{ RAWPMU_MSR_OFFCORE_0, 2, 1 },
		{ RAWPMU_MSR_FRONTEND, 1 },
		{ MSR_TSX_FORCE_ABORT, 1 },
		{ MSR_DEBUGCTL, 1 },
	};
	struct registers registers = { .advisory = advisory };
	uint64_t *value = registers.values;

	for (size_t i = 0; i < LENGTH(ranges); i++)
		for (uint32_t n = 0; n < ranges[i].count; n++)
			msr_try_read(ranges[i].first + n * ranges[i].step,
				     value++);
	return registers;
}

static bool registers_equal(const struct registers *before)
{
	struct registers now = all_registers(before->advisory);

	return !memcmp(before->values, now.values, sizeof(now.values));
}

/*
 * Leaves the PMU idle, but with nonzero registers and counters about to wrap.
 */
static struct registers leave_traces(void)
{
	bool advisory = is_advisory();

	file_try_write(WATCHDOG, "0");
	msr_write(MSR_SELECT(1), BRANCHES | RAWPMU_SELECT_USER);
	msr_write(MSR_COUNTER(0), (1ULL << 48) - 9);
	msr_write(MSR_COUNTER(1), 12345);
	msr_write(MSR_INSTRUCTIONS_COUNTER, 54321);
	return all_registers(advisory);
}

static void use_every_register(struct bare *bare)
{
	struct rawpmu_counter_set *set = &bare->run.set;

	for (int i = 1; bare->info.fixed_mask >> i; i++)
		if (bare->info.fixed_mask >> i & 1)
			add_fixed(set, i);
	for (int i = 0; i < spare_counters(bare); i++)
		add_general(set, i, INSTRUCTIONS);
	if (in_test_machine() && !shape_is("core2") && !is_amd()) {
		struct rawpmu_counter *last = &set->counters[set->count - 1];

		last->config = OFFCORE_EVENT | RAWPMU_SELECT_KERNEL;
		last->extra_msr = RAWPMU_MSR_OFFCORE_0;
		last->extra_value = 0x10001;
	}
}

PMU_TEST(a_claim_locks_out_perf_and_a_second_claim)
{
	struct rawpmu_claim second = {};
	bool advisory = is_advisory();
	int rival = device_open();
	struct bare bare;

	EXPECT_TRUE(perf_counts_correctly());
	bare_claim(&bare);
	EXPECT_STREQ(advisory ? "advisory" : "exclusive", sysfs_text("state"));
	EXPECT_TRUE(perf_is_kept_out(advisory));
	EXPECT_EQ(EBUSY, call(rival, CLAIM, &second));
	EXPECT_EQ(RAWPMU_REASON_OWNED, second.head.reason);
	EXPECT_EQ(getpid(), second.head.detail);
	EXPECT_EQ(EBADFD, call(rival, PREPARE, &bare.run));
	EXPECT_EQ(0, try_claim(bare.fd, 0));

	close(rival);
	EXPECT_TRUE(perf_is_kept_out(advisory));
	bare_close(&bare);
	EXPECT_TRUE(perf_counts_correctly());
}

PMU_TEST(a_claim_is_refused_while_perf_counts)
{
	int fd = device_open(), event;

	NEEDS(!is_advisory(),
	      "this kernel does not tell whether perf has events");
	file_try_write(WATCHDOG, "0");
	event = perf_open();
	ASSERT_GE(event, 0);
	EXPECT_EQ(RAWPMU_REASON_PERF_BUSY, try_claim(fd, 0));
	EXPECT_STREQ("free", sysfs_text("state"));
	/* The failed claim must not have freed what perf reserved. */
	EXPECT_EQ(RAWPMU_REASON_PERF_BUSY, try_claim(fd, 0));
	EXPECT_TRUE(perf_counts_correctly());
	close(event);
	EXPECT_EQ(0, try_claim(fd, 0));
}

PMU_TEST(and_while_the_watchdog_runs)
{
	int fd = device_open();

	NEEDS(!file_try_write(WATCHDOG, "1"),
	      "this machine has no NMI watchdog");
	EXPECT_EQ(RAWPMU_REASON_PERF_BUSY, try_claim(fd, 0));
	EXPECT_STREQ("free", sysfs_text("state"));
	EXPECT_TRUE(perf_counts_correctly());
	file_write(WATCHDOG, "0");
	EXPECT_EQ(0, try_claim(fd, 0));
}

/* perf tries its waiting event again at each tick, so any batch may be void. */
PMU_TEST(where_perf_can_open_events_a_sample_is_exact_or_void)
{
	const uint32_t samples = 16, enough = 100;
	uint32_t kept = 0, tampered = 0;
	struct bare bare;
	uint64_t exact;

	NEEDS(is_advisory(), "this kernel keeps perf from opening events");
	pin_to(measured_cpu());
	bare_claim(&bare);
	ASSERT_TRUE(bare_counts_exactly(&bare));
	exact = bare_count(&bare, 0, 0);
	ASSERT_GE(perf_open(), 0);
	for (int calls = 0; kept < enough || tampered < enough; calls++) {
		ASSERT_LT(calls, 100000)
		TH_LOG("%u kept, %u tampered with", kept, tampered);
		ASSERT_EQ(0, bare_sample(&bare, 0, samples));
		for (uint32_t i = 0; i < samples; i++) {
			const struct rawpmu_sample *sample =
				bare_slot(&bare, i);

			tampered += !!(sample->flags & RAWPMU_SAMPLE_TAMPERED);
			if (sample->flags & RAWPMU_SAMPLE_VOID)
				continue;
			ASSERT_EQ(exact, sample->counts[0]);
			kept++;
		}
	}
}

PMU_TEST(and_its_writes_void_a_total)
{
	const uint32_t cpu = measured_cpu();
	struct rawpmu_snapshot seen;
	struct bare bare;
	long long writes;
	int event;

	NEEDS(is_advisory(), "this kernel keeps perf from opening events");
	pin_to(measured_cpu());
	bare_claim(&bare);
	event = perf_open();
	ASSERT_GE(event, 0);
	ASSERT_EQ(0, counters_start(bare.fd, &bare.run.set, &cpu, 1));
	writes = sysfs_number("stats/foreign_writes");
	must_become(sysfs_number("stats/foreign_writes") > writes);
	ASSERT_EQ(0, counters_read(bare.fd, RAWPMU_IOC_STOP, &cpu, 1, &seen));
	EXPECT_EQ(RAWPMU_SAMPLE_TAMPERED, seen.flags);
	close(event);
	EXPECT_TRUE(bare_counts_freely(&bare));
}

PMU_TEST(hold_covers_a_cpu_that_was_offline)
{
	bool advisory = is_advisory();
	struct bare bare;

	NEEDS_TEST_MACHINE("it takes a CPU offline");
	file_write(WATCHDOG, "0");
	ASSERT_EQ(0, module_unload());
	ASSERT_EQ(0, module_load("hold=1"));
	EXPECT_TRUE(perf_is_kept_out(advisory));
	pin_to(other_cpu());
	file_write(CPU_1_ONLINE, "0");
	file_write(CPU_1_ONLINE, "1");
	bare_claim(&bare);
	EXPECT_TRUE(perf_is_kept_out(advisory));
	EXPECT_TRUE(bare_counts_exactly(&bare));
	bare_close(&bare);
	ASSERT_EQ(0, module_unload());
	EXPECT_TRUE(perf_counts_correctly());
}

PMU_TEST(a_release_restores_every_register)
{
	const struct registers before = leave_traces();
	const uint32_t cpu = measured_cpu();
	struct bare bare;

	bare_claim(&bare);
	use_every_register(&bare);
	bare_routine(&bare, NO_CODE, CODE("nop"), 100);
	bare_routine(&bare, NO_CODE, CODE("ud2"), 1);
	bare_prepare(&bare);
	EXPECT_EQ(0, bare_sample(&bare, 0, 10));
	EXPECT_EQ(ECANCELED, bare_sample(&bare, 1, 10));
	ASSERT_EQ(0, counters_start(bare.fd, &bare.run.set, &cpu, 1));
	EXPECT_FALSE(registers_equal(&before));
	if (bare.info.cpu_flags & RAWPMU_CPU_TSX_FORCE_ABORT)
		EXPECT_EQ(1, msr_read(MSR_TSX_FORCE_ABORT));

	bare_close(&bare);
	EXPECT_TRUE(registers_equal(&before));
	EXPECT_TRUE(perf_counts_correctly());
}

PMU_TEST(so_does_sigkill_in_the_middle_of_a_run)
{
	const struct registers before = leave_traces();
	pid_t owner = fork();

	if (!owner) {
		struct bare bare;

		bare_claim(&bare);
		use_every_register(&bare);
		bare_routine(&bare, NO_CODE, CODE("nop"), 10000);
		bare_prepare(&bare);
		bare.sampling.warmup = RAWPMU_MAX_SAMPLES;
		_exit(bare_sample(&bare, 0, 1));
	}
	must_become(msr_read(MSR_SELECT(1)) & RAWPMU_SELECT_ENABLE);
	kill(owner, SIGKILL);
	ASSERT_EQ(owner, waitpid(owner, NULL, 0));
	EXPECT_STREQ("free", sysfs_text("state"));
	EXPECT_TRUE(registers_equal(&before));
	EXPECT_TRUE(perf_counts_correctly());
}

PMU_TEST(a_rejected_extra_msr_is_an_error_and_leaves_no_trace)
{
	struct rawpmu_counter *offcore;
	struct registers before;
	struct bare bare;

	NEEDS_TEST_MACHINE("which bits are reserved depends on the CPU");
	NEEDS(!is_amd(), "AMD's events have no extra registers");
	before = leave_traces();
	bare_claim(&bare);
	offcore = &bare.run.set.counters[add_general(&bare.run.set, 0,
						     OFFCORE_EVENT)];
	offcore->extra_msr = RAWPMU_MSR_OFFCORE_0;
	offcore->extra_value = 1ULL << 63;
	bare_routine(&bare, NO_CODE, CODE("nop"), 1);
	bare_prepare(&bare);
	EXPECT_EQ(EIO, bare_sample(&bare, 0, 1));
	EXPECT_EQ(RAWPMU_MSR_OFFCORE_0, bare.sampling.head.detail);
	bare_close(&bare);
	EXPECT_TRUE(registers_equal(&before));
}

PMU_TEST(overflow_interrupts_stay_off_whatever_the_caller_asks)
{
	const uint32_t cpu = measured_cpu();
	struct rawpmu_counter_set asked;
	const uint64_t programmed = is_amd() ? 0x4200c0 : RAWPMU_FIXED_KERNEL;
	uint64_t interrupt_writes = 0;
	struct bare bare;

	bare_claim(&bare);
	/* perf leaves the bit in its idle controls, and those would be restored. */
	for (int i = 0; bare.info.general_mask >> i; i++)
		msr_write(MSR_SELECT(i), 0);
	msr_write(MSR_INSTRUCTIONS_CONTROL, 0);
	if (in_test_machine())
		interrupt_writes = msr_read(MODEL_MSR_INTERRUPT_WRITES);

	bare.run.set.counters[0].config |= is_amd() ? RAWPMU_SELECT_INTERRUPT :
						      RAWPMU_FIXED_INTERRUPT;
	add_general(&bare.run.set, 0,
		    INSTRUCTIONS | RAWPMU_SELECT_INTERRUPT | RAWPMU_SELECT_PIN);
	asked = bare.run.set;
	bare_routine(&bare, NO_CODE, CODE("nop"), 100);
	bare_prepare(&bare);
	EXPECT_EQ(0, bare_sample(&bare, 0, 10));
	EXPECT_EQ(programmed, bare.run.set.counters[0].config);
	EXPECT_EQ(0x4200c0, bare.run.set.counters[1].config);

	ASSERT_EQ(0, counters_start(bare.fd, &asked, &cpu, 1));
	EXPECT_EQ(programmed, msr_read(MSR_INSTRUCTIONS_CONTROL));
	EXPECT_EQ(0x4200c0, msr_read(MSR_SELECT(0)));
	bare_close(&bare);
	if (in_test_machine())
		EXPECT_EQ(interrupt_writes,
			  msr_read(MODEL_MSR_INTERRUPT_WRITES));
}

PMU_TEST(a_running_counter_is_taken_only_by_force_and_then_returned)
{
	const uint64_t running = BRANCHES | RAWPMU_SELECT_USER |
				 RAWPMU_SELECT_ENABLE;
	struct bare bare;

	bare_claim(&bare);
	msr_write(MSR_SELECT(1), running);
	bare_routine(&bare, NO_CODE, CODE("nop"), 1);
	bare_prepare(&bare);
	EXPECT_EQ(EBUSY, bare_sample(&bare, 0, 1));
	EXPECT_EQ(RAWPMU_REASON_COUNTER_BUSY, bare.sampling.head.reason);
	EXPECT_EQ(MSR_SELECT(1), bare.sampling.head.detail);

	bare_close(&bare);
	bare.fd = device_open();
	EXPECT_EQ(0, try_claim(bare.fd, RAWPMU_CLAIM_FORCE));
	EXPECT_TRUE(bare_counts_exactly(&bare));
	EXPECT_EQ(running, msr_read(MSR_SELECT(1)));
	msr_write(MSR_SELECT(1), 0);
}

PMU_TEST(counters_left_frozen_are_refused_until_thawed)
{
	struct bare bare;

	bare_claim(&bare);
	NEEDS_FREEZING(&bare);
	bare_routine(&bare, NO_CODE, CODE("nop"), 1);
	bare_prepare(&bare);
	msr_write(MSR_STATUS_SET, STATUS_COUNTERS_FROZEN);
	EXPECT_EQ(EBUSY, bare_sample(&bare, 0, 1));
	EXPECT_EQ(RAWPMU_REASON_FROZEN, bare.sampling.head.reason);
	EXPECT_EQ(MSR_STATUS_RESET, bare.sampling.head.detail);

	msr_write(MSR_STATUS_RESET, STATUS_COUNTERS_FROZEN);
	EXPECT_TRUE(bare_counts_exactly(&bare));
}

TEST_HARNESS_MAIN
