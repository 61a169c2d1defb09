/* SPDX-License-Identifier: GPL-2.0-only */
/* What each shape must look like, for the tests of the test machine. */
#ifndef SHAPE_FACTS_H
#define SHAPE_FACTS_H

#include <fcntl.h>

#include "bare.h"
#include "kselftest_harness.h"
#include "model_control.h"

#define BIT(n) (1ull << (n))
#define PERF_DRIVER "/sys/bus/event_source/devices/cpu"

/* Stated here again, not shared with the model, so that a slip in either shows. */
static const struct shape {
	const char *name;
	const char *driver; /* as Linux announces it */
	unsigned int model, version, general, fixed, width;
	uint16_t restricted_event;
	unsigned int wrong_counter, right_counter;
} shapes[] = {
	{ "core2", "Core2 events", 23, 2, 2, 3, 40, 0x0012, 0, 1 },
	{ "ivybridge", "IvyBridge events", 58, 3, 4, 3, 48, 0x0148, 0, 2 },
	{ "haswell", "Haswell events", 60, 3, 4, 3, 48, 0x0148, 0, 2 },
	{ "haswell8", "Haswell events", 60, 3, 8, 3, 48, 0x01d1, 4, 3 },
	{ "skylake", "Skylake events", 94, 4, 4, 3, 48, 0x01c0, 0, 1 },
	{ "tigerlake", "Icelake events", 140, 5, 8, 4, 48, 0x0148, 4, 3 },
	{ "virtual", "Haswell events", 60, 3, 4, 3, 48, 0x0148, 0, 2 },
	{ "nopmu", NULL, 60, 0, 0, 0, 0, 0, 0, 0 },
};

static const struct shape *shape;

static void find_shape(void)
{
	if (!in_test_machine())
		ksft_exit_skip(
			"this tests the test machine, and must run inside it\n");
	for (size_t i = 0; i < LENGTH(shapes); i++)
		if (shape_is(shapes[i].name))
			shape = &shapes[i];
	must(shape);
	pin_to(measured_cpu());
}

static bool msr_exists(uint32_t msr)
{
	uint64_t value;

	return msr_try_read(msr, &value);
}

/* Each turn is 4 instructions: 1 branch, 1 load and 1 store. */
static void known_loop(unsigned long turns)
{
	unsigned long cell = 0;

	asm volatile("1: mov %1, %%rax; mov %%rax, %1; dec %0; jnz 1b"
		     : "+r"(turns), "+m"(cell)
		     :
		     : "rax", "cc");
}

#endif
