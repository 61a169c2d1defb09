/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_WRITE_WATCH_H
#define RAWPMU_WRITE_WATCH_H

int rawpmu_write_watch_start(void);
void rawpmu_write_watch_stop(void);
void rawpmu_write_watch_exit(void);

#endif
