// SPDX-License-Identifier: MIT
/* Unrecorded samples: by count, and by time inside each batch. */
#include <stddef.h>
#include <string.h>
#include <x86intrin.h>

#include "bare.h"
#include "fixture.h"

/* Returns the dword at R14, by way of a page fault at that address in `routine`. */
static uint64_t read_tally(struct bare *bare, int routine)
{
	must(bare_sample(bare, routine, 1) == ECANCELED);
	return bare->sampling.fault.address;
}

static void prepare_tally(struct bare *bare, struct code body)
{
	bare_routine(bare, NO_CODE, body, 1);
	bare_routine(bare, NO_CODE, CODE("mov eax, [r14]; mov al, [rax]"), 1);
	bare_prepare(bare);
}

PMU_TEST(warm_up_runs_first_and_is_not_recorded)
{
	struct bare bare;

	bare_claim(&bare);
	bare_routine(
		&bare, NO_CODE,
		CODE("inc dword ptr [r14]; cmp dword ptr [r14], 107; jbe 3f; ud2; 3:"),
		1);
	bare_prepare(&bare);
	bare.sampling.warmup = 100;
	EXPECT_EQ(ECANCELED, bare_sample(&bare, 0, 10));
	EXPECT_EQ(0, bare.sampling.warmup);
	EXPECT_EQ(7, bare.sampling.first);
	EXPECT_EQ(3, bare.sampling.count);
}

/* Whether a millisecond passes before the first sample, whenever the routine changes. */
static bool is_warmed(struct bare *bare)
{
	uint64_t before;

	bare->sampling.warm_us = RAWPMU_MAX_WARM_US;
	for (int try = 0; try < 10; try++) {
		before = __rdtsc();
		must(!bare_sample(bare, try % 2, 1));
		if (bare_slot(bare, 0)->tsc - before < bare->info.tsc_khz)
			return false;
	}
	return true;
}

PMU_TEST(code_is_warmed_by_time_after_another_routine)
{
	struct bare bare;

	bare_claim(&bare);
	pin_to(measured_cpu());
	bare_routine(&bare, NO_CODE, NO_CODE, 0);
	bare_routine(&bare, NO_CODE, NO_CODE, 0);
	bare_prepare(&bare);
	EXPECT_TRUE(is_warmed(&bare));
}

PMU_TEST(a_probe_is_warmed_by_time_too)
{
	static const char name[] = "builtin-empty";
	const struct code probe = { name, name + strlen(name) };
	struct bare bare;

	bare_claim(&bare);
	pin_to(measured_cpu());
	bare.run.head.flags = RAWPMU_PREPARE_PROBES;
	bare_routine(&bare, NO_CODE, probe, 1);
	bare_routine(&bare, NO_CODE, probe, 1);
	bare_prepare(&bare);
	EXPECT_TRUE(is_warmed(&bare));
}

PMU_TEST(each_batch_begins_with_an_unrecorded_sample)
{
	const uint32_t samples = 5000;
	struct bare bare;
	uint32_t batches;

	bare_claim(&bare);
	bare.run.capacity = samples;
	prepare_tally(&bare, CODE("inc dword ptr [r14]"));
	bare.sampling.warm_us = 1;
	ASSERT_EQ(0, bare_sample(&bare, 0, samples));
	batches = bare_slot(&bare, samples - 1)->batch;
	EXPECT_GT(batches, 1);
	EXPECT_GE(read_tally(&bare, 1), samples + batches * 9 / 10);
}

PMU_TEST(every_sample_of_a_partnered_routine_follows_a_turn)
{
	struct bare bare;

	bare_claim(&bare);
	bare_routine(
		&bare, NO_CODE,
		CODE("inc dword ptr [r14]; dec byte ptr [rsi]; jz 3f; ud2; 3:"),
		1);
	bare_partner(&bare, 0, CODE("mov byte ptr [rsi], 1"), other_cpu());
	bare_routine(&bare, NO_CODE, CODE("mov eax, [r14]; mov al, [rax]"), 1);
	bare_prepare(&bare);
	bare.sampling.warm_us = RAWPMU_MAX_WARM_US;
	bare.sampling.warmup = 5;
	ASSERT_EQ(0, bare_sample(&bare, 0, 20));
	EXPECT_EQ(25, read_tally(&bare, 1));
}

PMU_TEST(a_bad_warm_up_time_or_reserved_field_is_refused)
{
	struct bare bare;

	bare_claim(&bare);
	EXPECT_TRUE(bare.info.features & RAWPMU_FEATURE_WARM);
	prepare_tally(&bare, NO_CODE);
	bare.sampling.warm_us = RAWPMU_MAX_WARM_US + 1;
	EXPECT_EQ(EINVAL, bare_sample(&bare, 0, 1));
	EXPECT_EQ(RAWPMU_REASON_LIMIT, bare.sampling.head.reason);
	EXPECT_EQ(offsetof(struct rawpmu_sampling, warm_us),
		  bare.sampling.head.detail);
	bare.sampling = (struct rawpmu_sampling){ .reserved = 1 };
	EXPECT_EQ(EINVAL, bare_sample(&bare, 0, 1));
	EXPECT_EQ(RAWPMU_REASON_INVALID, bare.sampling.head.reason);
}

TEST_HARNESS_MAIN
