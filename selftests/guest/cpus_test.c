// SPDX-License-Identifier: MIT
/* What differs between CPUs: core types, vendors, and what a hypervisor lacks. */
#include "bare.h"
#include "fixture.h"
#include "vm/model_control.h"
#include "vm/shape_facts.h"

#define COPIES 100UL
#define MSR_CAPABILITIES 0x345
#define MSR_RELOAD_CAUSES(i) (MSR_COUNTER(i) + 2)

static struct rawpmu_info info_of(int fd, int cpu)
{
	struct rawpmu_info info = { .cpu = cpu };

	must(!call(fd, INFO, &info));
	return info;
}

/* Returns the reason why the counter set is refused, or 0. */
static uint32_t reason_for(struct bare *bare)
{
	bare->run.routine_count = 0;
	bare_routine(bare, NO_CODE, CODE("nop"), 1);
	call(bare->fd, PREPARE, &bare->run);
	return bare->run.head.reason;
}

PMU_TEST(each_cpu_is_described_as_its_shape_has_it)
{
	NEEDS_TEST_MACHINE("only there is the answer known");
	for (int cpu = 0; cpu < 2; cpu++) {
		struct rawpmu_info info = info_of(device_open(), cpu);
		const struct shape *core = shape_of_cpu(cpu);

		EXPECT_EQ(core->family, info.family);
		EXPECT_EQ(core->family == 6 ? RAWPMU_VENDOR_INTEL :
					      RAWPMU_VENDOR_AMD,
			  info.vendor);
		EXPECT_EQ(core->version, info.pmu_version);
		EXPECT_EQ(BIT(core->general) - 1, info.general_mask);
		EXPECT_EQ(core->fixed_mask, info.fixed_mask);
		EXPECT_EQ(core->width, info.counter_width);
		EXPECT_EQ(core->core_type, info.core_type >> 24);
		EXPECT_EQ(shape_is_hybrid(),
			  !!(info.cpu_flags & RAWPMU_CPU_HYBRID));
		EXPECT_EQ(shape_is("virtual"),
			  !!(info.cpu_flags & RAWPMU_CPU_HYPERVISOR));
		EXPECT_EQ(!shape_is("zen2"),
			  !!(info.cpu_flags & RAWPMU_CPU_GATE));
		EXPECT_EQ(shape_has_prefetch_control(),
			  !!(info.cpu_flags & RAWPMU_CPU_PREFETCH_CONTROL));
	}
}

static bool all_counters_count(struct bare *bare, int cpu)
{
	struct rawpmu_info info = info_of(bare->fd, cpu);
	struct rawpmu_counter_set *set = &bare->run.set;
	bool right = true;

	bare_reset(bare);
	bare->run.cpu = cpu;
	*set = (struct rawpmu_counter_set){};
	for (int i = 0; i < 32; i++) {
		if (info.general_mask & BIT(i))
			add_general(set, i, INSTRUCTIONS);
		if (info.fixed_mask & BIT(i))
			add_fixed(set, i);
	}
	bare_routine(bare, NO_CODE, CODE("nop"), COPIES);
	bare_routine(bare, NO_CODE, CODE("nop"), 2 * COPIES);
	bare_prepare(bare);
	for (int slot = 0; slot < (int)set->count; slot++) {
		uint64_t count =
			bare_count(bare, 1, slot) - bare_count(bare, 0, slot);

		/* On silicon, the other fixed counters need not move for NOPs. */
		if (!set->counters[slot].kind || !set->counters[slot].index)
			right &= count_is(&info, INSTRUCTIONS, count, COPIES);
		else if (in_test_machine())
			right &= count > 0;
	}
	return right;
}

PMU_TEST(every_counter_of_each_core_type_counts)
{
	struct bare bare;

	bare_claim(&bare);
	EXPECT_TRUE(all_counters_count(&bare, other_cpu()));
	EXPECT_TRUE(all_counters_count(&bare, measured_cpu()));
}

PMU_TEST(counters_and_bits_that_this_core_lacks_are_refused)
{
	struct bare bare;

	bare_claim(&bare);
	add_general(&bare.run.set, __builtin_ctz(~bare.info.general_mask),
		    INSTRUCTIONS);
	EXPECT_EQ(RAWPMU_REASON_BAD_COUNTER, reason_for(&bare));
	bare_reset(&bare);
	add_fixed(&bare.run.set, __builtin_ctz(~bare.info.fixed_mask));
	EXPECT_EQ(RAWPMU_REASON_BAD_COUNTER, reason_for(&bare));
	/* On AMD, that bit would count guests only. */
	bare_reset(&bare);
	add_general(&bare.run.set, 0, INSTRUCTIONS | BIT(40));
	EXPECT_EQ(bare.info.cpu_flags & RAWPMU_CPU_UMASK2 ?
			  0 :
			  RAWPMU_REASON_BAD_CONFIG,
		  reason_for(&bare));
}

static void add_merge(struct bare *bare, int index)
{
	struct rawpmu_counter_set *set = &bare->run.set;

	set->counters[add_general(set, index, 0)].config =
		RAWPMU_SELECT_AMD_MERGE;
}

PMU_TEST(a_merged_pair_counts_across_a_wrap_and_is_restored)
{
	const uint64_t flops = 0x0103;
	struct bare bare;
	uint64_t wrapped;

	NEEDS(in_test_machine() && is_amd(),
	      "only in the test machine, as zen2 or zen4");
	bare_claim(&bare);
	add_merge(&bare, 1);
	EXPECT_EQ(RAWPMU_REASON_BAD_CONFIG, reason_for(&bare));
	add_general(&bare.run.set, 0, flops);
	add_merge(&bare, 2);
	EXPECT_EQ(RAWPMU_REASON_BAD_CONFIG, reason_for(&bare));

	bare_reset(&bare);
	add_general(&bare.run.set, 0, flops);
	add_merge(&bare, 1);
	bare_routine(&bare, NO_CODE, CODE("nop"), COPIES);
	bare_routine(&bare, NO_CODE, CODE("nop"), 1000 * COPIES);
	bare_prepare(&bare);
	preset_counter(&bare, MSR_COUNTER(0),
		       500 * COPIES * model_unmodelled_rate(flops, 0));
	msr_write(MSR_COUNTER(1), 7);
	ASSERT_EQ(0, bare_sample(&bare, 1, 1));
	wrapped = bare_slot(&bare, 0)->counts[1];
	EXPECT_EQ(999 * COPIES * model_unmodelled_rate(flops, 0),
		  wrapped - bare_count(&bare, 0, 1));
	EXPECT_EQ(7, msr_read(MSR_COUNTER(1)));
}

PMU_TEST(automatic_reload_is_off_while_a_counter_is_in_use)
{
	const uint32_t cpu = measured_cpu();
	struct bare bare;

	NEEDS(shape_is("lunarlake"), "only in the test machine, as lunarlake");
	bare_claim(&bare);
	msr_write(MSR_RELOAD_CAUSES(2), BIT(3));
	add_general(&bare.run.set, 2, INSTRUCTIONS);
	ASSERT_EQ(0, counters_start(bare.fd, &bare.run.set, &cpu, 1));
	EXPECT_EQ(0, msr_read(MSR_RELOAD_CAUSES(2)));
	bare_close(&bare);
	EXPECT_EQ(BIT(3), msr_read(MSR_RELOAD_CAUSES(2)));
	msr_write(MSR_RELOAD_CAUSES(2), 0);
}

PMU_TEST(prefetchers_are_off_only_while_the_cpu_is_taken)
{
	const uint32_t cpu = measured_cpu(), bits = is_amd() ? 0x2f : 0x5;
	struct bare bare;
	uint64_t before;

	bare_claim(&bare);
	bare.run.set.prefetchers_off = bits;
	if (!(bare.info.cpu_flags & RAWPMU_CPU_PREFETCH_CONTROL)) {
		EXPECT_EQ(RAWPMU_REASON_NO_PREFETCH_CONTROL, reason_for(&bare));
		return;
	}
	before = msr_read(MSR_PREFETCH_CONTROL);
	ASSERT_EQ(0, counters_start(bare.fd, &bare.run.set, &cpu, 1));
	EXPECT_EQ(before | bits, msr_read(MSR_PREFETCH_CONTROL));
	bare_close(&bare);
	EXPECT_EQ(before, msr_read(MSR_PREFETCH_CONTROL));
}

/* Loads the module afresh on a measured CPU that has no such register. */
static void claim_without(struct bare *bare, uint32_t msr)
{
	file_write(WATCHDOG, "0");
	must(!module_is_loaded() || !module_unload());
	msr_write(MODEL_MSR_LACK, msr);
	must(!module_load(""));
	bare_claim(bare);
}

/* Undoes claim_without(). The fixture then loads the module again. */
static void restore_registers(struct bare *bare)
{
	bare_close(bare);
	msr_write(MODEL_MSR_LACK, 0);
	must(!module_unload());
}

PMU_TEST(a_counter_that_is_announced_but_absent_leaves_a_gap)
{
	struct bare bare;

	NEEDS_TEST_MACHINE("it takes a register away");
	claim_without(&bare, MSR_SELECT(1));
	EXPECT_EQ(BIT(shape_of_cpu(1)->general) - 1 - BIT(1),
		  bare.info.general_mask);
	EXPECT_TRUE(all_counters_count(&bare, measured_cpu()));
	restore_registers(&bare);
}

PMU_TEST(a_hypervisor_may_lack_any_register_and_nothing_is_miscounted)
{
	const uint32_t optional[] = { MSR_FIXED_COUNTER(2),
				      MSR_PREFETCH_CONTROL,
				      RAWPMU_MSR_OFFCORE_0, MSR_CAPABILITIES };
	struct rawpmu_registers registers = { .cpu = measured_cpu() };
	struct rawpmu_info info = { .cpu = measured_cpu() };
	struct bare bare = {};

	NEEDS(shape_is("virtual"), "only in the test machine, as virtual");
	for (size_t i = 0; i < LENGTH(optional); i++) {
		claim_without(&bare, optional[i]);
		EXPECT_TRUE(all_counters_count(&bare, measured_cpu()));
		EXPECT_EQ(0, call(bare.fd, REGISTERS, &registers));
		restore_registers(&bare);
	}

	msr_write(MODEL_MSR_LACK, MSR_GLOBAL_CONTROL);
	ASSERT_EQ(0, module_load(""));
	bare.fd = device_open();
	EXPECT_EQ(ENODEV, call(bare.fd, INFO, &info));
	restore_registers(&bare);
}

PMU_TEST(a_write_that_is_dropped_is_an_error_and_not_a_count_of_zero)
{
	const uint32_t controls[] = { MSR_INSTRUCTIONS_CONTROL,
				      MSR_GLOBAL_CONTROL };
	struct bare bare;

	NEEDS_TEST_MACHINE("it makes a register deaf");
	bare_claim(&bare);
	bare_routine(&bare, NO_CODE, CODE("nop"), 1);
	bare_prepare(&bare);
	for (size_t i = 0; i < LENGTH(controls) - !has_gate(); i++) {
		uint64_t before = msr_read(controls[i]);

		msr_write(controls[i], 0);
		msr_write(MODEL_MSR_IGNORE, controls[i]);
		EXPECT_EQ(EIO, bare_sample(&bare, 0, 1));
		EXPECT_EQ(controls[i], bare.sampling.head.detail);
		msr_write(MODEL_MSR_IGNORE, 0);
		msr_write(controls[i], before);
	}
}

TEST_HARNESS_MAIN
