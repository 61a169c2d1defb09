/* SPDX-License-Identifier: GPL-2.0-only */
/* What each shape must look like, for the tests of the test machine. */
#ifndef SHAPE_FACTS_H
#define SHAPE_FACTS_H

#include <fcntl.h>

#include "bare.h"
#include "kselftest_harness.h"
#include "model_control.h"

#define BIT(n) (1ull << (n))
#define P_CORE 0x40
#define E_CORE 0x20

/*
 * Stated here again, not shared with the model, so that a slip in either shows.
 * A hybrid shape has a row for CPU 0 and then one for CPU 1.
 */
/* clang-format off */
static const struct shape {
	const char *name;
	const char *driver; /* as Linux announces it */
	unsigned int family, model, version, general, fixed_mask, width;
	uint16_t restricted_event;
	unsigned int wrong_counter, right_counter;
	unsigned int core_type;
} shapes[] = {
	{ "core2",     "Core2 events",      6,  23, 2,  2, 0x07, 40, 0x0012, 0, 1 },
	{ "ivybridge", "IvyBridge events",  6,  58, 3,  4, 0x07, 48, 0x0148, 0, 2 },
	{ "haswell",   "Haswell events",    6,  60, 3,  4, 0x07, 48, 0x0148, 0, 2 },
	{ "haswell8",  "Haswell events",    6,  60, 3,  8, 0x07, 48, 0x01d1, 4, 3 },
	{ "skylake",   "Skylake events",    6,  94, 4,  4, 0x07, 48, 0x01c0, 0, 1 },
	{ "tigerlake", "Icelake events",    6, 140, 5,  8, 0x0f, 48, 0x0148, 4, 3 },
	{ "alderlake", "Alderlake Hybrid",  6, 151, 5,  8, 0x0f, 48, 0x0148, 4, 3, P_CORE },
	{ "alderlake", "Alderlake Hybrid",  6, 151, 5,  6, 0x07, 48,      0, 0, 0, E_CORE },
	{ "lunarlake", "Lunarlake Hybrid",  6, 189, 6, 10, 0x0f, 48, 0x0148, 3, 2, P_CORE },
	{ "lunarlake", "Lunarlake Hybrid",  6, 189, 6,  8, 0x77, 48,      0, 0, 0, E_CORE },
	{ "zen2",      "Fam17h+ core",     23,  49, 1,  6,    0, 48 },
	{ "zen4",      "Fam17h+ core",     25,  17, 2,  6,    0, 48 },
	{ "virtual",   "Haswell events",    6,  60, 3,  4, 0x07, 48, 0x0148, 0, 2 },
	{ "nopmu",     NULL,                6,  60 },
};

/* clang-format on */

static inline const struct shape *shape_of_cpu(int cpu)
{
	const struct shape *found = shapes;

	while (!shape_is(found->name))
		must(++found < shapes + LENGTH(shapes));
	return found + (found->core_type && cpu % 2);
}

/* Moves to the measured CPU, and returns what it must look like. */
static inline const struct shape *enter_shape(void)
{
	if (!in_test_machine())
		ksft_exit_skip(
			"this tests the test machine, and must run inside it\n");
	pin_to(measured_cpu());
	return shape_of_cpu(measured_cpu());
}

/* The folder of Linux's driver for CPU 0. */
static inline const char *perf_driver(void)
{
	static const char hybrid[] = "/sys/bus/event_source/devices/cpu_core";

	return access(hybrid, F_OK) ? "/sys/bus/event_source/devices/cpu" :
				      hybrid;
}

static inline bool msr_exists(uint32_t msr)
{
	uint64_t value;

	return msr_try_read(msr, &value);
}

/* Each turn is 4 instructions: 1 branch, 1 load and 1 store. */
static inline void known_loop(unsigned long turns)
{
	unsigned long cell = 0;

	asm volatile("1: mov %1, %%rax; mov %%rax, %1; dec %0; jnz 1b"
		     : "+r"(turns), "+m"(cell)
		     :
		     : "rax", "cc");
}

#endif
