// SPDX-License-Identifier: GPL-2.0-only
/*
 * Data areas for uploaded code. vmalloc leaves an unmapped page after each
 * area, but the mapping before it may come from vm_map_ram(), which leaves
 * none. So each area unmaps its own first page, to make a stack overflow fault.
 */
#include <linux/kmemleak.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "areas.h"

void *rawpmu_area_create(size_t size, unsigned int cpu)
{
	void *memory = vmalloc_node(PAGE_SIZE + size, cpu_to_node(cpu));
	unsigned int level;
	pte_t *entry;

	if (!memory)
		return NULL;
	kmemleak_no_scan(memory);
	entry = lookup_address((unsigned long)memory, &level);
	/*
	 * The page was never touched, so no TLB holds it. vfree() keeps its own
	 * list of pages, and still frees it.
	 */
	if (level == PG_LEVEL_4K)
		native_set_pte(entry, native_make_pte(0));
	return memset(memory + PAGE_SIZE, 0, size);
}

void rawpmu_area_destroy(void *area)
{
	if (area)
		vfree(area - PAGE_SIZE);
}
