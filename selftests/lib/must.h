/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_MUST_H
#define SELFTESTS_MUST_H

#include <stdio.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* An assertion for helpers, which have no harness at hand: it fails the test. */
#define must(condition)                                               \
	do {                                                          \
		if (!(condition)) {                                   \
			printf("# %s:%d: not true: %s (errno: %m)\n", \
			       __FILE__, __LINE__, #condition);       \
			exit(EXIT_FAILURE);                           \
		}                                                     \
	} while (0)

/* Polls for up to 20 s. */
#define must_become(condition)                                  \
	do {                                                    \
		for (int tries = 0; !(condition); usleep(5000)) \
			must(tries++ < 4000 && #condition);     \
	} while (0)

#endif
