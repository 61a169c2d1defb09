/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The layout of a snippet's data areas, in both rings. A load waits for an earlier
 * store whose address has the same low 12 bits, so the five pointers are spread
 * evenly over a page. The first, R14, is page-aligned.
 */
#ifndef RAWPMU_EMIT_AREA_LAYOUT_H
#define RAWPMU_EMIT_AREA_LAYOUT_H

#include <rawpmu.h>

#define RAWPMU_AREA_PAGE 4096
#define RAWPMU_AREA_STAGGER (13 * 64)

/* From the start of an area to its pointer. They are in the order of rawpmu_fault.areas. */
static inline __u32 rawpmu_area_pointer(unsigned int area)
{
	/* RSI and RDI are two steps apart, for the sake of copies. */
	static const __u8 steps[RAWPMU_AREAS] = { 0, 3, 1, 2, 4 };

	return RAWPMU_AREA_SIZE / 2 + steps[area] * RAWPMU_AREA_STAGGER;
}

/* Whole pages, with at least half of RAWPMU_AREA_SIZE on each side of the pointer. */
static inline __u32 rawpmu_area_size(unsigned int area)
{
	return RAWPMU_AREA_SIZE + (area ? RAWPMU_AREA_PAGE : 0);
}

#endif
