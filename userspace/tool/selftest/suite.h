/* SPDX-License-Identifier: MIT */
/* Whether this machine's counters can be trusted. */
#ifndef RAWPMU_TOOL_SELFTEST_SUITE_H
#define RAWPMU_TOOL_SELFTEST_SUITE_H

#include <librawpmu.h>

/* Uses the request's cpus, by default all that are allowed, and wait and force. */
enum rawpmu_status rawpmu_selftest(const struct rawpmu_request *request,
				   FILE *out, struct rawpmu_error *error);

#endif
