/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_BASE_ERROR_H
#define RAWPMU_LIB_BASE_ERROR_H

#include <librawpmu.h>

void rawpmu_set_error(struct rawpmu_error *error, enum rawpmu_status status,
		      const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* These are macros so that static analysis sees the status. %m is allowed. */
#define rawpmu_fail(error, ...) \
	(rawpmu_set_error(error, RAWPMU_FAILED, __VA_ARGS__), RAWPMU_FAILED)
#define rawpmu_bad_input(error, ...)                             \
	(rawpmu_set_error(error, RAWPMU_BAD_INPUT, __VA_ARGS__), \
	 RAWPMU_BAD_INPUT)
#define rawpmu_no_memory(error) rawpmu_fail(error, "out of memory")

#endif
