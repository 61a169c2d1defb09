/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_STATS_H
#define RAWPMU_STATS_H

#include <linux/types.h>

enum rawpmu_stat {
	RAWPMU_STAT_CLAIMS,
	RAWPMU_STAT_RUNS,
	RAWPMU_STAT_SAMPLES,
	RAWPMU_STAT_FAULTS,
	RAWPMU_STAT_TIMEOUTS,
	RAWPMU_STAT_DISTURBED,
	RAWPMU_STAT_FOREIGN_WRITES,
	RAWPMU_STATS
};

/* Both may be called in any context, NMI included. */
void rawpmu_stat_add(enum rawpmu_stat stat, u64 amount);
u64 rawpmu_stat_read(enum rawpmu_stat stat);

#endif
