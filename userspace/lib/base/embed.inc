/* SPDX-License-Identifier: MIT */
/* For files that the library carries with it. */

	/* Defines `name`, the file's bytes and a NUL, and `name_size`. */
	.macro embed name, path
	.pushsection .rodata
	.globl \name, \name\()_size
	.hidden \name, \name\()_size
\name:	.incbin "\path"
1:	.byte 0
	.balign 8
\name\()_size:
	.quad 1b - \name
	.popsection
	.endm

	.section .note.GNU-stack, "", @progbits
