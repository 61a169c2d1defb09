// SPDX-License-Identifier: GPL-2.0-or-later
/* IBRS and AMD's AutoIBRS, which make indirect branches stall. */
#include "model.h"

#define EFER_AUTO_IBRS BIT_ULL(21)

bool ibrs_exists(const struct pmu_type *type)
{
	return type->auto_ibrs ||
	       (type->valid_bits[SPECULATION_CONTROL] & SPEC_CTRL_IBRS);
}

/* QEMU keeps the other bits of EFER. */
enum msr_result ibrs_read(struct model_cpu *cpu, uint32_t msr, uint64_t *value)
{
	if (msr != MSR_EFER || !cpu->auto_ibrs)
		return MSR_UNKNOWN;
	*value = cpu->env->efer | EFER_AUTO_IBRS;
	return MSR_DONE;
}

void ibrs_note_write(struct model_cpu *cpu, uint32_t msr, uint64_t value)
{
	bool ibrs = cpu->plain[SPECULATION_CONTROL] & SPEC_CTRL_IBRS;

	if (msr == MSR_EFER)
		cpu->auto_ibrs = cpu->type->auto_ibrs &&
				 (value & EFER_AUTO_IBRS);
	cpu->indirect_stall[MODEL_USER] = ibrs * MODEL_IBRS_CYCLES;
	cpu->indirect_stall[MODEL_KERNEL] =
		(ibrs || cpu->auto_ibrs) * MODEL_IBRS_CYCLES;
}
