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
	.bss : { *(.bss .bss.* COMMON) }
	/DISCARD/ : { *(.eh_frame .eh_frame_hdr .note .note.*) }
}
