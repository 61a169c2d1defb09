/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of one CPU's PMU, and what the model's files call in each other. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "qemu/osdep.h"
#include "cpu.h"

#include "hooks.h"
#include "model_control.h"

#define MAX_GENERAL 8
#define MAX_FIXED 4
/* Counters are numbered by their bits in the global control. */
#define FIRST_FIXED 32

#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ANY_THREAD BIT_ULL(21)
#define SELECT_ENABLE BIT_ULL(22)

#define FIXED_KERNEL 0x1
#define FIXED_USER 0x2
#define FIXED_ANY_THREAD 0x4
#define FIXED_INTERRUPT 0x8
#define FIXED_FIELD_BITS 4

#define DEBUGCTL_FREEZE_IN_SMM BIT_ULL(14)

/* Registers that only hold a value. */
enum plain_register {
	OFFCORE_0,
	OFFCORE_1,
	LOAD_LATENCY,
	FRONTEND,
	TSX_FORCE_ABORT,
	PREFETCH_CONTROL,
	SPECULATION_CONTROL,
	PLAIN_REGISTERS
};

/* Event codes from first to last, with this umask, count only on these counters. */
struct restriction {
	uint8_t first, last;
	int umask;
	uint8_t counters;
};

#define ANY_UMASK (-1)

struct pmu_type {
	const char *name;
	unsigned int version; /* 0: no PMU */
	unsigned int general, fixed, width;
	bool full_width_writes;
	bool smi_count;
	bool ibt;
	uint64_t valid_bits[PLAIN_REGISTERS]; /* 0: the register is absent */
	const struct restriction *restrictions; /* the first match wins */
};

enum injection {
	INJECT_NMI,
	INJECT_SMI,
	INJECTIONS
};

struct model_cpu {
	CPUX86State *env;
	const struct pmu_type *type;

	uint64_t counter[FIRST_FIXED + MAX_FIXED];
	uint64_t select[MAX_GENERAL];
	uint64_t fixed_control, global_control, global_status;
	uint64_t debugctl;
	uint64_t plain[PLAIN_REGISTERS];
	uint64_t s_cet;

	/* The tallies that the counters have seen. */
	uint64_t counted[MODEL_RINGS][MODEL_TALLIES];

	uint64_t due[INJECTIONS]; /* in retired instructions, or MODEL_NEVER */
	uint64_t miscount;
	uint64_t writes, interrupt_writes;
	struct {
		uint32_t address;
		uint64_t value;
	} log[MODEL_LOG_SIZE];
};

enum msr_result {
	MSR_DONE,
	MSR_FAULT,
	MSR_UNKNOWN
};

/* hooks.c */
struct model_cpu *model_of(CPUX86State *env);

/* pmu_types.c */
const struct pmu_type *pmu_type_chosen(void);
uint64_t pmu_type_counters(const struct pmu_type *type);
bool pmu_type_allows(const struct pmu_type *type, uint64_t selector,
		     unsigned int counter);

/* counters.c */
void counters_update(struct model_cpu *cpu);
void counters_take_smi(struct model_cpu *cpu);
uint64_t counters_instructions_to_interrupt(const struct model_cpu *cpu);

/* intel.c */
void intel_cpuid(const struct pmu_type *type, uint32_t leaf, uint32_t subleaf,
		 uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
enum msr_result intel_read(struct model_cpu *cpu, uint32_t msr,
			   uint64_t *value);
enum msr_result intel_write(struct model_cpu *cpu, uint32_t msr,
			    uint64_t value);
bool intel_rdpmc(struct model_cpu *cpu, uint32_t index, uint64_t *value);

/* control.c */
enum msr_result control_read(struct model_cpu *cpu, uint32_t msr,
			     uint64_t *value);
enum msr_result control_write(struct model_cpu *cpu, uint32_t msr,
			      uint64_t value);
void control_log_write(struct model_cpu *cpu, uint32_t msr, uint64_t value,
		       bool interrupt);

/* deadline.c */
uint64_t retired_instructions(const struct model_cpu *cpu);
void deadline_set(struct model_cpu *cpu);
void raise_overflow_interrupt(struct model_cpu *cpu);

/* ibt.c */
enum msr_result ibt_read(struct model_cpu *cpu, uint32_t msr, uint64_t *value);
enum msr_result ibt_write(struct model_cpu *cpu, uint32_t msr, uint64_t value);

#endif
