/* SPDX-License-Identifier: MIT */
/* Checks every counter of one CPU against code with known counts. */
#ifndef RAWPMU_TOOL_SELFTEST_KNOWN_COUNTS_H
#define RAWPMU_TOOL_SELFTEST_KNOWN_COUNTS_H

#include <librawpmu.h>

/* Prints a table, and adds the number of faulty counters to `wrong`. */
enum rawpmu_status known_counts_check(int device, const struct rawpmu_info *cpu,
				      FILE *out, unsigned int *wrong,
				      struct rawpmu_error *error);

#endif
