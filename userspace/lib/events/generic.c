// SPDX-License-Identifier: MIT
/* perf's generic names: Intel's architectural events, and their like on Zen. */
#include "event.h"

#include <string.h>

const struct rawpmu_generic rawpmu_generics[] = {
	{ "instructions", NULL, "Instructions retired.", 0, 1, 0x00c0, 0x00c0,
	  NULL },
	{ "cycles", "cpu-cycles", "Core cycles, while not halted.", 1, 0,
	  0x003c, 0x0076, NULL },
	/* Event 0x013c is no substitute: on most models it ticks far slower. */
	{ "ref-cycles", NULL,
	  "Cycles at the rate of the TSC, while not halted.", 2, 2, 0, 0,
	  NULL },
	{ "slots", NULL, "Issue slots, for top-down analysis.", 3, 7, 0, 0,
	  NULL },
	{ "bus-cycles", NULL,
	  "Ticks of the bus or crystal clock, while not halted.",
	  RAWPMU_NOT_FIXED, 2, 0x013c, 0, NULL },
	{ "cache-references", NULL,
	  "Requests to the last-level cache (on AMD, to L2).", RAWPMU_NOT_FIXED,
	  3, 0x4f2e, 0xff60, NULL },
	{ "cache-misses", NULL,
	  "Misses in the last-level cache (on AMD, in L2).", RAWPMU_NOT_FIXED,
	  4, 0x412e, 0x0964, NULL },
	{ "branches", "branch-instructions", "Branch instructions retired.",
	  RAWPMU_NOT_FIXED, 5, 0x00c4, 0x00c2, NULL },
	{ "branch-misses", NULL, "Mispredicted branch instructions retired.",
	  RAWPMU_NOT_FIXED, 6, 0x00c5, 0x00c3, NULL },
	{ "mem-loads", NULL, "", RAWPMU_NOT_FIXED, 0, 0, 0,
	  "it is perf's name for a PEBS sampling event; 'rawpmu events all_loads' finds the plain count" },
	{ "mem-stores", NULL, "", RAWPMU_NOT_FIXED, 0, 0, 0,
	  "it is perf's name for a PEBS sampling event; 'rawpmu events all_stores' finds the plain count" },
	{}
};

const struct rawpmu_generic *rawpmu_generic_find(const char *name)
{
	for (const struct rawpmu_generic *g = rawpmu_generics; g->name; g++)
		if (!strcmp(name, g->name) ||
		    (g->alias && !strcmp(name, g->alias)))
			return g;
	return NULL;
}

/* Those that fit a struct rawpmu_counter_set together. */
uint64_t rawpmu_cpu_counters(const struct rawpmu_info *cpu)
{
	const uint32_t general =
		(1U << (RAWPMU_MAX_COUNTERS - RAWPMU_MAX_FIXED)) - 1;
	const uint64_t fixed = (1U << RAWPMU_MAX_FIXED) - 1;

	return (cpu->general_mask & general) | (cpu->fixed_mask & fixed)
						       << RAWPMU_FIRST_FIXED;
}

struct rawpmu_need rawpmu_generic_on_fixed(const struct rawpmu_generic *generic,
					   const struct rawpmu_info *cpu)
{
	if (generic->fixed == RAWPMU_NOT_FIXED)
		return (struct rawpmu_need){};
	return (struct rawpmu_need){
		.config = rawpmu_fixed_code(generic->fixed) |
			  RAWPMU_SELECT_RINGS,
		.counters = RAWPMU_FIXED_COUNTER(generic->fixed) &
			    rawpmu_cpu_counters(cpu),
	};
}

struct rawpmu_need
rawpmu_generic_on_general(const struct rawpmu_generic *generic,
			  const struct rawpmu_info *cpu)
{
	uint64_t config = generic->intel;

	if (cpu->vendor == RAWPMU_VENDOR_AMD)
		config = generic->amd;
	else if (cpu->absent_events >> generic->cpuid_bit & 1)
		config = 0;
	if (!config)
		return (struct rawpmu_need){};
	return (struct rawpmu_need){
		.config = config | RAWPMU_SELECT_RINGS,
		.counters = rawpmu_cpu_counters(cpu) & RAWPMU_GENERAL_COUNTERS,
	};
}
