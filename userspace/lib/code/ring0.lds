/* SPDX-License-Identifier: MIT */
/* C for the module's arena. The linker puts other sections beside their like. */
SECTIONS
{
	. = rawpmu_text_address;
	.text : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	. = rawpmu_data_address;
	.data : { *(.data .data.*) }
	.got : { *(.got .got.*) }
	/* Nothing would run these, so they are kept in order to be refused. */
	.init_array : { KEEP(*(.init_array .init_array.* .ctors .ctors.*)) }
	.bss : { *(.bss .bss.* COMMON) }
	/DISCARD/ : { *(.eh_frame .eh_frame_hdr .note .note.*) }
}
