// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers of Intel's architectural PMU: which exist, and which values they accept. */
#include "model.h"

#define MSR_COUNTER 0xc1
#define MSR_SELECT 0x186
#define MSR_DEBUGCTL 0x1d9
#define MSR_FIXED_COUNTER 0x309
#define MSR_METRICS 0x329
#define MSR_CAPABILITIES 0x345
#define MSR_FIXED_CONTROL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CONTROL 0x38f
#define MSR_STATUS_RESET 0x390
#define MSR_STATUS_SET 0x391
#define MSR_IN_USE 0x392
#define MSR_FULL_WIDTH_COUNTER 0x4c1

/* The last counters that have addresses set aside, present or not. */
#define LAST_GENERAL 9
#define LAST_FIXED 6

#define CAPABILITY_FREEZE_IN_SMM BIT_ULL(12)
#define CAPABILITY_FULL_WIDTH BIT_ULL(13)
#define DEBUGCTL_VALID 0x5fc3
#define IN_USE_INTERRUPT BIT_ULL(63)
#define RDPMC_FIXED 0x40000000u

#define CPUID_7_EDX_TSX_FORCE_ABORT BIT(13)
#define CPUID_7_EDX_IBT BIT(20)
#define CPUID_A_EDX_NO_ANY_THREAD BIT(15)

static const uint32_t plain_addresses[PLAIN_REGISTERS] = {
	[OFFCORE_0] = 0x1a6,	      [OFFCORE_1] = 0x1a7,
	[LOAD_LATENCY] = 0x3f6,	      [FRONTEND] = 0x3f7,
	[TSX_FORCE_ABORT] = 0x10f,    [PREFETCH_CONTROL] = 0x1a4,
	[SPECULATION_CONTROL] = 0x48,
};

void intel_cpuid(const struct pmu_type *type, uint32_t leaf, uint32_t subleaf,
		 uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	if (!type->version)
		return;
	if (leaf == 1) {
		*ecx |= CPUID_EXT_PDCM;
	} else if (leaf == 7 && !subleaf) {
		*edx |= type->valid_bits[TSX_FORCE_ABORT] ?
				CPUID_7_EDX_TSX_FORCE_ABORT :
				0;
		if (type->valid_bits[SPECULATION_CONTROL])
			*edx |= CPUID_7_0_EDX_SPEC_CTRL_SSBD;
		*edx |= type->ibt ? CPUID_7_EDX_IBT : 0;
	} else if (leaf == 0xa) {
		bool v5 = type->version >= 5;
		unsigned int architectural_events = v5 ? 8 : 7;

		*eax = type->version | type->general << 8 | type->width << 16 |
		       architectural_events << 24;
		*ebx = 0;
		*ecx = v5 ? BIT(type->fixed) - 1 : 0;
		*edx = type->fixed | type->width << 5 |
		       (v5 ? CPUID_A_EDX_NO_ANY_THREAD : 0);
	}
}

/* The same bits in the field of every fixed counter. */
static uint64_t in_each_fixed_field(const struct pmu_type *type, uint64_t bits)
{
	uint64_t all = 0;

	for (unsigned int i = 0; i < type->fixed; i++)
		all |= bits << (i * FIXED_FIELD_BITS);
	return all;
}

/* The counters, and the indicators at the top that each version added. */
static uint64_t status_bits(const struct pmu_type *type)
{
	unsigned int indicators = type->version >= 4 ? 6 :
				  type->version == 3 ? 3 :
						       2;

	return pmu_type_counters(type) |
	       MAKE_64BIT_MASK(64 - indicators, indicators);
}

static uint64_t in_use(const struct model_cpu *cpu)
{
	uint64_t bits = 0;

	for (unsigned int i = 0; i < cpu->type->general; i++) {
		bits |= (uint8_t)cpu->select[i] ? BIT_ULL(i) : 0;
		bits |= cpu->select[i] & SELECT_INTERRUPT ? IN_USE_INTERRUPT :
							    0;
	}
	for (unsigned int i = 0; i < cpu->type->fixed; i++) {
		unsigned int field = cpu->fixed_control >>
				     (i * FIXED_FIELD_BITS);

		bits |= field & (FIXED_KERNEL | FIXED_USER) ?
				BIT_ULL(FIRST_FIXED + i) :
				0;
		bits |= field & FIXED_INTERRUPT ? IN_USE_INTERRUPT : 0;
	}
	return bits;
}

struct pmu_register {
	bool present;
	uint64_t *storage; /* NULL: it reads as .constant */
	uint64_t constant;
	uint64_t valid_bits; /* 0: read-only */
	uint64_t interrupt_bits;
};

/* Returns false if the address is none of the PMU's on any shape. */
static bool describe(struct model_cpu *cpu, uint32_t msr,
		     struct pmu_register *reg)
{
	const struct pmu_type *type = cpu->type;
	uint64_t counter_bits = BIT_ULL(type->width) - 1;
	bool any_thread = type->version >= 3;

	*reg = (struct pmu_register){ .present = type->version };
	for (int i = 0; i < PLAIN_REGISTERS; i++) {
		if (msr == plain_addresses[i]) {
			reg->present = type->valid_bits[i];
			reg->storage = &cpu->plain[i];
			reg->valid_bits = type->valid_bits[i];
			return true;
		}
	}

	switch (msr) {
	case MSR_COUNTER ... MSR_COUNTER + LAST_GENERAL:
		reg->present = msr - MSR_COUNTER < type->general;
		reg->storage = &cpu->counter[msr - MSR_COUNTER];
		reg->valid_bits = UINT64_MAX;
		break;
	case MSR_FULL_WIDTH_COUNTER ... MSR_FULL_WIDTH_COUNTER + LAST_GENERAL:
		reg->present = type->full_width_writes &&
			       msr - MSR_FULL_WIDTH_COUNTER < type->general;
		reg->storage = &cpu->counter[msr - MSR_FULL_WIDTH_COUNTER];
		reg->valid_bits = counter_bits;
		break;
	case MSR_SELECT ... MSR_SELECT + LAST_GENERAL:
		reg->present = msr - MSR_SELECT < type->general;
		reg->storage = &cpu->select[(msr - MSR_SELECT) % MAX_GENERAL];
		reg->valid_bits = UINT32_MAX &
				  ~(any_thread ? 0 : SELECT_ANY_THREAD);
		reg->interrupt_bits = SELECT_INTERRUPT;
		break;
	case MSR_FIXED_COUNTER ... MSR_FIXED_COUNTER + LAST_FIXED:
		reg->present = msr - MSR_FIXED_COUNTER < type->fixed;
		reg->storage =
			&cpu->counter[FIRST_FIXED +
				      (msr - MSR_FIXED_COUNTER) % MAX_FIXED];
		reg->valid_bits = counter_bits;
		break;
	case MSR_FIXED_CONTROL:
		reg->storage = &cpu->fixed_control;
		reg->valid_bits = in_each_fixed_field(
			type, FIXED_KERNEL | FIXED_USER | FIXED_INTERRUPT);
		reg->valid_bits |= in_each_fixed_field(
			type, any_thread ? FIXED_ANY_THREAD : 0);
		reg->interrupt_bits =
			in_each_fixed_field(type, FIXED_INTERRUPT);
		break;
	case MSR_GLOBAL_CONTROL:
		reg->storage = &cpu->global_control;
		reg->valid_bits = pmu_type_counters(type);
		break;
	case MSR_GLOBAL_STATUS:
		reg->storage = &cpu->global_status;
		break;
	case MSR_STATUS_RESET:
		reg->valid_bits = status_bits(type);
		break;
	case MSR_STATUS_SET:
		reg->present = type->version >= 4;
		reg->valid_bits = status_bits(type);
		break;
	case MSR_IN_USE:
		reg->present = type->version >= 4;
		reg->constant = in_use(cpu);
		break;
	case MSR_CAPABILITIES:
		reg->constant =
			CAPABILITY_FREEZE_IN_SMM |
			(type->full_width_writes ? CAPABILITY_FULL_WIDTH : 0);
		break;
	case MSR_METRICS:
		reg->present = false;
		break;
	case MSR_DEBUGCTL:
		reg->present = true;
		reg->storage = &cpu->debugctl;
		reg->valid_bits = DEBUGCTL_VALID;
		break;
	case MSR_SMI_COUNT:
		reg->present = type->smi_count;
		reg->constant = (uint32_t)cpu->env->msr_smi_count;
		break;
	default:
		return false;
	}
	return true;
}

enum msr_result intel_read(struct model_cpu *cpu, uint32_t msr, uint64_t *value)
{
	struct pmu_register reg;

	if (!describe(cpu, msr, &reg))
		return MSR_UNKNOWN;
	if (!reg.present)
		return MSR_FAULT;
	*value = reg.storage ? *reg.storage : reg.constant;
	return MSR_DONE;
}

enum msr_result intel_write(struct model_cpu *cpu, uint32_t msr, uint64_t value)
{
	struct pmu_register reg;

	if (!describe(cpu, msr, &reg))
		return MSR_UNKNOWN;
	if (!reg.present || !reg.valid_bits || (value & ~reg.valid_bits))
		return MSR_FAULT;
	control_log_write(cpu, msr, value, value & reg.interrupt_bits);

	if (msr == MSR_STATUS_RESET)
		cpu->global_status &= ~value;
	else if (msr == MSR_STATUS_SET)
		cpu->global_status |= value;
	else if (msr - MSR_COUNTER < MAX_GENERAL)
		*reg.storage = extract64((int32_t)value, 0, cpu->type->width);
	else
		*reg.storage = value;
	return MSR_DONE;
}

bool intel_rdpmc(struct model_cpu *cpu, uint32_t index, uint64_t *value)
{
	if (index < cpu->type->general)
		*value = cpu->counter[index];
	else if (index - RDPMC_FIXED < cpu->type->fixed)
		*value = cpu->counter[FIRST_FIXED + index - RDPMC_FIXED];
	else
		return false;
	return true;
}
