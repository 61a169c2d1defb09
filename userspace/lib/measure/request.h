/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_MEASURE_REQUEST_H
#define RAWPMU_LIB_MEASURE_REQUEST_H

#include <librawpmu.h>

/*
 * Refuses what is out of range or makes no sense together, and settles the
 * samples, the unroll and the baseline where they were left open.
 */
enum rawpmu_status rawpmu_request_settle(struct rawpmu_request *request,
					 struct rawpmu_error *error);

/* Whether it can be a name in C and in assembly. */
bool rawpmu_is_identifier(const char *text);

#endif
