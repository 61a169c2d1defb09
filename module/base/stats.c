// SPDX-License-Identifier: GPL-2.0-only
/* Totals since the module was loaded, which sysfs shows. */
#include <linux/atomic.h>

#include "stats.h"

static atomic64_t stats[RAWPMU_STATS];

void rawpmu_stat_add(enum rawpmu_stat stat, u64 amount)
{
	atomic64_add(amount, &stats[stat]);
}

u64 rawpmu_stat_read(enum rawpmu_stat stat)
{
	return atomic64_read(&stats[stat]);
}
