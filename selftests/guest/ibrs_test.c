// SPDX-License-Identifier: MIT
/* IBRS, AutoIBRS and BHI_DIS_S are lifted for uploaded code, and always put back. */
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>

#include "bare.h"
#include "fixture.h"
#include "subjects.h"
#include "vm/model_control.h"

#define MSR_SPEC_CTRL 0x48
#define BHI_DIS_S 0x400
#define INDIRECT_JUMP "lea rax, [rip + 2f]; jmp rax; 2:"
#define JUMP_CYCLES 3

#define NEEDS_IBRS() \
	NEEDS(expected_lifted(), "Linux uses no IBRS in this machine")

static enum rawpmu_lifted expected_lifted(void)
{
	if (!in_test_machine() || kernel_is("debug"))
		return RAWPMU_LIFTED_NOTHING;
	if (shape_is("skylake"))
		return RAWPMU_LIFTED_IBRS;
	return shape_is("zen4") ? RAWPMU_LIFTED_AUTO_IBRS :
				  RAWPMU_LIFTED_NOTHING;
}

/* Routines 0 and 1 differ by one indirect jump. Routine 2 is `other`. */
static void prepare_jumps(struct bare *bare, uint32_t flags, struct code other)
{
	bare_reset(bare);
	bare->run.head.flags = flags;
	add_general(&bare->run.set, 0, CYCLES);
	bare_routine(bare, NO_CODE, CODE(INDIRECT_JUMP), 1);
	bare_routine(bare, NO_CODE, CODE(INDIRECT_JUMP), 2);
	bare_routine(bare, NO_CODE, other, 1);
	bare_prepare(bare);
}

static uint64_t jump_cycles(struct bare *bare)
{
	return bare_count(bare, 1, 1) - bare_count(bare, 0, 1);
}

PMU_TEST(it_is_lifted_only_on_request)
{
	struct bare bare;

	NEEDS_TEST_MACHINE("it knows the cycles");
	bare_claim(&bare);
	EXPECT_TRUE(bare.info.features & RAWPMU_FEATURE_LIFT_IBRS);
	prepare_jumps(&bare, RAWPMU_PREPARE_LIFT_IBRS, NO_CODE);
	EXPECT_EQ(expected_lifted(), bare.run.lifted);
	EXPECT_EQ(JUMP_CYCLES, jump_cycles(&bare));

	prepare_jumps(&bare, 0, NO_CODE);
	EXPECT_EQ(RAWPMU_LIFTED_NOTHING, bare.run.lifted);
	EXPECT_EQ(JUMP_CYCLES + (expected_lifted() ? MODEL_IBRS_CYCLES : 0),
		  jump_cycles(&bare));
}

#define ENDINGS 6

/* Ends a batch in one of the ways that it can end, and returns whether it did. */
static bool end_batch(struct bare *bare, size_t way)
{
	const struct {
		struct code code;
		int cause;
	} endings[ENDINGS] = {
		{ NO_CODE, 0 },
		{ CODE("ud2"), ECANCELED },
		{ CODE("xor esp, esp; push rax"), ECANCELED },
		{ CODE("int 2"), ECANCELED },
		{ CODE("int 18"), ECANCELED },
		{ CODE("2: jmp 2b"), ETIMEDOUT },
	};

	prepare_jumps(bare, RAWPMU_PREPARE_LIFT_IBRS, endings[way].code);
	bare->sampling.timeout_ms = endings[way].cause == ETIMEDOUT ? 50 : 0;
	return bare_sample(bare, 2, 3) == endings[way].cause;
}

/* The module reads the controls back after each batch, so the model sees any lapse. */
PMU_TEST(it_is_put_back_however_the_batch_ends)
{
	struct bare bare;
	uint64_t lapses;

	NEEDS_IBRS();
	lapses = msr_read(MODEL_MSR_IBRS_LAPSES);
	bare_claim(&bare);
	for (size_t way = 0; way < ENDINGS; way++) {
		EXPECT_TRUE(end_batch(&bare, way));
		EXPECT_EQ(lapses, msr_read(MODEL_MSR_IBRS_LAPSES));
	}
}

/* Linux does not set the bit in the test machine, so the test does. */
PMU_TEST(bhi_dis_s_is_lifted_on_request_and_put_back)
{
	const struct code fault_if_set = CODE("mov ecx, " VALUE_OF(
		MSR_SPEC_CTRL) "; rdmsr; test eax, eax; jz 3f; ud2; 3:");
	struct bare bare;

	NEEDS(shape_is("alderlake") && !kernel_is("debug"),
	      "it needs BHI_DIS_S, and a kernel with mitigations");
	pin_to(measured_cpu());
	bare_claim(&bare);
	msr_write(MSR_SPEC_CTRL, BHI_DIS_S);
	prepare_jumps(&bare, 0, fault_if_set);
	EXPECT_EQ(ECANCELED, bare_sample(&bare, 2, 3));
	prepare_jumps(&bare, RAWPMU_PREPARE_LIFT_IBRS, fault_if_set);
	EXPECT_EQ(RAWPMU_LIFTED_BHI_DIS_S, bare.run.lifted);
	EXPECT_EQ(0, bare_sample(&bare, 2, 3));
	for (size_t way = 0; way < ENDINGS; way++) {
		EXPECT_TRUE(end_batch(&bare, way));
		EXPECT_EQ(BHI_DIS_S, msr_read(MSR_SPEC_CTRL));
	}
	msr_write(MSR_SPEC_CTRL, 0);
}

PMU_TEST(store_bypass_stays_disabled)
{
	struct bare bare;

	NEEDS_IBRS();
	/* The ioctl must move the task, which leaves Linux's write for later. */
	pin_to(!measured_cpu());
	ASSERT_EQ(0, prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS,
			   PR_SPEC_DISABLE, 0, 0));
	bare_claim(&bare);
	prepare_jumps(
		&bare, RAWPMU_PREPARE_LIFT_IBRS,
		CODE("mov ecx, " VALUE_OF(
			MSR_SPEC_CTRL) "; rdmsr; cmp eax, 4; je 3f; ud2; 3:"));
	EXPECT_EQ(0, bare_sample(&bare, 2, 3));
}

PMU_TEST(it_is_not_lifted_for_probes)
{
	static const char name[] = "builtin-empty";
	struct bare bare;

	bare_claim(&bare);
	bare.run.head.flags = RAWPMU_PREPARE_PROBES | RAWPMU_PREPARE_LIFT_IBRS;
	bare_routine(&bare, NO_CODE, (struct code){ name, name + strlen(name) },
		     1);
	EXPECT_EQ(EINVAL, call(bare.fd, PREPARE, &bare.run));
	EXPECT_EQ(offsetof(struct rawpmu_head, flags), bare.run.head.detail);
}

#define measure_jump(...)                                             \
	tool_json("run", BRIEFLY, "--cpu", measured_cpu_text(), "-e", \
		  "cycles", "--unroll", "10", "--asm", INDIRECT_JUMP, \
		  __VA_ARGS__)

PMU_TEST(the_tool_gives_both_rings_the_same_cost_and_says_how)
{
	const char *name = is_amd() ? "AutoIBRS" : "IBRS";
	static const char *const files[] = { "/tmp/ibrs-0.rawpmu",
					     "/tmp/ibrs-3.rawpmu" };
	json_t *ring0, *ring3;
	char phrase[64];

	NEEDS_IBRS();
	ring0 = measure_jump("-o", files[0]);
	ring3 = measure_jump("-o", files[1], "--ring", "3", "--launches", "1");
	EXPECT_EQ(JUMP_CYCLES, median_of(ring0, NULL, "cycles"));
	EXPECT_EQ(JUMP_CYCLES, median_of(ring3, NULL, "cycles"));
	EXPECT_STREQ(name, text_at(ring0, "lifted"));
	EXPECT_STREQ("none", text_at(ring3, "lifted"));

	snprintf(phrase, sizeof(phrase), "Ring 0 with %s lifted,", name);
	EXPECT_CONTAINS(tool("report", files[0]).out, phrase);
	snprintf(phrase, sizeof(phrase), "mitigation differs: %s in A", name);
	EXPECT_CONTAINS(tool("compare", files[0], files[1], "--json").out,
			phrase);
}

TEST_HARNESS_MAIN
