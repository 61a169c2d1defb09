/* SPDX-License-Identifier: MIT */
/* Links C for the module's arena. Unnamed sections go beside similar ones. */
SECTIONS
{
	. = rawpmu_text_address;
	.text : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	. = rawpmu_data_address;
	.data : { *(.data .data.*) }
	.got : { *(.got .got.*) }
	/*
	 * Ring 0 runs no constructors. Keep them, so that linked.c can refuse
	 * them.
	 */
	.init_array : { KEEP(*(.init_array .init_array.* .ctors .ctors.*)) }
	.bss : { *(.bss .bss.* COMMON) }
	/DISCARD/ : { *(.eh_frame .eh_frame_hdr .note .note.*) }
}
