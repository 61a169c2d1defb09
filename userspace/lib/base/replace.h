/* SPDX-License-Identifier: MIT */
/* Replaces a file atomically, by writing a temporary file and renaming it. */
#ifndef RAWPMU_LIB_BASE_REPLACE_H
#define RAWPMU_LIB_BASE_REPLACE_H

#include <librawpmu.h>

typedef enum rawpmu_status rawpmu_print_fn(const void *context, FILE *out,
					   struct rawpmu_error *error);

/* After a failure the target is as it was. */
enum rawpmu_status rawpmu_replace(const char *path, rawpmu_print_fn *print,
				  const void *context,
				  struct rawpmu_error *error);
/* Whether rawpmu_replace() could write there. Nothing is changed. */
enum rawpmu_status rawpmu_replace_check(const char *path,
					struct rawpmu_error *error);

#endif
