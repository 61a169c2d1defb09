// SPDX-License-Identifier: MIT
/*
 * Named events, from the list to the registers. The PMU model counts each at a
 * rate that follows from its selector and extra MSR, and at 0 on a wrong counter.
 */
#include "fixture.h"
#include "tool.h"
#include "unit/event_support.h"
#include "vm/model_control.h"

struct measured {
	const char *counter;
	uint64_t selector;
	double median;
	int pass;
};

static json_t *measure(const char *events)
{
	return tool_json("run", "--asm", "nop", "-n", "20", "-e", events);
}

static struct measured find(json_t *result, const char *name)
{
	json_t *event = event_named(result, name);

	return (struct measured){
		.counter = text_at(event, "counter"),
		.selector =
			json_integer_value(json_object_get(event, "selector")) &
			~RAWPMU_SELECT_CONTROLS,
		.median = number_at(event, "median"),
		.pass = (int)number_at(event, "pass"),
	};
}

static bool has_rate(struct measured event, uint64_t selector, uint64_t extra)
{
	return event.selector == selector &&
	       event.median == model_unmodelled_rate(selector, extra);
}

PMU_TEST(ivy_bridge_keeps_l1d_pending_on_counter_2)
{
	struct measured cycles, stalls;
	json_t *result;

	if (!shape_is("ivybridge"))
		SKIP(return, "needs the test machine as Ivy Bridge");
	result = measure("cycle_activity.*");
	cycles = find(result, "cycle_activity.cycles_l1d_pending");
	stalls = find(result, "cycle_activity.stalls_l1d_pending");
	EXPECT_STREQ("pmc2", cycles.counter);
	EXPECT_STREQ("pmc2", stalls.counter);
	EXPECT_NE(cycles.pass, stalls.pass);
	EXPECT_TRUE(has_rate(cycles, 8 << 24 | 0x08a3, 0));
	EXPECT_TRUE(has_rate(stalls, 12 << 24 | 0x0ca3, 0));
	json_decref(result);
}

PMU_TEST(haswell_counts_stalls_and_clears_by_name)
{
	static const struct {
		const char *name;
		uint64_t selector;
	} events[] = {
		{ "uops_executed.core", 0x02b1 },
		{ "uops_executed.stall_cycles", 0x18001b1 },
		{ "uops_retired.stall_cycles", 0x18001c2 },
		{ "int_misc.recovery_cycles", 0x100030d },
		{ "int_misc.recovery_cycles_any", 0x120030d },
		{ "machine_clears.count", 0x10401c3 },
		{ "machine_clears.memory_ordering", 0x02c3 },
	};
	char list[512] = "cycles,inst_retired.any", *end = list + strlen(list);
	json_t *result;

	if (!shape_is("haswell") && !shape_is("haswell8"))
		SKIP(return, "needs the test machine as Haswell");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		end = stpcpy(stpcpy(end, ","), events[i].name);
	result = measure(list);
	EXPECT_STREQ("fixed0", find(result, "inst_retired.any").counter);
	EXPECT_TRUE(find(result, "inst_retired.any").median == 1);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		EXPECT_TRUE(has_rate(find(result, events[i].name),
				     events[i].selector, 0))
		TH_LOG("%s", events[i].name);
	}
	json_decref(result);
}

PMU_TEST(tiger_lake_programs_each_extra_register)
{
	struct measured hitm, forward, rfo;
	json_t *result;

	if (!shape_is("tigerlake"))
		SKIP(return, "needs the test machine as Tiger Lake");
	result = measure("ocr.demand_*,frontend_retired.dsb_miss");
	forward = find(result, "ocr.demand_data_rd.l3_hit.snoop_hit_with_fwd");
	hitm = find(result, "ocr.demand_data_rd.l3_hit.snoop_hitm");
	rfo = find(result, "ocr.demand_rfo.l3_hit.snoop_hitm");
	EXPECT_TRUE(has_rate(forward, 0x01b7, 0x08003c0001));
	EXPECT_TRUE(has_rate(hitm, 0x01bb, 0x10003c0001));
	EXPECT_TRUE(has_rate(rfo, 0x01b7, 0x10003c0002));
	EXPECT_EQ(forward.pass, hitm.pass);
	EXPECT_NE(forward.pass, rfo.pass);
	EXPECT_TRUE(has_rate(find(result, "frontend_retired.dsb_miss"), 0x01c6,
			     0x11));
	json_decref(result);
}

PMU_TEST(decode_reads_the_live_registers)
{
	struct process all = tool("decode", "--cpu", "0");
	struct process one = tool("decode", "fixed_ctr_ctrl");

	EXPECT_STREQ("", all.err);
	EXPECT_HAS(all.out, "IA32_PERFEVTSEL1 (0x187) = ");
	EXPECT_HAS(all.out, "IA32_PERF_GLOBAL_CTRL (0x38f) = ");
	EXPECT_HAS(one.out, "core cycles: ");
	EXPECT_EQ(NULL, strstr(one.out, "PERFEVTSEL"));
}

TEST_HARNESS_MAIN
