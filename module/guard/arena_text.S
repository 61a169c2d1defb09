/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The arena, which holds the measured code. Modules cannot allocate executable
 * memory, so it is part of the module's text. The section must have contents,
 * because objtool crashes on an executable section without any.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/nospec-branch.h>
#include <asm/page_types.h>

#define INT3 0xcc

	.section .text.rawpmu_arena, "ax", @progbits
	.balign PAGE_SIZE, INT3
SYM_CODE_START_NOALIGN(rawpmu_arena_text)
	ANNOTATE_NOENDBR
	.set page, 0
	.rept RAWPMU_ARENA_KB * 1024 / PAGE_SIZE
	/*
	 * This makes each page unique, so that check_pages() can tell them
	 * apart.
	 */
	nopl (0x10000 + page)(%rax)
	.balign PAGE_SIZE, INT3
	.set page, page + 1
	.endr
SYM_CODE_END(rawpmu_arena_text)

	.section .rodata
	.balign 4
SYM_DATA(rawpmu_arena_pages, .long RAWPMU_ARENA_KB * 1024 / PAGE_SIZE)
