// SPDX-License-Identifier: GPL-2.0-or-later
/* The PMUs that the model can be. Restrictions and valid bits are those that Linux knows. */
#include "model.h"

#include "qemu/error-report.h"

#define PMC(n) (1u << (n))
#define PMC0_TO_3 0x0f
#define ANY_PMC 0xff

/* clang-format off */
static const struct restriction core2_restrictions[] = {
	{ 0x10, 0x10, ANY_UMASK, PMC(0) },
	{ 0x11, 0x13, ANY_UMASK, PMC(1) },
	{ 0x14, 0x14, ANY_UMASK, PMC(0) },
	{ 0x18, 0x18, ANY_UMASK, PMC(0) },
	{ 0x19, 0x19, ANY_UMASK, PMC(1) },
	{ 0xa1, 0xa1, ANY_UMASK, PMC(0) },
	{ 0xc9, 0xc9, ANY_UMASK, PMC(0) },
	{ 0xcb, 0xcb, ANY_UMASK, PMC(0) },
	{}
};

/* Those that only matter with more than four counters are left out. */
static const struct restriction ivybridge_restrictions[] = {
	{ 0x48, 0x48, 0x01,      PMC(2) },
	{ 0xa3, 0xa3, 0x08,      PMC(2) },
	{ 0xa3, 0xa3, 0x0c,      PMC(2) },
	{ 0xc0, 0xc0, 0x01,      PMC(1) },
	{ 0xcd, 0xcd, 0x01,      PMC(3) },
	{ 0xcd, 0xcd, 0x02,      PMC(3) },
	{}
};

static const struct restriction haswell_restrictions[] = {
	{ 0x48, 0x48, 0x01,      PMC(2) },
	{ 0xa3, 0xa3, 0x04,      PMC0_TO_3 },
	{ 0xa3, 0xa3, 0x08,      PMC(2) },
	{ 0xa3, 0xa3, 0x0c,      PMC(2) },
	{ 0xc0, 0xc0, 0x01,      PMC(1) },
	{ 0xcd, 0xcd, ANY_UMASK, PMC(3) },
	{ 0xd0, 0xd3, ANY_UMASK, PMC0_TO_3 },
	{}
};

static const struct restriction skylake_restrictions[] = {
	{ 0xc0, 0xc0, 0x01,      PMC(1) },
	{ 0xc6, 0xc6, ANY_UMASK, PMC0_TO_3 },
	{ 0xcd, 0xcd, ANY_UMASK, PMC0_TO_3 },
	{ 0xd0, 0xd2, ANY_UMASK, PMC0_TO_3 },
	{}
};

static const struct restriction tigerlake_restrictions[] = {
	{ 0x03, 0x0a, ANY_UMASK, PMC0_TO_3 },
	{ 0x1f, 0x28, ANY_UMASK, PMC0_TO_3 },
	{ 0x32, 0x32, ANY_UMASK, PMC0_TO_3 },
	{ 0x48, 0x56, ANY_UMASK, PMC0_TO_3 },
	{ 0x60, 0x8b, ANY_UMASK, PMC0_TO_3 },
	{ 0xa3, 0xa3, 0x04,      ANY_PMC },
	{ 0xa3, 0xa3, 0x10,      ANY_PMC },
	{ 0xa3, 0xa3, 0x14,      ANY_PMC },
	{ 0xa3, 0xa3, ANY_UMASK, PMC0_TO_3 },
	{ 0xa8, 0xb0, ANY_UMASK, PMC0_TO_3 },
	{ 0xb7, 0xbd, ANY_UMASK, PMC0_TO_3 },
	{ 0xd0, 0xe6, ANY_UMASK, PMC0_TO_3 },
	{ 0xef, 0xf4, ANY_UMASK, PMC0_TO_3 },
	{}
};

#define SINCE_NEHALEM(offcore)						\
	.width = 48, .full_width_writes = true, .smi_count = true,	\
	.valid_bits[OFFCORE_0] = (offcore),				\
	.valid_bits[OFFCORE_1] = (offcore),				\
	.valid_bits[LOAD_LATENCY] = 0xffff,				\
	.valid_bits[PREFETCH_CONTROL] = 0xf

/* Without IBRS and STIBP, which would change Linux's other mitigations. */
#define STORE_BYPASS_CONTROL .valid_bits[SPECULATION_CONTROL] = 0x4
#define SINCE_HASWELL(offcore) SINCE_NEHALEM(offcore), STORE_BYPASS_CONTROL

static const struct pmu_type pmu_types[] = {
	{
		.name = "none", .smi_count = true,
	}, {
		.name = "core2", .version = 2, .general = 2, .fixed = 3, .width = 40,
		.restrictions = core2_restrictions,
	}, {
		.name = "ivybridge", .version = 3, .general = 4, .fixed = 3,
		SINCE_NEHALEM(0x3f807f8fff),
		.restrictions = ivybridge_restrictions,
	}, {
		.name = "haswell", .version = 3, .general = 4, .fixed = 3,
		SINCE_HASWELL(0x3fffff8fff),
		.restrictions = haswell_restrictions,
	}, {
		.name = "haswell8", .version = 3, .general = 8, .fixed = 3,
		SINCE_HASWELL(0x3fffff8fff),
		.restrictions = haswell_restrictions,
	}, {
		.name = "skylake", .version = 4, .general = 4, .fixed = 3,
		SINCE_HASWELL(0x3fffff8fff),
		.valid_bits[FRONTEND] = 0x7fff17,
		.valid_bits[TSX_FORCE_ABORT] = 0x1,
		.restrictions = skylake_restrictions,
	}, {
		.name = "tigerlake", .version = 5, .general = 8, .fixed = 4, .ibt = true,
		SINCE_HASWELL(0x3fffffbfff),
		.valid_bits[FRONTEND] = 0x7fff17,
		.restrictions = tigerlake_restrictions,
	},
};

/* clang-format on */

const struct pmu_type *pmu_type_chosen(void)
{
	const char *name = getenv("MODEL_PMU") ?: "none";

	for (size_t i = 0; i < ARRAY_SIZE(pmu_types); i++)
		if (!strcmp(pmu_types[i].name, name))
			return &pmu_types[i];
	error_report("MODEL_PMU: no PMU is called '%s'", name);
	_exit(EXIT_FAILURE);
}

uint64_t pmu_type_counters(const struct pmu_type *type)
{
	return (BIT_ULL(type->general) - 1) | (BIT_ULL(type->fixed) - 1)
						      << FIRST_FIXED;
}

bool pmu_type_allows(const struct pmu_type *type, uint64_t selector,
		     unsigned int counter)
{
	uint8_t code = selector, umask = selector >> 8;

	for (const struct restriction *rule = type->restrictions;
	     rule->counters; rule++)
		if (code >= rule->first && code <= rule->last &&
		    (rule->umask == ANY_UMASK || rule->umask == umask))
			return rule->counters & PMC(counter);
	return true;
}
