# SPDX-License-Identifier: MIT
# What a compiler may call even in freestanding code. These are the plain string
# instructions, not libc's tuned routines. A file's own definitions win.

.macro function name
	.section .text.\name, "ax"
	.weak \name
	.type \name, @function
\name:
.endm

function memset
	mov r8, rdi
	mov eax, esi
	mov rcx, rdx
	rep stosb
	mov rax, r8
	ret

function memcpy
	mov rax, rdi
	mov rcx, rdx
	rep movsb
	ret

function memmove
	mov rax, rdi
	mov rcx, rdx
	mov r8, rdi
	sub r8, rsi
	cmp r8, rdx
	jae 1f			# forwards, unless that would overwrite the source
	lea rsi, [rsi + rdx - 1]
	lea rdi, [rdi + rdx - 1]
	std
1:	rep movsb
	cld
	ret

function memcmp
	mov rcx, rdx
	xor eax, eax		# sets ZF, for a length of 0
	repe cmpsb
	je 1f
	movzx eax, byte ptr [rdi - 1]
	movzx ecx, byte ptr [rsi - 1]
	sub eax, ecx
1:	ret

function bcmp
	jmp memcmp

function memchr
	mov eax, esi
	mov rcx, rdx
	test rsp, rsp		# clears ZF, for a length of 0
	repne scasb
	mov eax, 0
	jne 1f
	lea rax, [rdi - 1]
1:	ret

function strlen
	xor eax, eax
	mov rcx, -1
	repne scasb
	mov rax, -2
	sub rax, rcx
	ret

.section .note.GNU-stack, "", @progbits
