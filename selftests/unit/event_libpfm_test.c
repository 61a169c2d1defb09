// SPDX-License-Identifier: MIT
/* Compares encodings with libpfm4, whose tables were written independently. */
#include <fnmatch.h>
#include <perfmon/pfmlib.h>

#include "event_support.h"
#include "kselftest_harness.h"

#define CODE RAWPMU_SELECT_EVENT
#define UMASK RAWPMU_SELECT_UMASK
#define CMASK RAWPMU_SELECT_CMASK
#define FLAGS (RAWPMU_SELECT_EDGE | RAWPMU_SELECT_INVERT)

/* libpfm4 4.13 has these models. It spells most of AMD's names differently. */
static const char *const pmus[][2] = {
	{ "bonnell", "atom" },
	{ "nehalemep", "nhm" },
	{ "nehalemex", "nhm_ex" },
	{ "westmereep-sp", "wsm" },
	{ "westmereep-dp", "wsm_dp" },
	{ "westmereex", "wsm_dp" },
	{ "sandybridge", "snb" },
	{ "jaketown", "snb_ep" },
	{ "ivybridge", "ivb" },
	{ "ivytown", "ivb_ep" },
	{ "haswell", "hsw" },
	{ "haswellx", "hsw_ep" },
	{ "broadwell", "bdw" },
	{ "broadwellde", "bdw" },
	{ "broadwellx", "bdw_ep" },
	{ "skylake", "skl" },
	{ "skylakex", "skx" },
	{ "cascadelakex", "clx" },
	{ "icelake", "icl" },
	{ "icelakex", "icx" },
	{ "tigerlake", "icl" },
	{ "rocketlake", "icl" },
	{ "sapphirerapids", "spr" },
	{ "silvermont", "slm" },
	{ "goldmont", "glm" },
	{ "snowridgex", "tmt" },
	{ "elkhartlake", "tmt" },
	{ "knightslanding", "knl" },
	{ "amdzen1", "amd64_fam17h_zen1" },
	{ "amdzen2", "amd64_fam17h_zen2" },
	{ "amdzen3", "amd64_fam19h_zen3" },
	{ "amdzen4", "amd64_fam19h_zen4" },
};

/*
 * Where the two differ, and in which bits they may. rawpmu follows the vendor's
 * list each time, as event_lists_test.c shows.
 */
static const struct difference {
	const char *models, *events; /* patterns, with ksh's extensions */
	uint64_t config, extra;
} differences[] = {
	/* The same count: libpfm4 gives a fixed event's general equivalent. */
	{ "@(westmere*|sapphirerapids|silvermont|knightslanding)",
	  "inst_retired.any", CODE | UMASK, 0 },
	{ "@(snowridgex|elkhartlake)", "cpu_clk_unhalted.core", CODE | UMASK,
	  0 },
	/* One has the architectural umask 0, the other the model's own. */
	{ "@(nehalem*|westmere*|sandybridge|jaketown)",
	  "br_@(inst|misp)_retired.all_branches", 0x0400, 0 },
	{ "nehalem*", "inst_retired.any_p", 0x0100, 0 },
	{ "bonnell", "br_inst_retired.mispred", CODE | UMASK, 0 },
	/*
	 * Both conditions always hold: fewer than 16 uops a cycle, or than 10.
	 */
	{ "@(haswell*|broadwell*|skylake*|cascadelakex)",
	  "uops_retired.total_cycles", CMASK | 0x0300, 0 },
	/*
	 * One counts cycles with no retired slot, the other with no retired
	 * uop.
	 */
	{ "@(skylake*|cascadelakex)", "uops_retired.stall_cycles", 0x0300, 0 },

	/* libpfm4 gives event code 0, which counts nothing in a selector. */
	{ "goldmont", "cpu_clk_unhalted.@(core_p|ref)", CODE, 0 },
	{ "@(icelake*|tigerlake|rocketlake|sapphirerapids)", "topdown.*_slots",
	  CODE, 0 },
	/* libpfm4 puts the front-end MSR's value in the umask. */
	{ "sapphirerapids", "@(int_misc.unknown_branch_cycles|uops_retired.ms)",
	  UMASK, 0xf },
	/* libpfm4 takes 0xb7 for the offcore event, which has moved to 0x2a. */
	{ "sapphirerapids", "exe.amx_busy", 0, 0x2 },
	/* libpfm4 has these two the other way round. */
	{ "ivy*", "move_elimination.int_*eliminated", 0x0500, 0 },

	/* The list adds bit 7 to demand hits, libpfm4 bit 3 to prefetches. */
	{ "@(haswell*|broadwell*)", "l2_rqsts.@(*_hit|l2_pf_miss)", 0x8800, 0 },
	/* The list counts local DRAM with either of two umask bits. */
	{ "ivytown", "mem_load_uops_llc_miss_retired.local_dram", 0x0200, 0 },
	/* libpfm4 has no table for Westmere-EX; these are Westmere-EP's. */
	{ "westmereex", "mem_uncore_retired.remote_dram", 0x3000, 0 },
	{ "westmereex", "uops_executed.core_stall_count*",
	  RAWPMU_SELECT_ANY_THREAD, 0 },
	/* One of the two adds a threshold that the other lacks. */
	{ "sapphirerapids", "arith.@(idiv|int_divider)_active", CMASK, 0 },
	{ "knightslanding", "page_walks.*walks", CMASK, 0 },
	{ "bonnell", "uops_retired.stall*", CMASK | FLAGS, 0 },
	/* libpfm4 fills in default agent and core bits, and omits umask bit 7. */
	{ "bonnell", "@(bus_*|snoop_stall_drv.self|l1d_cache.*|prefetch.*)",
	  0xb000, 0 },
	/* The sources disagree on the code, and only silicon could tell. */
	{ "bonnell", "@(bogus_br|cycles_div_busy|hw_int_rcv)", 0x0100, 0 },
	{ "nehalem*", "macro_insts.fusions_decoded", CODE, 0 },
	{ "@(icelake*|tigerlake|rocketlake)", "mem_load_misc_retired.uc", CODE,
	  0 },

	/* Offcore names that stand for other sets of requests... */
	{ "@(nehalem*|westmere*)", "offcore_response.any_data.*", 0, 0x22 },
	{ "silvermont", "offcore_response.any_request.any_response", 0,
	  0x7ff7 },
	{ "knightslanding", "offcore_response.any_@(data_rd|pf_l2|read).*", 0,
	  0x180000010 },
	/* ...or that libpfm4 completes with other snoop and supplier bits. */
	{ "knightslanding", "offcore_response.*.ddr_far", 0, 0x180000000 },
	{ "goldmont", "offcore_response.*.l2_hit", 0, 0x3600000000 },
	{ "@(snowridgex|elkhartlake)", "ocr.*.l3_miss", 0, 0x1e80000000 },
	{ "skylake", "offcore_response.other.*.spl_hit", 0, 0x3fb8400000 },
};

/*
 * Returns false if libpfm4 does not know the name. `joint` replaces each dot
 * after the first.
 */
static bool encode(const char *pmu, const char *name, char joint,
		   uint64_t codes[2])
{
	static const char offcore[] = "offcore_response";
	pfm_pmu_encode_arg_t arg = { .codes = codes,
				     .count = 2,
				     .size = sizeof(arg) };
	char text[256];

	if (!strncmp(name, offcore, strlen(offcore)))
		snprintf(text, sizeof(text), "%s::%s_0%s", pmu, offcore,
			 name + strlen(offcore));
	else
		snprintf(text, sizeof(text), "%s::%s", pmu, name);
	for (char *dot = text, mark = ':'; (dot = strchr(dot, '.'));
	     mark = joint)
		*dot = mark;
	codes[0] = 0;
	codes[1] = 0;
	return pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE,
					 &arg) == PFM_SUCCESS;
}

static bool is_explained(const char *model, const char *name, uint64_t config,
			 uint64_t extra)
{
	for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
		const struct difference *known = &differences[i];

		if (!(config & ~known->config) && !(extra & ~known->extra) &&
		    !fnmatch(known->models, model, FNM_EXTMATCH) &&
		    !fnmatch(known->events, name, FNM_EXTMATCH))
			return true;
	}
	return false;
}

TEST(encodings_agree_or_the_difference_is_known)
{
	size_t agreed = 0, differed = 0, unknown = 0;

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	ASSERT_EQ(PFM_SUCCESS, pfm_initialize());
	for (size_t m = 0; m < ARRAY_SIZE(pmus); m++) {
		struct rawpmu_selection all;
		struct rawpmu_target target;
		size_t agreed_before = agreed;

		open_model(&target, pmus[m][0]);
		ASSERT_STREQ("", plan_list(&all, &target, "*"));
		for (size_t i = 0; i < all.count; i++) {
			const struct rawpmu_event *event = &all.events[i];
			uint64_t codes[2], config, extra;

			if (!encode(pmus[m][1], event->name, ':', codes) &&
			    !encode(pmus[m][1], event->name, '_', codes)) {
				unknown++;
				continue;
			}
			config = (codes[0] ^ event->need.config) &
				 ~RAWPMU_SELECT_CONTROLS;
			extra = codes[1] ^ event->need.extra_value;
			if (!config && !extra) {
				agreed++;
				continue;
			}
			differed++;
			EXPECT_TRUE(is_explained(pmus[m][0], event->name,
						 config, extra))
			TH_LOG("%s %s: libpfm4 has %#lx, %#lx", pmus[m][0],
			       event->name, codes[0], codes[1]);
		}
		EXPECT_GT(agreed, agreed_before)
		TH_LOG("nothing of %s was compared", pmus[m][0]);
		rawpmu_selection_free(&all);
		rawpmu_target_close(&target);
	}
	TH_LOG("%zu encodings agree, %zu differ; libpfm4 lacks %zu names",
	       agreed, differed, unknown);
}

TEST_HARNESS_MAIN
