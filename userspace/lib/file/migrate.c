// SPDX-License-Identifier: MIT
#include "migrate.h"

#include "format.h"

rawpmu_migration_fn *const rawpmu_migrations[] = { NULL };

_Static_assert(sizeof(rawpmu_migrations) ==
		       RAWPMU_FILE_VERSION * sizeof(*rawpmu_migrations),
	       "each new format needs a migration from the one before");

const char *rawpmu_migrate(json_t *header, uint64_t version,
			   rawpmu_migration_fn *const *steps)
{
	const char *fault = NULL;

	for (steps += version - 1; *steps && !fault; steps++)
		fault = (*steps)(header);
	return fault;
}
