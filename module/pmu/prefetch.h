/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PREFETCH_H
#define RAWPMU_PREFETCH_H

#include "backend.h"

/* `bits` points into the argument that starts with `head`. */
int rawpmu_prefetch_check(const struct rawpmu_caps *caps, const u32 *bits,
			  struct rawpmu_head *head);
/* Checks the caller's rights, and taints the kernel. */
int rawpmu_prefetch_permit(struct rawpmu_head *head);

/*
 * These act on the calling CPU. `stopped` holds the bits that resuming must
 * clear.
 */
bool rawpmu_prefetch_stop(const struct rawpmu_caps *caps, u32 bits,
			  u32 *stopped);
bool rawpmu_prefetch_is_stopped(const struct rawpmu_caps *caps, u32 bits);
void rawpmu_prefetch_resume(const struct rawpmu_caps *caps, u32 *stopped);

#endif
