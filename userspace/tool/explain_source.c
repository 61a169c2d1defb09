// SPDX-License-Identifier: MIT
/* A load-latency data source, after Linux's arch/x86/events/intel/ds.c. */
#include "explain.h"

#define ATOMS                                                \
	(RAWPMU_DESIGN_GRACEMONT | RAWPMU_DESIGN_CRESTMONT | \
	 RAWPMU_DESIGN_SKYMONT)
#define LATE_ATOMS (RAWPMU_DESIGN_CRESTMONT | RAWPMU_DESIGN_SKYMONT)
#define SKYLAKE_ON RAWPMU_DESIGNS(SKYLAKE, GOLDEN_COVE)
#define LION_COVE RAWPMU_DESIGN_LION_COVE
#define OTHERS (RAWPMU_DESIGNS(NEHALEM, GOLDEN_COVE) | ATOMS)

#define SNOOP_HIT "L3 hit; another core had the line clean"
#define SNOOP_HITM "L3 hit; another core had the line modified (HITM)"
#define SNOOP_FORWARD "L3 hit; another core forwarded a clean line"

/* The first matching row is used. */
static const struct source {
	unsigned int designs;
	uint64_t code;
	const char *meaning;
} sources[] = {
	{ RAWPMU_DESIGN_NEHALEM | ATOMS, 0x5, SNOOP_HIT },
	{ RAWPMU_DESIGN_NEHALEM | ATOMS, 0x6, SNOOP_HITM },
	/* Linux says plain HITM; the SDM's table for Ice Lake says this. */
	{ RAWPMU_DESIGNS(ICE_LAKE, GOLDEN_COVE), 0x7,
	  "L3 hit; forward or HITM: another core forwarded the line, which was modified or clean" },
	{ LATE_ATOMS, 0x7, SNOOP_FORWARD },
	{ LATE_ATOMS, 0x8, SNOOP_HITM },
	{ RAWPMU_DESIGN_GRACEMONT, 0x8, SNOOP_FORWARD },
	{ SKYLAKE_ON, 0x8, "local L4 or persistent memory" },
	{ SKYLAKE_ON, 0x9, "remote L4 or persistent memory" },
	{ SKYLAKE_ON | LATE_ATOMS, 0xa, "local DRAM" },
	{ SKYLAKE_ON | LATE_ATOMS, 0xb, "remote DRAM" },
	{ SKYLAKE_ON | LATE_ATOMS, 0xc,
	  "a remote cache forwarded a clean line" },
	{ SKYLAKE_ON | LATE_ATOMS, 0xd,
	  "a remote cache had the line modified (HITM)" },

	{ OTHERS | LION_COVE, 0x0, "L3 miss; the source is unknown" },
	{ OTHERS | LION_COVE, 0x1, "L1 hit" },
	{ OTHERS, 0x2, "fill buffer hit: the line was already on its way" },
	{ OTHERS, 0x3, "L2 hit" },
	{ OTHERS, 0x4, "L3 hit; no snoop was needed" },
	{ OTHERS, 0x5, "L3 hit; the snoop found no other copy" },
	{ OTHERS, 0x6, SNOOP_HIT },
	{ OTHERS, 0x7, SNOOP_HITM },
	{ OTHERS, 0x8, "a remote cache had the line clean" },
	{ OTHERS, 0x9, "a remote cache had the line modified (HITM)" },
	{ OTHERS, 0xa, "local DRAM; the line is shared" },
	{ OTHERS, 0xb, "remote DRAM; the line is shared" },
	{ OTHERS, 0xc, "local DRAM; the line is exclusive" },
	{ OTHERS, 0xd, "remote DRAM; the line is exclusive" },
	{ OTHERS, 0xe, "I/O" },
	{ OTHERS, 0xf, "uncached memory" },

	{ LION_COVE, 0x02, "L1 hit" },
	{ LION_COVE, 0x03,
	  "L1 miss buffer hit: the line was already on its way" },
	{ LION_COVE, 0x05, "L2 hit" },
	{ LION_COVE, 0x06, "L2 miss buffer hit" },
	{ LION_COVE, 0x08, "L3 hit" },
	{ LION_COVE, 0x0c, SNOOP_FORWARD },
	{ LION_COVE, 0x0d, SNOOP_HITM },
	{ LION_COVE, 0x0f,
	  "L3 miss; another core had the line modified (HITM)" },
	{ LION_COVE, 0x10, "memory-side cache hit" },
	{ LION_COVE, 0x11, "local DRAM" },
	{},
};

/* The bits of a record's data source field; 0 where a design has none. */
static const struct layout {
	unsigned int designs;
	uint64_t source, tlb_miss, locked, data_blocked, address_blocked;
} layouts[] = {
	{ RAWPMU_DESIGNS(NEHALEM, ICE_LAKE), 0x0f, 1 << 4, 1 << 5, 0, 0 },
	{ RAWPMU_DESIGN_GOLDEN_COVE, 0x0f, 1 << 4, 1 << 5, 1 << 6, 1 << 7 },
	{ RAWPMU_DESIGN_GRACEMONT, 0x0f, 1 << 5, 1 << 4, 1 << 6, 0 },
	{ LATE_ATOMS, 0x1f, 1 << 6, 1 << 5, 1 << 7, 0 },
	{ LION_COVE, 0xff, 1 << 10, 1 << 11, 1 << 12, 1 << 13 },
	{},
};

void explain_data_source(const struct rawpmu_target *target, uint64_t value)
{
	const struct source *source = sources;
	const struct layout *layout = layouts;
	unsigned int design = target->design;

	if (design & (OTHERS | LION_COVE)) {
		explain_line("model", "%s", target->model);
	} else {
		explain_line(
			"model",
			"no table for %s, so this is Ice Lake's; --model names another CPU",
			target->model);
		design = RAWPMU_DESIGN_ICE_LAKE;
	}
	while (layout->designs && !(layout->designs & design))
		layout++;
	while (source->meaning && !((source->designs & design) &&
				    source->code == (value & layout->source)))
		source++;

	explain_line("source", "%s", source->meaning ?: "reserved");
	if (value & layout->tlb_miss)
		explain_line("TLB", "the load missed the second-level TLB");
	if (value & layout->locked)
		explain_line("locked",
			     "the load was part of a locked operation");
	if (value & layout->data_blocked)
		explain_line("blocked",
			     "an earlier store could not forward its data");
	if (value & layout->address_blocked)
		explain_line(
			"blocked",
			"by an earlier store whose address might conflict");
	explain_reserved(value &
			 ~(layout->source | layout->tlb_miss | layout->locked |
			   layout->data_blocked | layout->address_blocked));
}
