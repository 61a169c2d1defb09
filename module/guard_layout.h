/* SPDX-License-Identifier: GPL-2.0-only */
/* What guard.c and guard_entry.S share. guard.c asserts the offsets. */
#ifndef RAWPMU_GUARD_LAYOUT_H
#define RAWPMU_GUARD_LAYOUT_H

/* A guard is one page: these fields at the bottom, a stack at the top. */
#define GUARD_KERNEL_RSP 0
#define GUARD_KERNEL_GS_BASE 8
#define GUARD_VECTOR 16
#define GUARD_FAULT_IP 24
#define GUARD_ERROR_CODE 32
#define GUARD_CR2 40
#define GUARD_NMI_TAKEN 48
#define GUARD_NMI_IP 56
#define GUARD_KERNEL_IDT 64
#define GUARD_PRIVATE_IDT 74

#define GUARD_NONE (-1) /* no vector, or no error code */
#define GUARD_STUB_SIZE 16

#ifndef __ASSEMBLY__
struct rawpmu_guard;

extern const char rawpmu_guard_stubs[];
void rawpmu_guard_call(struct rawpmu_guard *guard, const void *entry);
#endif

#endif
