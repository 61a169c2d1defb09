// SPDX-License-Identifier: MIT
/*
 * Stores to the stack, at addresses that are known late, between loads from the
 * heap. How the two line up changes with each launch.
 */
#include <stdlib.h>

#define COUNT 512

static unsigned int *steps;
volatile unsigned int result;

/* rawpmu calls this before each sample, so it allocates only the first time. */
void prepare(void)
{
	if (steps)
		return;
	steps = malloc(COUNT * sizeof(*steps));
	if (!steps)
		abort();
	for (unsigned int i = 0; i < COUNT; i++)
		steps[i] = i * 7 + 1;
}

void work(void)
{
	volatile unsigned int scratch[COUNT];
	unsigned int at = 0;

	for (unsigned int i = 0; i < COUNT; i++) {
		at = (at * 5 + steps[i]) % COUNT;
		scratch[at] = i;
	}
	result = scratch[at];
}
