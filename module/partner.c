// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs code on a second CPU, in strict turns with the measured one. The thread
 * spins between its turns, since an idle core may flush its caches. Whichever
 * CPU waits has interrupts on, so it can time the other.
 */
#include <linux/kthread.h>
#include <linux/sched/signal.h>

#include "partner.h"

static struct task_struct *thread;
static bool partners_turn; /* passing the turn passes on all memory */
static struct rawpmu_outcome last_outcome;
static int last_error;

static int run_once(struct rawpmu_run *run)
{
	struct rawpmu_sample unused;
	struct rawpmu_batch batch = { .slots = &unused,
				      .sample_size = sizeof(unused),
				      .wanted = 1 };
	int err = rawpmu_lane_enter(&run->partner);

	if (err)
		return err;
	rawpmu_lane_run(&run->partner, &run->partner_layout, &batch);
	preempt_enable();
	last_outcome = batch.outcome;
	last_outcome.fault.flags |= RAWPMU_FAULT_PARTNER;
	return 0;
}

static int serve_turns(void *run)
{
	while (!kthread_should_stop()) {
		/* Both pair with rawpmu_partner_take_turn(). */
		if (smp_load_acquire(&partners_turn)) {
			last_error = run_once(run);
			smp_store_release(&partners_turn, false); /* as above */
		}
		cpu_relax();
		cond_resched();
	}
	return 0;
}

int rawpmu_partner_start(struct rawpmu_run *run, unsigned int timeout_ms)
{
	struct rawpmu_lane *lane = &run->partner;
	int err;

	/* Spinning on the partner's CPU would only keep it waiting. */
	err = rawpmu_lane_enter(&run->measured);
	if (err)
		return err;
	preempt_enable();

	err = rawpmu_timeout_start(&lane->timeout, lane->cpu, timeout_ms);
	if (err)
		return err;
	partners_turn = false;
	thread = kthread_create(serve_turns, run, "rawpmu-partner");
	if (IS_ERR(thread)) {
		rawpmu_timeout_stop(&lane->timeout);
		return PTR_ERR(thread);
	}
	kthread_bind(thread, lane->cpu);
	wake_up_process(thread);
	return 0;
}

void rawpmu_partner_stop(struct rawpmu_run *run)
{
	kthread_stop(thread);
	rawpmu_timeout_stop(&run->partner.timeout);
}

int rawpmu_partner_take_turn(struct rawpmu_outcome *outcome)
{
	/* Both pair with serve_turns(). */
	smp_store_release(&partners_turn, true);
	while (smp_load_acquire(&partners_turn)) { /* as above */
		if (signal_pending(current))
			return -EINTR;
		cpu_relax();
		cond_resched();
	}
	*outcome = last_outcome;
	return last_error;
}
