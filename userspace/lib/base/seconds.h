/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_BASE_SECONDS_H
#define RAWPMU_LIB_BASE_SECONDS_H

#include <time.h>

static inline double rawpmu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
