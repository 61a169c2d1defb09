// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Generates the code that keeps the tallies. It follows the instruction's own
 * code, so an instruction that faults, or that QEMU restarts, adds nothing.
 */
#include "model.h"

#include "exec/exec-all.h"
#include "tcg/tcg-op.h"
#include "tcg/tcg-internal.h"
#include "exec/helper-proto.h"
#include "exec/helper-gen.h"
#include "exec/translator.h"

#define LOAD BIT(MODEL_LOADS)
#define STORE BIT(MODEL_STORES)
#define BRANCH BIT(MODEL_BRANCHES)
#define SERIALISING BIT(MODEL_SERIALISING)

#define VEX_3_BYTES 0xc4
#define VEX_2_BYTES 0xc5
#define VEX_L 0x4

/* Helpers that access memory for an instruction, by the start of their names. */
static const struct {
	const char *prefix;
	unsigned int accesses;
} memory_helpers[] = {
	{ "atomic_", LOAD | STORE },
	{ "cmpxchg", LOAD | STORE },
	{ "fbld", LOAD },
	{ "fbst", STORE },
	{ "fldenv", LOAD },
	{ "fldt", LOAD },
	{ "frstor", LOAD },
	{ "fsave", STORE },
	{ "fstenv", STORE },
	{ "fstt", STORE },
	{ "fxrstor", LOAD },
	{ "fxsave", STORE },
	{ "iret", LOAD },
	{ "maskmov", STORE },
	{ "vpgather", LOAD },
	{ "vpmaskmovd_st", STORE },
	{ "vpmaskmovq_st", STORE },
	{ "xrstor", LOAD },
	{ "xsave", STORE },
};

static unsigned int accesses_of_op(TCGOp *op)
{
	const char *name;

	switch (op->opc) {
	case INDEX_op_qemu_ld_i32:
	case INDEX_op_qemu_ld_i64:
		return LOAD;
	case INDEX_op_qemu_st_i32:
	case INDEX_op_qemu_st8_i32:
	case INDEX_op_qemu_st_i64:
		return STORE;
	case INDEX_op_call:
		name = tcg_call_info(op)->name;
		for (size_t i = 0; i < ARRAY_SIZE(memory_helpers); i++)
			if (g_str_has_prefix(name, memory_helpers[i].prefix))
				return memory_helpers[i].accesses;
		return 0;
	default:
		return 0;
	}
}

static uint8_t modrm(const struct model_insn *insn)
{
	return translator_ldub(insn->env, insn->block, insn->modrm_pc);
}

static unsigned int modrm_reg(const struct model_insn *insn)
{
	return extract32(modrm(insn), 3, 3);
}

static bool has_memory_operand(const struct model_insn *insn)
{
	return modrm(insn) < 0xc0;
}

static bool is_near_indirect_branch(const struct model_insn *insn)
{
	return insn->opcode == 0xff &&
	       (modrm_reg(insn) == 2 || modrm_reg(insn) == 4);
}

/* The tallies, as bits, that follow from the opcode. */
static unsigned int classify(const struct model_insn *insn)
{
	switch (insn->opcode) {
	case 0x70 ... 0x7f: /* Jcc */
	case 0x180 ... 0x18f:
	case 0xe0 ... 0xe3: /* LOOPcc, JRCXZ */
	case 0x9a: /* CALL, JMP */
	case 0xe8 ... 0xeb:
	case 0xc2 ... 0xc3: /* RET */
	case 0xca ... 0xcb:
	case 0xcc ... 0xcd: /* INT3, INT */
	case 0x105: /* SYSCALL */
	case 0x107: /* SYSRET */
	case 0x134 ... 0x135: /* SYSENTER, SYSEXIT */
		return BRANCH;
	case 0xff: /* indirect CALL and JMP are /2 to /5 */
		return modrm_reg(insn) >= 2 && modrm_reg(insn) <= 5 ? BRANCH :
								      0;
	case 0xcf: /* IRET */
		return BRANCH | SERIALISING;
	case 0x108 ... 0x109: /* INVD, WBINVD */
	case 0x122 ... 0x123: /* MOV to a control or debug register */
	case 0x1a2: /* CPUID */
		return SERIALISING;
	case 0x100: /* LLDT and LTR are /2 and /3 */
		return modrm_reg(insn) == 2 || modrm_reg(insn) == 3 ?
			       SERIALISING :
			       0;
	case 0x101: /* LGDT, LIDT and INVLPG are /2, /3 and /7 */
		if (!has_memory_operand(insn))
			return 0;
		return BIT(modrm_reg(insn)) & (BIT(2) | BIT(3) | BIT(7)) ?
			       SERIALISING :
			       0;
	case 0x1ae: /* LFENCE, MFENCE and SFENCE are /5 to /7 */
		return !has_memory_operand(insn) && modrm_reg(insn) >= 5 ?
			       SERIALISING :
			       0;
	case 0x130:
		return BIT(MODEL_WRMSRS);
	case 0x132:
		return BIT(MODEL_RDMSRS);
	default:
		return 0;
	}
}

static void gen_add(const struct model_insn *insn, enum model_tally tally,
		    int amount)
{
	size_t offset = offsetof(CPUX86State, model_tally[insn->ring][tally]);
	TCGv_i64 value = tcg_temp_new_i64();

	tcg_gen_ld_i64(value, cpu_env, offset);
	tcg_gen_addi_i64(value, value, amount);
	tcg_gen_st_i64(value, cpu_env, offset);
	tcg_temp_free_i64(value);
}

/* A VEX prefix with its L bit set. */
static bool is_wide_vector(const struct model_insn *insn)
{
	target_ulong pc = insn->block->pc_next;
	uint8_t first;

	if (insn->opcode != -1)
		return false;
	first = translator_ldub(insn->env, insn->block, pc);
	if (first != VEX_2_BYTES && first != VEX_3_BYTES)
		return false;
	pc += first == VEX_2_BYTES ? 1 : 2;
	return translator_ldub(insn->env, insn->block, pc) & VEX_L;
}

/* All CPUs share the generated code, so it must look their state up. */
static TCGv_ptr gen_model_pointer(void)
{
	TCGv_ptr model = tcg_temp_new_ptr();

	tcg_gen_ld_ptr(model, cpu_env, offsetof(CPUX86State, model));
	return model;
}

static void gen_count_wide_vector(void)
{
	size_t offset = offsetof(struct model_cpu, rough.wide_instructions);
	TCGv_ptr model = gen_model_pointer();
	TCGv_i64 value = tcg_temp_new_i64();

	tcg_gen_ld_i64(value, model, offset);
	tcg_gen_addi_i64(value, value, 1);
	tcg_gen_st_i64(value, model, offset);
	tcg_temp_free_i64(value);
	tcg_temp_free_ptr(model);
}

static void gen_indirect_stall(int ring)
{
	size_t offset = offsetof(CPUX86State, model_tally[ring][MODEL_STALLS]);
	TCGv_i64 stalls = tcg_temp_new_i64(), more = tcg_temp_new_i64();
	TCGv_ptr model = gen_model_pointer();

	tcg_gen_ld_i64(more, model,
		       offsetof(struct model_cpu, indirect_stall[ring]));
	tcg_gen_ld_i64(stalls, cpu_env, offset);
	tcg_gen_add_i64(stalls, stalls, more);
	tcg_gen_st_i64(stalls, cpu_env, offset);
	tcg_temp_free_ptr(model);
	tcg_temp_free_i64(more);
	tcg_temp_free_i64(stalls);
}

/* QEMU splits wide accesses, so any number of its loads or stores makes one. */
static void gen_accesses(const struct model_insn *insn)
{
	bool is_cmps = insn->opcode == 0xa6 || insn->opcode == 0xa7;
	unsigned int accesses = 0;

	for (TCGOp *op = QTAILQ_NEXT(insn->start, link); op;
	     op = QTAILQ_NEXT(op, link))
		accesses |= accesses_of_op(op);
	if (accesses & LOAD)
		gen_add(insn, MODEL_LOADS, is_cmps ? 2 : 1);
	if (accesses & STORE)
		gen_add(insn, MODEL_STORES, 1);
}

void model_gen_block(struct model_insn *insn, DisasContextBase *block,
		     CPUX86State *env)
{
	int ring = block->tb->flags & HF_CPL_MASK ? MODEL_USER : MODEL_KERNEL;
	TCGv_i64 retired = tcg_temp_new_i64(), deadline = tcg_temp_new_i64();
	TCGLabel *not_yet = gen_new_label();

	*insn = (struct model_insn){ .env = env, .block = block, .ring = ring };

	tcg_gen_ld_i64(retired, cpu_env,
		       offsetof(CPUX86State,
				model_tally[ring][MODEL_INSTRUCTIONS]));
	tcg_gen_ld_i64(deadline, cpu_env,
		       offsetof(CPUX86State, model_deadline[ring]));
	tcg_gen_brcond_i64(TCG_COND_LTU, retired, deadline, not_yet);
	gen_helper_model_deadline(cpu_env, tcg_constant_ptr(block->tb));
	gen_set_label(not_yet);
	tcg_temp_free_i64(retired);
	tcg_temp_free_i64(deadline);
}

void model_gen_begin(struct model_insn *insn)
{
	insn->start = tcg_last_op();
	insn->opcode = -1;
	insn->open = true;
}

void model_gen_opcode(struct model_insn *insn, int opcode,
		      target_ulong modrm_pc, bool repz, bool notrack)
{
	bool is_pause = opcode == 0x90 && repz;
	bool is_hlt = opcode == 0xf4 && insn->ring == MODEL_KERNEL;
	bool is_int = opcode == 0xcc || opcode == 0xcd;

	insn->opcode = opcode;
	insn->modrm_pc = modrm_pc;
	insn->notrack = notrack;

	/* These end in a helper that does not return, so they retire in advance. */
	if (is_pause || is_hlt || is_int) {
		model_gen_retire(insn);
		insn->open = false;
	}
}

void model_gen_retire(struct model_insn *insn)
{
	if (!insn->open)
		return;
	gen_accesses(insn);
	for (unsigned int bits = BIT(MODEL_INSTRUCTIONS) | classify(insn); bits;
	     bits &= bits - 1)
		gen_add(insn, ctz32(bits), 1);
	if (is_wide_vector(insn))
		gen_count_wide_vector();
	if (is_near_indirect_branch(insn) &&
	    ibrs_exists(model_of(insn->env)->type))
		gen_indirect_stall(insn->ring);
}

void model_gen_iteration(struct model_insn *insn)
{
	gen_accesses(insn);
	insn->open = false;
}

void model_gen_end(struct model_insn *insn)
{
	if (insn->block->is_jmp != DISAS_NORETURN) {
		model_gen_retire(insn);
		if (insn->ring == MODEL_KERNEL &&
		    model_of(insn->env)->type->ibt &&
		    is_near_indirect_branch(insn))
			gen_helper_model_check_endbr(
				cpu_env, tcg_constant_i32(insn->notrack));
	}
	insn->open = false;
}
