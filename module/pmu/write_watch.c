// SPDX-License-Identifier: GPL-2.0-only
/*
 * Detects other users' writes to the PMU as they happen. Reading the controls
 * back misses a write to a counter, and a write that is undone before the
 * check. The write_msr tracepoint shows both, for perf and for write() on
 * /dev/cpu/N/msr. That driver's X86_IOC_WRMSR_REGS bypasses the tracepoint.
 */
#include <linux/preempt.h>
#include <linux/tracepoint.h>
#include <asm/msr-trace.h>

#include "pmu.h"
#include "write_watch.h"

/*
 * A thaw may be the only sign that the counters were frozen. Other writes to
 * this register only acknowledge overflows, which is harmless.
 */
static bool is_thaw(unsigned int msr, u64 value)
{
	return msr == rawpmu_load_caps.overflow_clear_msr &&
	       (value & rawpmu_load_caps.frozen_bit);
}

static void on_msr_write(void *unused, unsigned int msr, u64 value, int failed)
{
	/* perf's NMI handler closes the gate, but restores it before it returns. */
	if (in_nmi() && msr == rawpmu_load_caps.gate_msr)
		return;
	if (!failed &&
	    (rawpmu_backend->affects_counts(msr) || is_thaw(msr, value)))
		rawpmu_pmu_note_foreign_write(msr);
}

int rawpmu_write_watch_start(void)
{
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return 0;
	return register_trace_write_msr(on_msr_write, NULL);
}

void rawpmu_write_watch_stop(void)
{
	unregister_trace_write_msr(on_msr_write, NULL);
}

void rawpmu_write_watch_exit(void)
{
	tracepoint_synchronize_unregister();
}
