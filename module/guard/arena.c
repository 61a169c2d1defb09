// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arena is read-only text, so it is written through a temporary writable
 * alias.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <asm/text-patching.h>

#include "arena.h"

static struct page **pages __ro_after_init;
static u32 dirty_size;

static u8 *map_alias(void)
{
	return vmap(pages, rawpmu_arena_pages, VM_MAP, PAGE_KERNEL);
}

/*
 * vmalloc_to_page() can race with the kernel's merging of module text into huge
 * pages. So check that the pages are the arena's before the first write.
 */
static int __init check_pages(void)
{
	u8 *alias = map_alias();
	bool same;

	if (!alias)
		return -ENOMEM;
	same = !memcmp(alias, rawpmu_arena_text, rawpmu_arena_size());
	vunmap(alias);
	return same ? 0 : -EAGAIN;
}

int __init rawpmu_arena_init(void)
{
	unsigned int i;
	int err = -EAGAIN;

	pages = kcalloc(rawpmu_arena_pages, sizeof(*pages), GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	for (i = 0; i < rawpmu_arena_pages; i++) {
		pages[i] = vmalloc_to_page(rawpmu_arena_text + i * PAGE_SIZE);
		if (!pages[i])
			goto err_pages;
	}
	err = check_pages();
	if (err)
		goto err_pages;
	dirty_size = rawpmu_arena_size();
	return 0;

err_pages:
	kfree(pages);
	return err;
}

void rawpmu_arena_exit(void)
{
	kfree(pages);
}

/* This wipes the arena too, in case rawpmu_arena_wipe() could not map an alias. */
u8 *rawpmu_arena_open(void)
{
	u8 *alias = map_alias();

	if (alias)
		memset(alias, INT3_INSN_OPCODE, dirty_size);
	return alias;
}

void rawpmu_arena_close(u8 *alias, u32 used)
{
	dirty_size = used;
	vunmap(alias);
}

void rawpmu_arena_wipe(void)
{
	u8 *alias = dirty_size ? rawpmu_arena_open() : NULL;

	if (alias)
		rawpmu_arena_close(alias, 0);
}
