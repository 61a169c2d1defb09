// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked code and its global data. Compiled code reaches its data through
 * 32-bit displacements, which rules out vmalloc, so the data lives in the
 * module's .bss.
 */
#include <linux/mm.h>
#include <linux/smp.h>
#include <linux/uaccess.h>

#include "../base/refusal.h"
#include "../guard/arena.h"
#include "image.h"

static struct {
	u8 guard_below[PAGE_SIZE];
	u8 data[PAGE_ALIGN(RAWPMU_DATA_KB * 1024)];
	u8 guard_above[PAGE_SIZE];
} memory __aligned(PAGE_SIZE);

static bool in_use;

static void flush_page(void *page)
{
	asm volatile("invlpg (%0)" : : "r"(page) : "memory");
}

/* The guard pages stay readable, because kmemleak scans all of a module's data. */
static void __init write_protect(void *page)
{
	unsigned int level;
	pte_t *entry = lookup_address((unsigned long)page, &level);

	if (level != PG_LEVEL_4K)
		return;
	native_set_pte(entry, pte_clear_flags(*entry, _PAGE_RW | _PAGE_DIRTY));
	on_each_cpu(flush_page, page, true);
}

void __init rawpmu_image_init(void)
{
	write_protect(memory.guard_below);
	write_protect(memory.guard_above);
}

void rawpmu_image_room(struct rawpmu_room *room)
{
	room->text_address = (unsigned long)rawpmu_arena_text;
	room->text_size = rawpmu_arena_size();
	room->data_address = (unsigned long)memory.data;
	room->data_size = sizeof(memory.data);
}

int rawpmu_image_load(const struct rawpmu_image *image,
		      struct rawpmu_text *text, struct rawpmu_head *head)
{
	if (!rawpmu_in_range(head, &image->text_size, 0, text->size) ||
	    !rawpmu_in_range(head, &image->data_size, 0, sizeof(memory.data)))
		return -EINVAL;
	in_use = image->text_size || image->data_size;
	text->used = image->text_size;
	if (copy_from_user(text->writable, u64_to_user_ptr(image->text),
			   image->text_size) ||
	    copy_from_user(memory.data, u64_to_user_ptr(image->data),
			   image->data_size))
		return -EFAULT;
	return 0;
}

bool rawpmu_image_contains(const struct rawpmu_image *image, u64 address)
{
	return address - (unsigned long)rawpmu_arena_text < image->text_size;
}

void rawpmu_image_wipe(void)
{
	if (in_use)
		memset(memory.data, 0, sizeof(memory.data));
	in_use = false;
}
