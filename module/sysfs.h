/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_SYSFS_H
#define RAWPMU_SYSFS_H

int rawpmu_sysfs_init(void);
void rawpmu_sysfs_exit(void);

#endif
