// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the writes that give uploaded code the branch prediction of ring 3.
 * guard_entry.S makes them. Enhanced IBRS, STIBP and SSBD are the same in both
 * rings, so they are not lifted.
 */
#include <linux/sched.h>
#include <asm/cpufeature.h>
#include <asm/msr-index.h>

#include "../base/msr.h"
#include "ibrs.h"

/* Early releases of Linux 6.1 have no name for it. Intel reserves the bit. */
#define AUTO_IBRS BIT_ULL(21)
/* Nor for this one, which AMD reserves. */
#define BHI_DIS_S BIT_ULL(10)

enum rawpmu_lifted rawpmu_ibrs_in_use(void)
{
	/* Linux then sets IBRS at each entry, and clears it for user space. */
	if (boot_cpu_has(X86_FEATURE_KERNEL_IBRS))
		return RAWPMU_LIFTED_IBRS;
	if (rawpmu_msr_read(MSR_EFER) & AUTO_IBRS)
		return RAWPMU_LIFTED_AUTO_IBRS;
	/*
	 * BHI_DIS_S hides the branch history from ring 0's indirect branches.
	 * Each CPU that has it has SSBD too, which proves that the MSR exists.
	 */
	if (boot_cpu_has(X86_FEATURE_SPEC_CTRL_SSBD) &&
	    (rawpmu_msr_read(MSR_IA32_SPEC_CTRL) & BHI_DIS_S))
		return RAWPMU_LIFTED_BHI_DIS_S;
	return RAWPMU_LIFTED_NOTHING;
}

static struct rawpmu_ibrs_switch clearing(u32 msr, u64 bit)
{
	u64 value = rawpmu_msr_read(msr);

	return (struct rawpmu_ibrs_switch){ msr, value & ~bit, value };
}

struct rawpmu_ibrs_switch rawpmu_ibrs_switch_of(enum rawpmu_lifted what)
{
	if (what == RAWPMU_LIFTED_IBRS)
		return clearing(MSR_IA32_SPEC_CTRL, SPEC_CTRL_IBRS);
	if (what == RAWPMU_LIFTED_AUTO_IBRS)
		return clearing(MSR_EFER, AUTO_IBRS);
	if (what == RAWPMU_LIFTED_BHI_DIS_S)
		return clearing(MSR_IA32_SPEC_CTRL, BHI_DIS_S);
	return (struct rawpmu_ibrs_switch){};
}

/*
 * Under IBRS, a context switch leaves the MSR as it is until the next return to
 * user space. A task that came to this CPU inside the ioctl would then measure
 * with another task's SSBD.
 */
void rawpmu_ibrs_apply_ssbd(void)
{
	bool wanted = test_thread_flag(TIF_SSBD) ||
		      boot_cpu_has(X86_FEATURE_SPEC_STORE_BYPASS_DISABLE);
	u64 value;

	if (!boot_cpu_has(X86_FEATURE_KERNEL_IBRS) ||
	    !boot_cpu_has(X86_FEATURE_SPEC_CTRL_SSBD))
		return;
	value = rawpmu_msr_read(MSR_IA32_SPEC_CTRL);
	if (wanted != !!(value & SPEC_CTRL_SSBD))
		rawpmu_msr_try_write(MSR_IA32_SPEC_CTRL,
				     value ^ SPEC_CTRL_SSBD);
}
