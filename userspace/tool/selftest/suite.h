/* SPDX-License-Identifier: MIT */
/* Whether this machine's counters can be trusted. */
#ifndef RAWPMU_TOOL_SELFTEST_SUITE_H
#define RAWPMU_TOOL_SELFTEST_SUITE_H

#include <librawpmu.h>

/* Reads only `wait`, `force` and `cpus` (by default, all allowed) from the request. */
enum rawpmu_status selftest_run(const struct rawpmu_request *request, FILE *out,
				struct rawpmu_error *error);

#endif
