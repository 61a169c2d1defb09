// SPDX-License-Identifier: MIT
/*
 * Named events, from the list to the registers. The PMU model counts each at a
 * rate that follows from its selector and extra MSR, and at 0 on a wrong counter.
 */
#include "bare.h"
#include "fixture.h"
#include "tool.h"
#include "unit/event_support.h"
#include "vm/model_control.h"

#define ONLY_AS "only in the test machine, as "
#define RUN "run", "-n", "5", "--asm"
#define MSR_TSX_FORCE_ABORT 0x10f

struct measured {
	const char *counter;
	uint64_t selector, extra_msr, extra_value;
	double median;
	int pass;
};

/* Returns 0 for JSON null. */
static uint64_t integer_at(json_t *event, const char *key)
{
	return json_integer_value(json_object_get(event, key));
}

static struct measured measured_of(json_t *event)
{
	return (struct measured){
		.counter = text_at(event, "counter"),
		.selector = integer_at(event, "selector") &
			    ~RAWPMU_SELECT_CONTROLS,
		.extra_msr = integer_at(event, "extra_msr"),
		.extra_value = integer_at(event, "extra_value"),
		.median = number_at(event, "median"),
		.pass = (int)number_at(event, "pass"),
	};
}

static struct measured find(json_t *report, const char *name)
{
	return measured_of(event_named(report, name));
}

static bool has_rate(struct measured event, uint64_t selector, uint64_t extra)
{
	return event.selector == selector && event.extra_value == extra &&
	       event.median == model_unmodelled_rate(selector, extra);
}

PMU_TEST(ivy_bridge_keeps_l1d_pending_on_counter_2)
{
	struct measured cycles, stalls;
	json_t *report;

	if (!shape_is("ivybridge"))
		SKIP(return, ONLY_AS "ivybridge");
	report = tool_json(RUN, "nop", "-e", "cycle_activity.*");
	cycles = find(report, "cycle_activity.cycles_l1d_pending");
	stalls = find(report, "cycle_activity.stalls_l1d_pending");
	EXPECT_STREQ("pmc2", cycles.counter);
	EXPECT_STREQ("pmc2", stalls.counter);
	EXPECT_NE(cycles.pass, stalls.pass);
	EXPECT_TRUE(has_rate(cycles, 8 << 24 | 0x08a3, 0));
	EXPECT_TRUE(has_rate(stalls, 12 << 24 | 0x0ca3, 0));
	json_decref(report);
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
	struct process run;
	json_t *report;

	if (!shape_is("haswell"))
		SKIP(return, ONLY_AS "haswell");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		end = stpcpy(stpcpy(end, ","), events[i].name);
	run = tool(RUN, "nop", "-e", list, "--json");
	report = process_json(run);
	EXPECT_STREQ("fixed0", find(report, "inst_retired.any").counter);
	EXPECT_TRUE(find(report, "inst_retired.any").median == 1);
	EXPECT_TRUE(find(report, "cycles").median == 1);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		EXPECT_TRUE(has_rate(find(report, events[i].name),
				     events[i].selector, 0))
		TH_LOG("%s", events[i].name);
	}
	EXPECT_HAS(run.err, "recovery_cycles_any: counts for the whole core");
	json_decref(report);
}

PMU_TEST(haswell_without_smt_uses_eight_counters)
{
	json_t *report;

	if (!shape_is("haswell8"))
		SKIP(return, ONLY_AS "haswell8");
	report = tool_json(RUN, "nop", "--event-dir", FIXTURES, "-e",
			   "narrow,narrow:edge,narrow:cmask=1,narrow:cmask=2",
			   "-e", "wide,wide:edge,wide:cmask=1,wide:cmask=2");
	EXPECT_EQ(0, find(report, "narrow:cmask=2").pass);
	EXPECT_EQ(0, find(report, "wide:cmask=2").pass);
	EXPECT_GT(strcmp(find(report, "wide").counter, "pmc3"), 0);
	EXPECT_TRUE(has_rate(find(report, "wide"), 0x010e, 0));
	json_decref(report);
}

PMU_TEST(skylake_aborts_transactions_while_counter_3_counts)
{
	/* This snippet runs two more instructions while the bit is set. */
	static const char probe[] =
		"mov ecx, 0x10f; rdmsr; test al, 1; jz 1f; nop; nop; 1:";
	struct process three, four;

	if (!shape_is("skylake"))
		SKIP(return, ONLY_AS "skylake");
	three = tool(RUN, probe, "-e", "instructions,r010e,r01b1,r02c2",
		     "--json");
	four = tool(RUN, probe, "-e", "instructions,r010e,r01b1,r02c2,r00c5",
		    "--json");
	EXPECT_TRUE(find(process_json(three), "instructions").median == 4);
	EXPECT_TRUE(find(process_json(four), "instructions").median == 6);
	EXPECT_EQ(NULL, strstr(three.err, "TSX"));
	EXPECT_HAS(four.err, "TSX");
	EXPECT_EQ(0, msr_read(MSR_TSX_FORCE_ABORT));
}

PMU_TEST(tiger_lake_programs_each_extra_register)
{
	struct measured hitm, forward, rfo, frontend;
	json_t *report;

	if (!shape_is("tigerlake"))
		SKIP(return, ONLY_AS "tigerlake");
	report = tool_json(RUN, "nop", "-e",
			   "ocr.demand_*,frontend_retired.dsb_miss");
	forward = find(report, "ocr.demand_data_rd.l3_hit.snoop_hit_with_fwd");
	hitm = find(report, "ocr.demand_data_rd.l3_hit.snoop_hitm");
	rfo = find(report, "ocr.demand_rfo.l3_hit.snoop_hitm");
	frontend = find(report, "frontend_retired.dsb_miss");
	EXPECT_TRUE(has_rate(forward, 0x01b7, 0x08003c0001));
	EXPECT_TRUE(has_rate(hitm, 0x01bb, 0x10003c0001));
	EXPECT_TRUE(has_rate(rfo, 0x01b7, 0x10003c0002));
	EXPECT_TRUE(has_rate(frontend, 0x01c6, 0x11));
	EXPECT_EQ(RAWPMU_MSR_OFFCORE_0, forward.extra_msr);
	EXPECT_EQ(RAWPMU_MSR_OFFCORE_1, hitm.extra_msr);
	EXPECT_EQ(forward.pass, hitm.pass);
	EXPECT_NE(forward.pass, rfo.pass);
	json_decref(report);
}

PMU_TEST(the_extra_registers_are_restored)
{
	static const struct {
		uint32_t msr;
		uint64_t value;
	} before[] = {
		{ RAWPMU_MSR_OFFCORE_0, 0x10004 },
		{ RAWPMU_MSR_OFFCORE_1, 0x10020 },
		{ RAWPMU_MSR_FRONTEND, 0x12 },
	};
	static const struct {
		const char *code, *events;
		int status;
	} runs[] = {
		{ "nop", "ocr.demand_*,frontend_retired.dsb_miss", 0 },
		/* A fault ends the run in its first pass. */
		{ "ud2", "ocr.demand_data_rd.*", 3 },
		{ "ud2", "frontend_retired.dsb_miss", 3 },
	};

	if (!shape_is("tigerlake"))
		SKIP(return, ONLY_AS "tigerlake");
	for (size_t i = 0; i < ARRAY_SIZE(before); i++)
		msr_write(before[i].msr, before[i].value);
	for (size_t r = 0; r < ARRAY_SIZE(runs); r++) {
		EXPECT_EQ(runs[r].status,
			  tool(RUN, runs[r].code, "-e", runs[r].events).status);
		for (size_t i = 0; i < ARRAY_SIZE(before); i++)
			EXPECT_EQ(before[i].value, msr_read(before[i].msr));
	}
	for (size_t i = 0; i < ARRAY_SIZE(before); i++)
		msr_write(before[i].msr, 0);
}

static bool is_modelled(uint64_t selector)
{
	return model_event_of(selector, is_amd()) != MODEL_EVENT_UNMODELLED ||
	       (!selector && !is_amd());
}

/* The model has Linux's counter limits and valid MSR bits, not the lists'. */
static void check_listed_events(struct __test_metadata *_metadata,
				const char *cpu)
{
	json_t *report, *events, *event;
	struct process run;
	size_t i;

	run = tool("run", "-n", "1", "--warmup", "0", "--unroll", "2", "--asm",
		   "nop", "-e", "*", "--cpu", cpu, "--json");
	report = process_json(run);
	events = json_object_get(report, "events");
	EXPECT_GT(json_array_size(events), shape_is("lunarlake") ? 20 : 100);
	json_array_foreach(events, i, event) {
		struct measured seen = measured_of(event);
		char caveat[128];

		snprintf(caveat, sizeof(caveat), "%s: may count nothing",
			 text_at(event, "name"));
		EXPECT_TRUE(is_modelled(seen.selector) ||
			    strstr(run.err, caveat) ||
			    has_rate(seen, seen.selector, seen.extra_value))
		TH_LOG("%s on %s", text_at(event, "name"), seen.counter);
	}
	json_decref(report);
}

PMU_TEST(every_listed_event_counts)
{
	NEEDS_TEST_MACHINE("the rates are the model's");
	NEEDS(!shape_is("core2"), "Core 2 has no list");
	check_listed_events(_metadata, "1");
	if (shape_is_hybrid())
		check_listed_events(_metadata, "0");
}

PMU_TEST(each_core_type_has_its_own_list)
{
	struct process elsewhere;

	NEEDS(shape_is("alderlake"), ONLY_AS "alderlake");
	EXPECT_TRUE(has_rate(
		find(tool_json(RUN, "nop", "--cpu", "0", "-e", "baclears.any"),
		     "baclears.any"),
		0x0160, 0));
	EXPECT_TRUE(has_rate(
		find(tool_json(RUN, "nop", "--cpu", "1", "-e", "baclears.any"),
		     "baclears.any"),
		0x01e6, 0));
	elsewhere = tool(RUN, "nop", "--cpu", "1", "-e", "slots");
	EXPECT_REFUSAL(elsewhere, 2, "only the P-cores have this event");
}

PMU_TEST(lunar_lake_has_long_umasks_and_more_fixed_counters)
{
	struct measured retiring;
	json_t *report;

	NEEDS(shape_is("lunarlake"), ONLY_AS "lunarlake");
	report = tool_json(
		RUN, "nop", "--cpu", "1", "-e",
		"cpu/event=0xc4,umask=0x111,cmask=2,eq,name=long/,topdown_retiring.all");
	EXPECT_TRUE(has_rate(find(report, "long"), 0x110020011c4, 0));
	retiring = find(report, "topdown_retiring.all");
	EXPECT_STREQ("fixed6", retiring.counter);
	EXPECT_TRUE(retiring.median == model_unmodelled_rate(0x0700, 0));
	json_decref(report);
}

PMU_TEST(zen_has_long_codes_and_merges_counters)
{
	json_t *report;

	NEEDS(in_test_machine() && is_amd(), ONLY_AS "zen2 or zen4");
	report = tool_json(RUN, "nop", "-e", "1C7.01,03.01,03.02,03.04");
	EXPECT_TRUE(has_rate(find(report, "1C7.01"), 0x1000001c7, 0));
	EXPECT_TRUE(has_rate(find(report, "03.01"), 0x0103, 0));
	EXPECT_TRUE(has_rate(find(report, "03.04"), 0x0403, 0));
	json_decref(report);
}

PMU_TEST(a_cpu_with_no_list_keeps_generic_and_raw_events)
{
	struct process named;
	json_t *report;

	if (!shape_is("core2"))
		SKIP(return, ONLY_AS "core2");
	report = tool_json(RUN, "jmp 1f; 1:", "-e", "branches,r01c2");
	EXPECT_TRUE(find(report, "branches").median == 1);
	EXPECT_TRUE(has_rate(find(report, "r01c2"), 0x01c2, 0));
	json_decref(report);

	named = tool(RUN, "nop", "-e", "uops_retired.any");
	EXPECT_EQ(2, named.status);
	EXPECT_HAS(named.err, "no list for this CPU, GenuineIntel-6-17-");
	EXPECT_HAS(named.err, "--event-dir");
}

PMU_TEST(passes_that_disagree_are_warned_of)
{
	/*
	 * The snippet runs two more instructions when counter 0 has event 0xc4.
	 */
	static const char two_passes[] = "C4.00.CTR=0,C5.00.CTR=0";
	struct process uneven, even;
	char probe[80];

	NEEDS_TEST_MACHINE("on silicon, noise can set the cycles apart");
	snprintf(probe, sizeof(probe),
		 "mov ecx, %#x; rdmsr; cmp al, 0xc4; jne 1f; nop; nop; 1:",
		 MSR_SELECT(0));
	uneven = tool(RUN, probe, "-e", two_passes);
	even = tool(RUN, "nop", "-e", two_passes);
	EXPECT_EQ(0, uneven.status);
	EXPECT_HAS(uneven.err, "disagree on instructions, from 4 to 6");
	EXPECT_EQ(0, even.status);
	EXPECT_EQ(NULL, strstr(even.err, "disagree"));
}

PMU_TEST(decode_reads_the_live_registers)
{
	const char *name = is_amd() ? "PERF_CTL1" : "PERFEVTSEL1";
	const uint64_t value = BRANCHES | RAWPMU_SELECT_USER;
	char cpu[16], other[16], address[16], line[64];
	struct process all, one, elsewhere;
	uint64_t before;

	NEEDS_TEST_MACHINE("it writes a selector behind perf's back");
	snprintf(cpu, sizeof(cpu), "%d", measured_cpu());
	snprintf(other, sizeof(other), "%d", other_cpu());
	snprintf(address, sizeof(address), "%#x", MSR_SELECT(1));
	snprintf(line, sizeof(line), "(%s) = %#lx\n", address, value);
	before = msr_read(MSR_SELECT(1));
	msr_write(MSR_SELECT(1), value);
	all = tool("decode", "--cpu", cpu);
	one = tool("decode", "--cpu", cpu, name);
	elsewhere = tool("decode", "--cpu", other, address);
	msr_write(MSR_SELECT(1), before);

	EXPECT_STREQ("", all.err);
	EXPECT_HAS(all.out, line);
	EXPECT_EQ(has_gate(),
		  !!strstr(all.out,
			   is_amd() ? "0xc0000301" :
				      "IA32_PERF_GLOBAL_CTRL (0x38f) = "));
	EXPECT_EQ(!is_amd(), !!strstr(all.out, "fixed1    core cycles: "));
	EXPECT_EQ(!shape_is("core2") && !is_amd(),
		  !!strstr(all.out, "MSR_OFFCORE_RSP_1 (0x1a7) = "));
	EXPECT_HAS(one.out, line);
	EXPECT_HAS(one.out, "disabled, user only");
	EXPECT_HAS(one.out, "name      branches\n");
	EXPECT_EQ(NULL, strstr(strstr(one.out, " = ") ?: "", "(0x"));
	EXPECT_HAS(elsewhere.out, address);
	EXPECT_EQ(NULL, strstr(elsewhere.out, line));
}

TEST_HARNESS_MAIN
