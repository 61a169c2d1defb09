// SPDX-License-Identifier: MIT
/* Free-running counters. */
#include "bare.h"
#include "fixture.h"

#define ITERATIONS 2000000UL

/* User instructions and user branches, the second on general counter 1. */
static struct rawpmu_counter_set user_events(void)
{
	struct rawpmu_counter_set set = {};

	set.counters[add_instructions(&set)].config =
		is_amd() ? INSTRUCTIONS | RAWPMU_SELECT_USER :
			   RAWPMU_FIXED_USER;
	set.counters[add_general(&set, 1, 0)].config = BRANCHES |
						       RAWPMU_SELECT_USER;
	return set;
}

/*
 * The whole CPU is counted, so other tasks may add to the count. On real
 * hardware there is no upper bound.
 */
static bool saw_spins(const struct rawpmu_snapshot *snapshot, uint64_t spins)
{
	uint64_t branches = spins * ITERATIONS;
	uint64_t slack = in_test_machine() ? ITERATIONS / 10 : 1ULL << 31;

	return !snapshot->flags && snapshot->ticks &&
	       snapshot->counts[0] - 2 * branches < slack &&
	       snapshot->counts[1] - branches < slack;
}

PMU_TEST(each_cpu_counts_its_own_work_from_start_to_stop)
{
	const uint32_t cpus[] = { measured_cpu(), other_cpu() };
	const struct rawpmu_counter_set set = user_events();
	struct rawpmu_snapshot seen[2];
	struct bare bare;

	bare_claim(&bare);
	pin_to(measured_cpu());
	ASSERT_EQ(0, counters_start(bare.fd, &set, cpus, 2));
	spin(ITERATIONS);
	ASSERT_EQ(0,
		  counters_read(bare.fd, RAWPMU_IOC_SNAPSHOT, cpus, 2, seen));
	EXPECT_EQ(cpus[0], seen[0].cpu);
	EXPECT_EQ(cpus[1], seen[1].cpu);
	EXPECT_TRUE(saw_spins(&seen[0], 1));
	EXPECT_TRUE(saw_spins(&seen[1], 0));

	spin(ITERATIONS);
	ASSERT_EQ(0, counters_read(bare.fd, RAWPMU_IOC_STOP, cpus, 1, seen));
	EXPECT_TRUE(saw_spins(&seen[0], 2));
	EXPECT_EQ(EBADFD,
		  counters_read(bare.fd, RAWPMU_IOC_SNAPSHOT, cpus, 2, seen));

	pin_to(other_cpu());
	spin(3 * ITERATIONS);
	ASSERT_EQ(0, counters_start(bare.fd, &set, cpus, 1));
	ASSERT_EQ(0, counters_read(bare.fd, RAWPMU_IOC_STOP, cpus, 2, seen));
	EXPECT_TRUE(saw_spins(&seen[0], 0));
	EXPECT_TRUE(saw_spins(&seen[1], 3));
}

PMU_TEST(totals_survive_a_wrap)
{
	const struct rawpmu_counter_set set = user_events();
	const uint32_t cpu = measured_cpu();
	struct rawpmu_snapshot seen;
	struct bare bare;

	bare_claim(&bare);
	pin_to(measured_cpu());
	preset_counter(&bare, MSR_INSTRUCTIONS_COUNTER, 1000);
	preset_counter(&bare, MSR_COUNTER(1), 1000);
	ASSERT_EQ(0, counters_start(bare.fd, &set, &cpu, 1));
	spin(ITERATIONS);
	EXPECT_LT(msr_read(MSR_COUNTER(1)), 1ULL << 32);
	ASSERT_EQ(0, counters_read(bare.fd, RAWPMU_IOC_STOP, &cpu, 1, &seen));
	EXPECT_TRUE(saw_spins(&seen, 1));
}

PMU_TEST(a_counting_cpu_is_not_given_a_second_job)
{
	const uint32_t cpus[] = { other_cpu(), measured_cpu() };
	const struct rawpmu_counter_set set = user_events();
	struct rawpmu_snapshot seen;
	struct bare bare;
	uint64_t idle;

	bare_claim(&bare);
	idle = msr_read_on(other_cpu(), MSR_INSTRUCTIONS_CONTROL);
	ASSERT_TRUE(bare_counts_exactly(&bare));
	ASSERT_EQ(0, counters_start(bare.fd, &set, &cpus[1], 1));
	EXPECT_EQ(EBUSY, bare_sample(&bare, 0, 1));
	EXPECT_EQ(RAWPMU_REASON_COUNTING, bare.sampling.head.reason);

	/* Either all CPUs start or none does. */
	EXPECT_EQ(EBUSY, counters_start(bare.fd, &set, cpus, 2));
	EXPECT_EQ(EBADFD,
		  counters_read(bare.fd, RAWPMU_IOC_SNAPSHOT, cpus, 1, &seen));
	EXPECT_EQ(idle, msr_read_on(other_cpu(), MSR_INSTRUCTIONS_CONTROL));

	/* A bad pointer must not cost the counts. */
	EXPECT_EQ(EFAULT,
		  counters_read(bare.fd, RAWPMU_IOC_STOP, &cpus[1], 1, NULL));
	EXPECT_EQ(0,
		  counters_read(bare.fd, RAWPMU_IOC_STOP, &cpus[1], 1, &seen));
	EXPECT_TRUE(bare_counts_exactly(&bare));
}

TEST_HARNESS_MAIN
