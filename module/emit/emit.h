/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Writes the machine code that takes samples. It is freestanding, so that user
 * space can compile it too.
 */
#ifndef RAWPMU_EMIT_H
#define RAWPMU_EMIT_H

#include <rawpmu.h>

/* The memory that emitted code works in. It must lie within 2 GiB of it. */
struct rawpmu_frame {
	_Alignas(64) __u8 fpu_image[4096];
	__u64 areas[RAWPMU_AREAS];

	/* Set for each batch, which ends at `end` or after `deadline`. */
	__u64 cursor; /* the next slot's address; advanced by each sample */
	__u64 end;
	__u64 deadline; /* a TSC value */
	__u64 batch;

	/* Private to the emitted code. */
	__u64 caller_rsp;
	__u64 init_rax, init_rcx, init_rdx;
	__u64 inverted_disturbances;
	__u64 tsc;
	__u64 before[RAWPMU_MAX_COUNTERS];
	__u64 after[RAWPMU_MAX_COUNTERS];
};

/* What is the same for all routines of a run. */
struct rawpmu_harness {
	__u64 frame; /* its address */
	int has_xsave;
	/* For the gate window. With gate_msr 0, it is the rdpmc window. */
	__u32 gate_msr;
	__u64 gate_mask;
	/* A register whose low half changes with an SMI, or 0. */
	__u32 smi_msr;
	/* In its place at ring 3: a counter of the kernel's instructions. */
	int has_kernel_counter;
	__u32 kernel_counter_index;
	__u64 count_mask;
	__u32 counter_count;
	const __u32 *rdpmc_indexes;
};

struct rawpmu_snippet {
	const __u8 *init;
	const __u8 *body;
	__u32 init_size;
	__u32 body_size;
	__u32 copies;
	__u32 loops;
	__u32 offset;
	/* In place of init and body: functions within 2 GiB to call, or 0. */
	__u64 init_function;
	__u64 body_function;
};

struct rawpmu_text {
	__u8 *writable;
	__u64 address; /* where it runs; on a 64-byte boundary */
	__u32 size;
	__u32 used;
};

/* Offsets into the text. `entry` is a void (void) function: one batch. */
struct rawpmu_layout {
	__u32 entry;
	__u32 init;
	__u32 init_end;
	__u32 body;
	__u32 body_size;
	__u32 body_end;
	__u32 end;
};

static inline __u32 rawpmu_sample_size(__u32 counter_count)
{
	return sizeof(struct rawpmu_sample) + counter_count * sizeof(__u64);
}

/* Takes all but the code's bytes from a routine. */
struct rawpmu_snippet rawpmu_snippet_of(const struct rawpmu_routine *routine);

/* Clears the frame; the caller then fills in `areas`. */
void rawpmu_frame_init(struct rawpmu_frame *frame);

/* Appends one routine. Returns -1, having written nothing, if it is too big. */
int rawpmu_emit(struct rawpmu_text *text, const struct rawpmu_harness *harness,
		const struct rawpmu_snippet *snippet,
		struct rawpmu_layout *layout);

/* Sets the fault's place, offset and copy, from its ip and code. */
void rawpmu_locate(const struct rawpmu_layout *layout,
		   struct rawpmu_fault *fault);

#endif
