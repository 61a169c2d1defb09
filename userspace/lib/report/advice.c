// SPDX-License-Identifier: MIT
#include "advice.h"

enum experiment {
	STORE_BYPASS = 1 << 0,
	PREFETCH = 1 << 1,
	ASLR = 1 << 2,
	CODE_OFFSET = 1 << 3,
	RING_0 = 1 << 4,
	WARMUP = 1 << 5,
	OTHER_CPU = 1 << 6,
};

/* The rows are in the order of the bits of enum experiment. */
static const struct {
	const char *text;
	const char *switch_key; /* the key in the result's "switches" */
	bool ring_3_only;
} experiments[] = { { "--no-store-bypass", "no-store-bypass", false },
		    { "--no-prefetch", "no-prefetch", false },
		    { "--no-aslr", "no-aslr", true },
		    { "--code-offset N", NULL, false },
		    { "--ring 0", NULL, true },
		    { "--warmup N", NULL, false },
		    { "--cpu N", NULL, false },
		    {} };

/* An event gets the first row that has a word of the event's name. */
static const struct {
	const char *words[10];
	unsigned int experiments;
} leads[] = {
	/* How often loads bypass stores depends on the data's addresses. */
	{ { "memory_ordering", "disambiguation", "ld_blocks", "machine_clears",
	    "stlf", "bad_status" },
	  STORE_BYPASS | ASLR },
	/* Predictors and front-end caches are indexed by code address. */
	{ { "br_", "branch", "brn", "baclears", "idq", "dsb", "icache", "itlb",
	    "lsd" },
	  CODE_OFFSET | ASLR },
	{ { "frontend", "op_cache", "ic_", "recovery", "resteer" },
	  CODE_OFFSET | ASLR },
	{ { "tlb", "page_walk", "split", "misalign" }, ASLR },
	{ { "cache", "l1d", "l2", "l3", "llc", "mem_", "offcore", "ocr.",
	    "pref" },
	  PREFETCH | ASLR },
	{}
};

static unsigned int experiments_for_event(const char *name)
{
	for (size_t i = 0; leads[i].experiments; i++)
		for (const char *const *word = leads[i].words; *word; word++)
			if (strcasestr(name, *word))
				return leads[i].experiments;
	return STORE_BYPASS | PREFETCH | CODE_OFFSET;
}

static unsigned int experiments_for(const struct rawpmu_finding *finding)
{
	unsigned int chosen = finding->causes & RAWPMU_CAUSE_CLOCK ? WARMUP : 0;

	if (finding->causes & RAWPMU_CAUSE_OS)
		return chosen | RING_0 | OTHER_CPU;
	if (finding->causes & RAWPMU_CAUSE_EVENT)
		return chosen | experiments_for_event(finding->leads->event);
	if (!(finding->causes & RAWPMU_CAUSE_UNEXPLAINED))
		return chosen;
	return chosen | STORE_BYPASS |
	       (finding->of_launches ? ASLR : OTHER_CPU);
}

struct rawpmu_advice rawpmu_advise(const struct rawpmu_result *result,
				   const struct rawpmu_finding *finding)
{
	const json_t *switches = json_object_get(result->setup, "switches");
	unsigned int chosen = experiments_for(finding);
	struct rawpmu_advice advice = {};

	/* Suggest no switch that rawpmu cannot apply to this subject. */
	if (!rawpmu_kind_of(result)->run_by_harness)
		chosen &= ~(RING_0 | WARMUP);
	if (rawpmu_uses_timer(result))
		chosen &= ~(RING_0 | PREFETCH);
	if (!rawpmu_kind_of(result)->placed_by_harness)
		chosen &= ~CODE_OFFSET;
	for (int i = 0; experiments[i].text; i++)
		if ((chosen >> i & 1) && advice.count < RAWPMU_MAX_SWITCHES &&
		    (result->ring || !experiments[i].ring_3_only) &&
		    !(experiments[i].switch_key &&
		      json_object_get(switches, experiments[i].switch_key)))
			advice.switches[advice.count++] = experiments[i].text;
	return advice;
}
