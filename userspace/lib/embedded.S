/* SPDX-License-Identifier: MIT */

	.macro embed name, path
	.globl \name, \name\()_size
	.hidden \name, \name\()_size
\name:	.incbin "\path"
1:	.byte 0
	.balign 8
\name\()_size:
	.quad 1b - \name
	.endm

	.section .rodata
	embed rawpmu_runner_program, RUNNER
	embed rawpmu_ring0_script, userspace/lib/code/ring0.lds
	embed rawpmu_ring0_strings, userspace/lib/code/ring0_strings.s

	.section .note.GNU-stack, "", @progbits
