/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_PLACEHOLDER_H
#define RAWPMU_PLACEHOLDER_H

/*
 * Gives a placeholder to each online CPU that has none. -EBUSY means that
 * another pinned event is in the way. The caller must remove the placeholders
 * even after a failure.
 */
int rawpmu_placeholders_place(void);
void rawpmu_placeholders_remove(void);

#endif
