/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_REFUSAL_H
#define RAWPMU_REFUSAL_H

#include <rawpmu.h>

/* Stores the reason for the caller, and returns its negative errno. */
int rawpmu_refuse(struct rawpmu_head *head, enum rawpmu_reason reason,
		  u32 detail);

/* `field` points into the argument that starts with `head`. */
static inline int rawpmu_refuse_invalid(struct rawpmu_head *head,
					const void *field)
{
	return rawpmu_refuse(head, RAWPMU_REASON_INVALID, field - (void *)head);
}

/* On failure, both store the reason in `head`, and the caller returns -EINVAL. */
bool rawpmu_in_range(struct rawpmu_head *head, const u32 *field, u32 min,
		     u32 max);
bool rawpmu_is_zero(struct rawpmu_head *head, const void *field, size_t size);

#endif
