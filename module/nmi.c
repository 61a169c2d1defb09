// SPDX-License-Identifier: GPL-2.0-only
/*
 * NMIs merge and carry no sender. So each one that the guard catches is raised
 * again for all of the kernel's handlers, and ours claims it only if we sent it.
 */
#include <linux/atomic.h>
#include <linux/delay.h>
#include <linux/percpu.h>
#include <asm/apic.h>
#include <asm/nmi.h>
#include <asm/sync_core.h>

#include "nmi.h"

#define ARRIVAL_WAIT_US 10000

static DEFINE_PER_CPU(atomic_t, expected);
static DEFINE_PER_CPU(unsigned int, arrivals);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	this_cpu_inc(arrivals);
	return atomic_xchg(this_cpu_ptr(&expected), 0) ? NMI_HANDLED : NMI_DONE;
}

int __init rawpmu_nmi_init(void)
{
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
}

void rawpmu_nmi_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

static void raise_nmi(unsigned int cpu)
{
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

void rawpmu_nmi_send(unsigned int cpu)
{
	if (!atomic_xchg(per_cpu_ptr(&expected, cpu), 1))
		raise_nmi(cpu);
}

void rawpmu_nmi_hand_on(bool ours)
{
	unsigned int before = this_cpu_read(arrivals);
	unsigned int waited;

	if (ours)
		atomic_set(this_cpu_ptr(&expected), 1);
	/* NMIs are blocked until an IRET, and the guard has done none. */
	raise_nmi(smp_processor_id());
	iret_to_self();
	/* Keep it out of the next batch. */
	for (waited = 0; waited < ARRIVAL_WAIT_US; waited++) {
		if (this_cpu_read(arrivals) != before)
			break;
		udelay(1);
	}
}
