/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_RANDOM_CALLS_H
#define SELFTESTS_RANDOM_CALLS_H

#define IOCTL_COUNT 9

struct call_outcomes {
	unsigned int accepted[IOCTL_COUNT], refused[IOCTL_COUNT];
};

/*
 * Makes valid calls, damages most of them, and throws them at the device in
 * random order. Fails the test if an answer breaks the ABI's general rules.
 * The watchdog must be off.
 */
struct call_outcomes make_random_calls(unsigned int seed, unsigned int count);

#endif
