/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_SYSFS_H
#define RAWPMU_SYSFS_H

#include <linux/sysfs.h>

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

void rawpmu_stat_add(enum rawpmu_stat stat, u64 amount);

int rawpmu_sysfs_add_probe(const struct attribute *attr);
void rawpmu_sysfs_remove_probe(const struct attribute *attr);

int rawpmu_sysfs_init(void);
void rawpmu_sysfs_exit(void);

#endif
