/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_ARENA_H
#define RAWPMU_ARENA_H

#include <asm/page_types.h>

extern const u8 rawpmu_arena_text[];
extern const u32 rawpmu_arena_pages;

static inline u32 rawpmu_arena_size(void)
{
	return rawpmu_arena_pages * PAGE_SIZE;
}

int rawpmu_arena_init(void);
void rawpmu_arena_exit(void);

/* Returns a writable alias of the arena, full of INT3, or NULL. */
u8 *rawpmu_arena_open(void);
/* Unmaps the alias. The next wipe covers the first `used` bytes. */
void rawpmu_arena_close(u8 *alias, u32 used);
void rawpmu_arena_wipe(void);

#endif
