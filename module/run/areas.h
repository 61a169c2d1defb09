/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_AREAS_H
#define RAWPMU_AREAS_H

#include <linux/types.h>

/* Returns zeroed memory on that CPU's node, between two unmapped pages, or NULL. */
void *rawpmu_area_create(size_t size, unsigned int cpu);
void rawpmu_area_destroy(void *area);

#endif
