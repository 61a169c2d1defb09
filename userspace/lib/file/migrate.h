/* SPDX-License-Identifier: MIT */
/* Brings the header of an earlier format up to date, so that one reader serves all. */
#ifndef RAWPMU_LIB_FILE_MIGRATE_H
#define RAWPMU_LIB_FILE_MIGRATE_H

#include <jansson.h>
#include <stdint.h>

/* Rewrites a header for the next format. It returns what rawpmu_header_read() does. */
typedef const char *rawpmu_migration_fn(json_t *header);

/* The step from format 1 to 2, then from 2 to 3, and so on. It ends with NULL. */
extern rawpmu_migration_fn *const rawpmu_migrations[];

/* Takes each step from `version` on, up to the first that fails. */
const char *rawpmu_migrate(json_t *header, uint64_t version,
			   rawpmu_migration_fn *const *steps);

#endif
