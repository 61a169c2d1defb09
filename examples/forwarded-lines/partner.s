# SPDX-License-Identifier: MIT
# Takes the line at R14 out of every cache, then leaves it in the state LINE.
	.equiv modified, 1
	.equiv clean, 2
	.equiv flushed, 3

	clflush [r14]
	mfence
.if LINE == modified
	mov [r14], rax
.elseif LINE == clean
	mov rax, [r14]
.endif
	mfence
