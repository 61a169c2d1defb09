// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Emits the harness around the measured code. From init to the end of the body,
 * the harness changes no flags, uses no stack, and borrows only RAX, RCX and
 * RDX, which it restores.
 *
 * The harness reads a disturbance count before and after each sample, and flags
 * the sample if the count has changed. The count is smi_msr at ring 0, and the
 * counter of the kernel's instructions at ring 3.
 *
 * In the gate window the counters stand still between samples, so one sample's
 * last reading is the next one's first. An SMI between samples breaks that,
 * because leaving SMM opens the gate. The harness then resynchronises: it
 * closes the gate and reads the counters again.
 */
#include "emit.h"
#include "x86_encoding.h"

#define BODY_ALIGNMENT 64

/* x87, SSE, AVX, AVX-512 and APX. XRSTOR ignores those that are not enabled. */
#define XSAVE_COMPONENTS 0x800e7
#define XSAVE_XMM (1 << 1)
#define XSAVE_ZMM16_31 (1 << 7)
#define FPU_IMAGE_CONTROL_WORD 0
#define FPU_IMAGE_MXCSR 24
#define FPU_IMAGE_XSTATE_BV 512

struct emitter {
	struct assembler a;
	const struct rawpmu_harness *harness;
	const struct rawpmu_snippet *snippet;
	/* Labels. A first pass, which writes nothing, finds their offsets. */
	__u64 sample, init, init_end, check, body, body_end;
	__u64 stamp, finish, resync;
};

#define FRAME(e, field) \
	((e)->harness->frame + __builtin_offsetof(struct rawpmu_frame, field))
#define FRAME_ITEM(e, array, i) (FRAME(e, array) + (i) * sizeof(__u64))
#define SLOT(field) __builtin_offsetof(struct rawpmu_sample, field)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static const enum x86_reg callee_saved[] = { RBX, RBP, R12, R13, R14, R15 };
static const enum x86_reg area_pointers[] = { R14, RDI, RSI, RBP, RSP };
static const enum x86_reg borrowed[] = { RAX, RCX, RDX };
static const enum x86_reg start_at_zero[] = { RBX, R8,	R9,  R10,
					      R11, R12, R13, R15 };

struct rawpmu_snippet rawpmu_snippet_of(const struct rawpmu_routine *routine)
{
	int calls = !!(routine->flags & RAWPMU_ROUTINE_CALLS);

	return (struct rawpmu_snippet){
		.init_size = routine->init_size,
		.body_size = routine->body_size,
		.copies = routine->copies,
		.loops = routine->loops,
		.offset = routine->offset,
		.init_function = calls ? routine->init : 0,
		.body_function = calls ? routine->body : 0,
	};
}

/*
 * XRSTOR loads these components from the image, and resets all others. On
 * Skylake-SP a register that was only reset delays each 512-bit instruction
 * that reads it. Loading the upper halves too would slow SSE code.
 */
static __u64 loaded_components(void)
{
	__u32 enabled, high;

	__asm__ volatile("xgetbv" : "=a"(enabled), "=d"(high) : "c"(0));
	return enabled & (XSAVE_XMM | XSAVE_ZMM16_31);
}

void rawpmu_frame_init(struct rawpmu_frame *frame, int has_xsave)
{
	const __u64 loaded = has_xsave ? loaded_components() : 0;
	const __u16 control_word = 0x37f;
	const __u32 mxcsr = 0x1f80;

	/*
	 * Apart from these fields, the reset state for FXRSTOR and XRSTOR
	 * is all zeros.
	 */
	__builtin_memset(frame, 0, sizeof(*frame));
	__builtin_memcpy(frame->fpu_image + FPU_IMAGE_CONTROL_WORD,
			 &control_word, sizeof(control_word));
	__builtin_memcpy(frame->fpu_image + FPU_IMAGE_MXCSR, &mxcsr,
			 sizeof(mxcsr));
	__builtin_memcpy(frame->fpu_image + FPU_IMAGE_XSTATE_BV, &loaded,
			 sizeof(loaded));
}

static void store_edx_eax(struct assembler *a, __u64 address)
{
	op_memory(a, OP_STORE32, RAX, address);
	op_memory(a, OP_STORE32, RDX, address + sizeof(__u32));
}

static void join_edx_eax(struct assembler *a)
{
	put(a, SHL_RDX_32);
	op_reg(a, OP_OR, RAX, RDX);
}

static void write_gate(struct emitter *e, __u64 mask)
{
	set_reg(&e->a, RCX, e->harness->gate_msr);
	set_reg(&e->a, RAX, (__u32)mask);
	set_reg(&e->a, RDX, mask >> 32);
	put(&e->a, WRMSR);
}

static void read_disturbances(struct emitter *e)
{
	if (e->harness->smi_msr) {
		set_reg(&e->a, RCX, e->harness->smi_msr);
		put(&e->a, RDMSR);
	} else if (e->harness->has_kernel_counter) {
		set_reg(&e->a, RCX, e->harness->kernel_counter_index);
		put(&e->a, RDPMC);
	} else {
		set_reg(&e->a, RAX, 0);
	}
}

/*
 * The count is stored inverted, so that LEA can subtract it without changing
 * the flags.
 */
static void save_disturbances(struct emitter *e)
{
	read_disturbances(e);
	put(&e->a, NOT_RAX);
	op_memory(&e->a, OP_STORE, RAX, FRAME(e, inverted_disturbances));
}

static void jump_if_disturbed(struct emitter *e, __u64 target)
{
	read_disturbances(e);
	op_memory(&e->a, OP_LOAD, RCX, FRAME(e, inverted_disturbances));
	put(&e->a, LEA_RCX_RCX_RAX_1);
	put(&e->a, JRCXZ_OVER_A_JUMP);
	jump(&e->a, target);
}

/* Each read is fenced, or it could overtake instructions that it should count. */
static void read_counters(struct emitter *e, __u64 array)
{
	__u32 i;

	for (i = 0; i < e->harness->counter_count; i++) {
		set_reg(&e->a, RCX, e->harness->rdpmc_indexes[i]);
		put(&e->a, LFENCE);
		put(&e->a, RDPMC);
		store_edx_eax(&e->a, array + i * sizeof(__u64));
	}
}

static int has_init(const struct rawpmu_snippet *snippet)
{
	return snippet->init_size || snippet->init_function;
}

static void zero(struct assembler *a, const enum x86_reg *regs, __u32 count)
{
	while (count--)
		op_reg(a, OP_XOR32, regs[count], regs[count]);
}

/* The body gets these back once the window is open. */
static void save_borrowed(struct emitter *e)
{
	op_memory(&e->a, OP_STORE, RAX, FRAME(e, init_rax));
	op_memory(&e->a, OP_STORE, RCX, FRAME(e, init_rcx));
	op_memory(&e->a, OP_STORE, RDX, FRAME(e, init_rdx));
}

static void emit_entry(struct emitter *e)
{
	struct assembler *a = &e->a;
	__u32 i;

	put(a, ENDBR64);
	for (i = 0; i < COUNT_OF(callee_saved); i++)
		push_reg(a, callee_saved[i]);
	op_memory(a, OP_STORE, RSP, FRAME(e, caller_rsp));
	/* With no init, these stay zero for the whole batch. */
	zero(a, borrowed, COUNT_OF(borrowed));
	save_borrowed(e);
	op_memory(a, OP_STORE, RAX, FRAME(e, flagged));
	/* No inverted count is 0, so each batch begins by resynchronising. */
	op_memory(a, OP_STORE, RAX, FRAME(e, inverted_disturbances));

	put(a, RDTSC);
	join_edx_eax(a);
	op_memory(a, OP_ADD, RAX, FRAME(e, warm_ticks));
	op_memory(a, OP_STORE, RAX, FRAME(e, warm_until));
}

static void emit_reset(struct emitter *e)
{
	struct assembler *a = &e->a;
	__u32 i;

	if (e->harness->has_xsave) {
		set_reg(a, RAX, XSAVE_COMPONENTS);
		set_reg(a, RDX, 0);
		put(a, XRSTOR64_RELATIVE);
	} else {
		put(a, FXRSTOR64_RELATIVE);
	}
	put_relative(a, FRAME(e, fpu_image));
	zero(a, start_at_zero, COUNT_OF(start_at_zero));
	if (has_init(e->snippet))
		zero(a, borrowed, COUNT_OF(borrowed));
	put(a, PUSH_2_POPF); /* bit 1 of the flags is always set */
	for (i = 0; i < COUNT_OF(area_pointers); i++)
		op_memory(a, OP_LOAD, area_pointers[i],
			  FRAME_ITEM(e, areas, i));
}

static void emit_opening(struct emitter *e)
{
	const struct rawpmu_harness *harness = e->harness;
	struct assembler *a = &e->a;

	if (e->snippet->loops)
		set_reg(a, R15, e->snippet->loops);
	if (has_init(e->snippet))
		save_borrowed(e);

	e->check = a->at;
	if (harness->gate_msr)
		jump_if_disturbed(e, e->resync);
	else
		save_disturbances(e);
	/* Wait for init to finish, or its tail would be timed. */
	put(a, LFENCE);
	put(a, RDTSC);
	store_edx_eax(a, FRAME(e, tsc));
	if (harness->gate_msr)
		write_gate(e, harness->gate_mask);
	else
		read_counters(e, FRAME(e, before));

	op_memory(a, OP_LOAD, RAX, FRAME(e, init_rax));
	op_memory(a, OP_LOAD, RCX, FRAME(e, init_rcx));
	op_memory(a, OP_LOAD, RDX, FRAME(e, init_rdx));
	put(a, LFENCE);
}

static __u32 body_size(const struct rawpmu_snippet *snippet)
{
	return snippet->body_function ? CALL_SIZE : snippet->body_size;
}

/* A direct call, because IBRS keeps an indirect one from being predicted. */
static void put_code(struct assembler *a, const __u8 *code, __u32 size,
		     __u64 function)
{
	if (function)
		call(a, function);
	else
		put_bytes(a, code, size);
}

static void emit_body(struct emitter *e)
{
	const struct rawpmu_snippet *snippet = e->snippet;
	struct assembler *a = &e->a;
	__u32 i;

	e->body = a->at;
	if (a->out && body_size(snippet))
		for (i = 0; i < snippet->copies; i++)
			put_code(a, snippet->body, snippet->body_size,
				 snippet->body_function);
	else
		a->at += (__u64)snippet->copies * body_size(snippet);
	e->body_end = a->at;
	if (snippet->loops) {
		put(a, DEC_R15);
		jump_if(a, IF_NOT_ZERO, e->body);
	}
}

static void emit_closing(struct emitter *e)
{
	put(&e->a, LFENCE);
	if (e->harness->gate_msr)
		write_gate(e, 0);
	else
		read_counters(e, FRAME(e, after));
}

/* Leaves the slot's address in RDI, and the TSC in R8. */
static void emit_record(struct emitter *e)
{
	const struct rawpmu_harness *harness = e->harness;
	struct assembler *a = &e->a;
	__u32 i;

	put(a, RDTSC);
	join_edx_eax(a);
	op_reg(a, OP_LOAD, R8, RAX);
	op_memory(a, OP_LOAD, RSP, FRAME(e, caller_rsp));
	op_memory(a, OP_LOAD, RDI, FRAME(e, cursor));
	op_memory(a, OP_LOAD, RSI, FRAME(e, tsc));
	op_at_rdi(a, OP_STORE, RSI, SLOT(tsc));
	op_reg(a, OP_SUB, RAX, RSI);
	op_at_rdi(a, OP_STORE, RAX, SLOT(ticks));

	set_reg(a, RSI, harness->count_mask);
	for (i = 0; i < harness->counter_count; i++) {
		if (harness->gate_msr) {
			set_reg(a, RCX, harness->rdpmc_indexes[i]);
			put(a, RDPMC);
			join_edx_eax(a);
		} else {
			op_memory(a, OP_LOAD, RAX, FRAME_ITEM(e, after, i));
		}
		op_memory(a, OP_SUB, RAX, FRAME_ITEM(e, before, i));
		op_memory(a, OP_ADD_TO_MEMORY, RAX, FRAME_ITEM(e, before, i));
		op_reg(a, OP_AND, RAX, RSI); /* modulo the counter's width */
		op_at_rdi(a, OP_STORE, RAX, SLOT(counts) + i * sizeof(__u64));
	}
}

static void emit_next_sample(struct emitter *e)
{
	struct assembler *a = &e->a;
	__u64 slot_size = rawpmu_sample_size(e->harness->counter_count +
					     e->harness->spare_slots);
	__u64 flag = e->harness->has_kernel_counter ? RAWPMU_SAMPLE_KERNEL_RAN :
						      RAWPMU_SAMPLE_SMI;

	/*
	 * RBX holds the batch number in its low half, and the sample's flags
	 * above that.
	 */
	op_memory(a, OP_LOAD, RBX, FRAME(e, batch));
	/*
	 * Finish reading the counters first, so that the check covers those
	 * reads.
	 */
	put(a, LFENCE);
	read_disturbances(e);
	put(a, NOT_RAX);
	op_memory(a, OP_CMP, RAX, FRAME(e, inverted_disturbances));
	jump_if(a, IF_ZERO, e->stamp);
	set_reg(a, RAX, flag << 32);
	op_reg(a, OP_OR, RBX, RAX);
	op_memory(a, OP_STORE, RAX, FRAME(e, flagged));
	e->stamp = a->at;
	op_at_rdi(a, OP_STORE, RBX, SLOT(batch));

	/* With no branch, so that warm-up trains the predictor on the recorded path. */
	increment(a, FRAME(e, runs));
	op_at_rdi(a, OP_LEA, RDI, slot_size);
	op_memory(a, OP_CMP_MEMORY, R8, FRAME(e, warm_until));
	subtract_carry(a, FRAME(e, skip));
	load_if(a, IF_NOT_NEGATIVE, RDI, FRAME(e, cursor));
	op_memory(a, OP_STORE, RDI, FRAME(e, cursor));
	op_memory(a, OP_CMP, RDI, FRAME(e, end));
	jump_if(a, IF_NOT_BELOW, e->finish);
	op_memory(a, OP_CMP, R8, FRAME(e, deadline));
	jump_if(a, IF_BELOW, e->sample);
}

static void emit_finish(struct emitter *e)
{
	__u32 i = COUNT_OF(callee_saved);

	e->finish = e->a.at;
	while (i--)
		pop_reg(&e->a, callee_saved[i]);
	put(&e->a, RET_INT3);
}

/*
 * The disturbance count is saved first, so that an SMI in this code causes
 * another resynchronisation.
 */
static void emit_resync(struct emitter *e)
{
	e->resync = e->a.at;
	save_disturbances(e);
	write_gate(e, 0);
	read_counters(e, FRAME(e, before));
	jump(&e->a, e->check);
}

static void emit_routine(struct emitter *e)
{
	e->a.at = 0;
	emit_entry(e);
	e->sample = e->a.at;
	emit_reset(e);
	e->init = e->a.at;
	put_code(&e->a, e->snippet->init, e->snippet->init_size,
		 e->snippet->init_function);
	e->init_end = e->a.at;
	emit_opening(e);
	emit_body(e);
	emit_closing(e);
	emit_record(e);
	emit_next_sample(e);
	emit_finish(e);
	if (e->harness->gate_msr)
		emit_resync(e);
}

int rawpmu_emit(struct rawpmu_text *text, const struct rawpmu_harness *harness,
		const struct rawpmu_snippet *snippet,
		struct rawpmu_layout *layout)
{
	struct emitter e = { .harness = harness, .snippet = snippet };
	__u64 start;

	emit_routine(&e);
	/* Moving the whole routine aligns the body without a single NOP. */
	start = text->used +
		(snippet->offset - (text->used + e.body)) % BODY_ALIGNMENT;
	if (start + e.a.at > text->size)
		return -1;

	e.a.out = text->writable + start;
	e.a.origin = text->address + start;
	emit_routine(&e);
	text->used = start + e.a.at;
	*layout = (struct rawpmu_layout){
		.entry = start,
		.init = start + e.init,
		.init_end = start + e.init_end,
		.body = start + e.body,
		.body_size = body_size(snippet),
		.body_end = start + e.body_end,
		.end = text->used,
	};
	return 0;
}

void rawpmu_locate(const struct rawpmu_layout *layout,
		   struct rawpmu_fault *fault)
{
	__u64 offset = fault->ip - fault->code;

	if (offset < layout->init || offset >= layout->end) {
		fault->place = RAWPMU_PLACE_ELSEWHERE;
	} else if (offset < layout->init_end) {
		fault->place = RAWPMU_PLACE_INIT;
		fault->offset = offset - layout->init;
	} else if (offset < layout->body) {
		fault->place = RAWPMU_PLACE_AFTER_INIT;
	} else if (offset < layout->body_end) {
		fault->place = RAWPMU_PLACE_BODY;
		fault->copy = (offset - layout->body) / layout->body_size;
		fault->offset = (offset - layout->body) % layout->body_size;
	} else {
		fault->place = RAWPMU_PLACE_AFTER_BODY;
	}
}
