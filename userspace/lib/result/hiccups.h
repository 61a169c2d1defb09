/* SPDX-License-Identifier: MIT */
/*
 * How often the machine delays code by itself: interrupts, the hypervisor, a sibling
 * that wakes. The timer cannot see these in a sample, so its control counts them.
 */
#ifndef RAWPMU_LIB_RESULT_HICCUPS_H
#define RAWPMU_LIB_RESULT_HICCUPS_H

#define RAWPMU_HICCUP_SIZES 3

/* The delays of at least 50 ns, 500 ns and 5 us are counted. */
static inline double rawpmu_hiccup_ns(int size)
{
	return size ? 10 * rawpmu_hiccup_ns(size - 1) : 50;
}

/* All zeros if they were not watched. */
struct rawpmu_hiccups {
	double per_second[RAWPMU_HICCUP_SIZES];
};

#endif
