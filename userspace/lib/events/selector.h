/* SPDX-License-Identifier: MIT */
/* The fields of an event selector, and sets of counters. */
#ifndef RAWPMU_LIB_EVENTS_SELECTOR_H
#define RAWPMU_LIB_EVENTS_SELECTOR_H

#include <librawpmu.h>

#define RAWPMU_SELECT_RINGS (RAWPMU_SELECT_USER | RAWPMU_SELECT_KERNEL)
#define RAWPMU_SELECT_UMASKS (RAWPMU_SELECT_UMASK | RAWPMU_SELECT_UMASK2)
#define RAWPMU_SELECT_TSX (RAWPMU_SELECT_IN_TX | RAWPMU_SELECT_IN_TXCP)
/* These say when and how to count, and not what. */
#define RAWPMU_SELECT_CONTROLS                                               \
	(RAWPMU_SELECT_RINGS | RAWPMU_SELECT_PIN | RAWPMU_SELECT_INTERRUPT | \
	 RAWPMU_SELECT_ENABLE)

/* Sets of counters have the layout of IA32_PERF_GLOBAL_CTRL. */
#define RAWPMU_FIRST_FIXED 32
#define RAWPMU_GENERAL_COUNTERS 0xffffffffULL
#define RAWPMU_FIXED_COUNTER(index) (1ULL << (RAWPMU_FIRST_FIXED + (index)))
#define RAWPMU_MAX_FIXED 8
#define RAWPMU_NOT_FIXED (-1)

/* The registers that an event can need besides its selector. */
#define RAWPMU_EXTRA_OFFCORE_0 (1U << 0)
#define RAWPMU_EXTRA_OFFCORE_1 (1U << 1)
#define RAWPMU_EXTRA_FRONTEND (1U << 2)
#define RAWPMU_EXTRA_LATENCY (1U << 3)
#define RAWPMU_EXTRA_OTHER (1U << 4)
#define RAWPMU_EXTRA_OFFCORE (RAWPMU_EXTRA_OFFCORE_0 | RAWPMU_EXTRA_OFFCORE_1)

#define RAWPMU_MSR_LATENCY 0x3f6

/* Gathers the bits of `mask`, which may have gaps, at the low end. */
static inline uint64_t rawpmu_field_get(uint64_t mask, uint64_t config)
{
	uint64_t value = 0;

	for (uint64_t bit = 1; mask; mask &= mask - 1, bit <<= 1)
		if (config & mask & -mask)
			value |= bit;
	return value;
}

/* Spreads `value` over the bits of `mask`. Bits that do not fit are lost. */
static inline uint64_t rawpmu_field_put(uint64_t mask, uint64_t value)
{
	uint64_t config = 0;

	for (; mask && value; mask &= mask - 1, value >>= 1)
		if (value & 1)
			config |= mask & -mask;
	return config;
}

static inline uint64_t rawpmu_event_code_mask(uint32_t vendor)
{
	return RAWPMU_SELECT_EVENT |
	       (vendor == RAWPMU_VENDOR_AMD ? RAWPMU_SELECT_AMD_EVENT : 0);
}

static inline uint64_t rawpmu_umask_mask(uint32_t vendor)
{
	return vendor == RAWPMU_VENDOR_AMD ? RAWPMU_SELECT_UMASK :
					     RAWPMU_SELECT_UMASKS;
}

/*
 * Intel's lists name fixed counter n as event 0, umask n + 1. This is a
 * pseudo-code, which no general counter accepts.
 */
static inline uint64_t rawpmu_fixed_code(int index)
{
	return rawpmu_field_put(RAWPMU_SELECT_UMASK, index + 1);
}

static inline int rawpmu_fixed_index(uint64_t config)
{
	int umask = (int)rawpmu_field_get(RAWPMU_SELECT_UMASKS, config);

	if ((config & RAWPMU_SELECT_EVENT) || umask > RAWPMU_MAX_FIXED)
		return RAWPMU_NOT_FIXED;
	return umask - 1;
}

#endif
