/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Everything that runs under the private IDT, apart from the arena. None of it
 * may be a site that the kernel patches at run time: other CPUs plant their
 * INT3 first, and wait for this one only afterwards.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/irq_vectors.h>
#include <asm/msr-index.h>
#include <asm/nospec-branch.h>
#include <asm/page_types.h>
#include <asm/trapnr.h>

#include "guard_layout.h"

/* The CPU pushes SS, RSP, RFLAGS, CS, RIP and perhaps an error code. */
#define STACKED_IP (PAGE_SIZE - 5 * 8)

	.text

/*
 * void rawpmu_guard_call(struct rawpmu_guard *guard, const void *entry)
 *
 * Calls entry, and returns when it does or at the first exception or interrupt.
 */
SYM_FUNC_START(rawpmu_guard_call)
	push	%rbx
	push	%rbp
	push	%r12
	push	%r13
	push	%r14
	push	%r15
	pushf
	mov	%rdi, %rbx
	mov	%rsp, GUARD_KERNEL_RSP(%rbx)
	lidt	GUARD_PRIVATE_IDT(%rbx)
	ANNOTATE_RETPOLINE_SAFE
	call	*%rsi

	/* An NMI restarts this, so until the LIDT it must bear repeating. */
.Lland:
	mov	GUARD_KERNEL_RSP(%rbx), %rsp
	pushq	(%rsp)
	popf
	mov	$MSR_GS_BASE, %ecx
	rdmsr
	shl	$32, %rdx
	or	%rdx, %rax
	cmp	GUARD_KERNEL_GS_BASE(%rbx), %rax
	je	1f
	mov	GUARD_KERNEL_GS_BASE(%rbx), %eax
	mov	GUARD_KERNEL_GS_BASE + 4(%rbx), %edx
	wrmsr
1:	lidt	GUARD_KERNEL_IDT(%rbx)
	add	$8, %rsp
	pop	%r15
	pop	%r14
	pop	%r13
	pop	%r12
	pop	%rbp
	pop	%rbx
	RET

	/* IBT is off while the private IDT is loaded, so no ENDBR is needed. */
	.balign GUARD_STUB_SIZE, 0xcc
SYM_INNER_LABEL(rawpmu_guard_stubs, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	.set vector, 0
	.rept NR_VECTORS
	mov	$vector, %eax
	jmp	.Lrecord
	.balign GUARD_STUB_SIZE, 0xcc
	.set vector, vector + 1
	.endr

	/* On the guard's stack. Nothing returns, so no register is kept. */
.Lrecord:
	mov	%rsp, %rbx
	and	$-PAGE_SIZE, %rbx
	mov	STACKED_IP(%rbx), %rcx
	cmp	$X86_TRAP_NMI, %eax
	je	.Lrecord_nmi

	mov	%rcx, GUARD_FAULT_IP(%rbx)
	mov	%cr2, %rcx
	mov	%rcx, GUARD_CR2(%rbx)
	/* Go by the stack, not the vector: INT 14 pushes no error code. */
	movq	$GUARD_NONE, GUARD_ERROR_CODE(%rbx)
	lea	STACKED_IP(%rbx), %rcx
	cmp	%rcx, %rsp
	je	1f
	mov	(%rsp), %ecx
	mov	%rcx, GUARD_ERROR_CODE(%rbx)
	/* The vector goes last, so that an NMI leaves no half a record. */
1:	mov	%rax, GUARD_VECTOR(%rbx)
	jmp	.Lland

.Lrecord_nmi:
	mov	%rcx, GUARD_NMI_IP(%rbx)
	movq	$1, GUARD_NMI_TAKEN(%rbx)
	jmp	.Lland
SYM_FUNC_END(rawpmu_guard_call)
STACK_FRAME_NON_STANDARD rawpmu_guard_call
