/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_IMAGE_H
#define RAWPMU_IMAGE_H

#include "../emit/emit.h"

void rawpmu_image_init(void);
void rawpmu_image_room(struct rawpmu_room *room);

/*
 * Copies the text to the start of an empty arena, and the data to the address
 * that ROOM gave.
 */
int rawpmu_image_load(const struct rawpmu_image *image,
		      struct rawpmu_text *text, struct rawpmu_head *head);
bool rawpmu_image_contains(const struct rawpmu_image *image, u64 address);
void rawpmu_image_wipe(void);

#endif
