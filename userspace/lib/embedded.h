/* SPDX-License-Identifier: MIT */
/* Files that the library carries with it, each followed by a NUL. */
#ifndef RAWPMU_LIB_EMBEDDED_H
#define RAWPMU_LIB_EMBEDDED_H

#include <stddef.h>

extern const char rawpmu_runner_program[], rawpmu_ring0_script[],
	rawpmu_ring0_strings[];
extern const size_t rawpmu_runner_program_size, rawpmu_ring0_script_size;

#endif
