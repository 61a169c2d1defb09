/* SPDX-License-Identifier: MIT */
/* The runner's executable, which embedded.S carries. */
#ifndef RAWPMU_LIB_MEASURE_RUN_EMBEDDED_H
#define RAWPMU_LIB_MEASURE_RUN_EMBEDDED_H

#include <stddef.h>

extern const char rawpmu_runner_program[];
extern const size_t rawpmu_runner_program_size;

#endif
