// SPDX-License-Identifier: GPL-2.0-only
/*
 * The run loop. Interrupts are off for one short batch at a time, and between
 * batches the task is as preemptible and as killable as any other.
 */
#include <linux/cpu.h>
#include <linux/jiffies.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <asm/fpu/api.h>
#include <asm/tsc.h>

#include "arena.h"
#include "counting.h"
#include "guard.h"
#include "pmu.h"
#include "refusal.h"
#include "run.h"
#include "sampling.h"
#include "sysfs.h"

#define BATCH_US 100

struct batch {
	const struct rawpmu_layout *layout;
	void *slots;
	u32 wanted;

	u32 taken;
	struct rawpmu_outcome outcome;
	bool tampered;
};

/*
 * Returns on the CPU, with preemption off and the FPU ours. Pinning can be
 * undone at any time, by sched_setaffinity() or by an attempt at hotplug.
 */
static int enter_cpu(unsigned int cpu)
{
	int err = 0;

	while (!err) {
		kernel_fpu_begin_mask(0);
		if (smp_processor_id() == cpu)
			return 0;
		kernel_fpu_end();

		cpus_read_lock();
		err = set_cpus_allowed_ptr(current, cpumask_of(cpu));
		cpus_read_unlock();
	}
	return err;
}

static int run_batch(struct rawpmu_run *run, struct batch *batch)
{
	struct rawpmu_frame *frame = &run->frame;
	unsigned long first = (unsigned long)batch->slots;
	int err;

	err = enter_cpu(run->cpu);
	if (err)
		return err;
	local_irq_disable();
	if (run->window == RAWPMU_WINDOW_RDPMC)
		rawpmu_pmu_open_gate();

	frame->batch = ++run->batches;
	frame->cursor = first;
	frame->end = first + (u64)batch->wanted * run->sample_size;
	frame->deadline = rdtsc() + (u64)tsc_khz * BATCH_US / USEC_PER_MSEC;
	rawpmu_guard_run(run->guard, rawpmu_arena_text + batch->layout->entry,
			 &batch->outcome);
	batch->tampered = rawpmu_pmu_was_tampered_with();

	local_irq_enable();
	kernel_fpu_end();
	batch->taken = min_t(u64, (frame->cursor - first) / run->sample_size,
			     batch->wanted);
	return 0;
}

/* Returns how many samples are void. */
static u32 flag_samples(const struct rawpmu_run *run, const struct batch *batch)
{
	const struct rawpmu_outcome *outcome = &batch->outcome;
	void *end = batch->slots + (u64)batch->taken * run->sample_size;
	struct rawpmu_sample *sample;
	u32 disturbed = 0;

	for (sample = batch->slots; (void *)sample < end;
	     sample = (void *)sample + run->sample_size) {
		if (batch->tampered)
			sample->flags |= RAWPMU_SAMPLE_TAMPERED;
		if (sample->tsc <= outcome->last_nmi &&
		    sample->tsc + sample->ticks >= outcome->first_nmi)
			sample->flags |= RAWPMU_SAMPLE_NMI;
		disturbed += !!sample->flags;
	}
	return disturbed;
}

static void locate(const struct rawpmu_layout *layout,
		   struct rawpmu_fault *fault)
{
	u64 offset = fault->ip - fault->code;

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

static int report_failure(const struct rawpmu_run *run,
			  const struct batch *batch,
			  struct rawpmu_sampling *arg)
{
	bool faulted = batch->outcome.ending == RAWPMU_FAULTED;

	arg->fault = batch->outcome.fault;
	arg->fault.code = (unsigned long)rawpmu_arena_text;
	memcpy(arg->fault.areas, run->frame.areas, sizeof(arg->fault.areas));
	locate(batch->layout, &arg->fault);
	rawpmu_stat_add(faulted ? RAWPMU_STAT_FAULTS : RAWPMU_STAT_TIMEOUTS, 1);
	return rawpmu_refuse(
		&arg->head,
		faulted ? RAWPMU_REASON_FAULT : RAWPMU_REASON_TIMEOUT, 0);
}

/* Warm-up goes into the slots that the real samples will overwrite. */
static int take_batch(struct rawpmu_run *run, struct rawpmu_sampling *arg)
{
	struct batch batch = {
		.layout = &run->layouts[array_index_nospec(
			arg->routine, RAWPMU_MAX_ROUTINES)],
		.slots = run->buffer + (u64)arg->first * run->sample_size,
		.wanted = min_not_zero(arg->warmup, arg->count),
	};
	int err;

	err = run_batch(run, &batch);
	if (err)
		return err;
	if (arg->warmup) {
		arg->warmup -= batch.taken;
	} else {
		rawpmu_stat_add(RAWPMU_STAT_SAMPLES, batch.taken);
		rawpmu_stat_add(RAWPMU_STAT_DISTURBED,
				flag_samples(run, &batch));
		arg->first += batch.taken;
		arg->count -= batch.taken;
	}
	if (batch.outcome.ending != RAWPMU_RETURNED)
		return report_failure(run, &batch, arg);
	return 0;
}

static int take_batches(struct rawpmu_run *run, struct rawpmu_sampling *arg)
{
	unsigned long slice_end = jiffies + msecs_to_jiffies(arg->slice_ms);
	int err;

	for (;;) {
		err = take_batch(run, arg);
		if (err || !arg->count)
			return err;
		if (signal_pending(current))
			return -EINTR;
		if (arg->slice_ms && time_after(jiffies, slice_end))
			return 0;
		cond_resched();
	}
}

static int check_request(const struct rawpmu_run *run,
			 struct rawpmu_sampling *arg)
{
	struct rawpmu_head *head = &arg->head;

	if (!run)
		return rawpmu_refuse(head, RAWPMU_REASON_NOT_PREPARED, 0);
	if (!arg->timeout_ms)
		arg->timeout_ms = RAWPMU_DEFAULT_TIMEOUT_MS;
	if (!rawpmu_in_range(head, &arg->routine, 0, run->routine_count - 1) ||
	    !rawpmu_in_range(head, &arg->warmup, 0, RAWPMU_MAX_SAMPLES) ||
	    !rawpmu_in_range(head, &arg->first, 0, run->capacity - 1) ||
	    !rawpmu_in_range(head, &arg->count, 1,
			     run->capacity - arg->first) ||
	    !rawpmu_in_range(head, &arg->timeout_ms, RAWPMU_MIN_TIMEOUT_MS,
			     RAWPMU_MAX_TIMEOUT_MS) ||
	    !rawpmu_in_range(head, &arg->slice_ms, 0, RAWPMU_MAX_SLICE_MS))
		return -EINVAL;
	return rawpmu_counting_check_idle(run->cpu, head);
}

int rawpmu_sample(struct rawpmu_head *head)
{
	struct rawpmu_sampling *arg = container_of(head, typeof(*arg), head);
	struct rawpmu_run *run = rawpmu_run_prepared();
	cpumask_var_t affinity;
	int err;

	memset(&arg->fault, 0, sizeof(arg->fault));
	err = check_request(run, arg);
	if (err)
		return err;
	if (!alloc_cpumask_var(&affinity, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(affinity, &current->cpus_mask);

	err = rawpmu_pmu_take(run->cpu, &run->program, head);
	if (err)
		goto out_affinity;
	err = rawpmu_timeout_start(&run->timeout, run->cpu, arg->timeout_ms);
	if (err)
		goto out_pmu;
	err = take_batches(run, arg);
	rawpmu_timeout_stop(&run->timeout);
out_pmu:
	rawpmu_pmu_give_back(run->cpu);
out_affinity:
	if (!cpumask_equal(affinity, &current->cpus_mask))
		set_cpus_allowed_ptr(current, affinity);
	free_cpumask_var(affinity);
	return err;
}
