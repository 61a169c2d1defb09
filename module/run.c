// SPDX-License-Identifier: GPL-2.0-only
/* Sets up a run: its counters, code, data areas and sample buffer. */
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/panic.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <asm/cpufeature.h>

#include "areas.h"
#include "arena.h"
#include "buffer.h"
#include "guard.h"
#include "pmu.h"
#include "refusal.h"
#include "run.h"
#include "sysfs.h"

/* Static, so that the arena reaches the frame with RIP-relative addresses. */
static struct rawpmu_run run;

struct rawpmu_run *rawpmu_run_prepared(void)
{
	return run.routine_count ? &run : NULL;
}

void rawpmu_run_discard(void)
{
	unsigned int i;

	rawpmu_arena_wipe();
	rawpmu_buffer_destroy();
	for (i = 0; i < RAWPMU_AREAS; i++)
		rawpmu_area_destroy(run.areas[i]);
	rawpmu_guard_destroy(run.guard);
	memset(&run, 0, sizeof(run));
}

static int refuse_code_size(struct rawpmu_head *head)
{
	return rawpmu_refuse(head, RAWPMU_REASON_CODE_TOO_LARGE,
			     rawpmu_arena_size());
}

static int check_routine(struct rawpmu_head *head,
			 const struct rawpmu_routine *routine)
{
	u64 size = routine->init_size +
		   (u64)routine->body_size * max(routine->copies, 1U);

	if (!rawpmu_in_range(head, &routine->copies, 0, RAWPMU_MAX_COPIES) ||
	    !rawpmu_in_range(head, &routine->loops, 0, RAWPMU_MAX_LOOPS) ||
	    !rawpmu_is_zero(head, routine->reserved, sizeof(routine->reserved)))
		return -EINVAL;
	return size > rawpmu_arena_size() ? refuse_code_size(head) : 0;
}

static int check_request(struct rawpmu_prepare *arg)
{
	struct rawpmu_head *head = &arg->head;
	u32 i, count = arg->routine_count;
	int err = 0;

	if (!rawpmu_in_range(head, &arg->capacity, 1, RAWPMU_MAX_SAMPLES) ||
	    !rawpmu_in_range(head, &arg->routine_count, 1,
			     RAWPMU_MAX_ROUTINES) ||
	    !rawpmu_is_zero(head, &arg->reserved, sizeof(arg->reserved)) ||
	    !rawpmu_is_zero(head, arg->routines + count,
			    (RAWPMU_MAX_ROUTINES - count) *
				    sizeof(*arg->routines)))
		return -EINVAL;
	for (i = 0; i < count && !err; i++)
		err = check_routine(head, &arg->routines[i]);
	return err;
}

static int choose_window(struct rawpmu_prepare *arg)
{
	bool has_gate = rawpmu_pmu_caps(arg->cpu)->gate_msr;

	/* Under a hypervisor, WRMSR traps. */
	if (arg->window == RAWPMU_WINDOW_DEFAULT)
		arg->window =
			has_gate && !boot_cpu_has(X86_FEATURE_HYPERVISOR) ?
				RAWPMU_WINDOW_GATE :
				RAWPMU_WINDOW_RDPMC;
	if (arg->window == RAWPMU_WINDOW_RDPMC ||
	    (arg->window == RAWPMU_WINDOW_GATE && has_gate))
		return 0;
	return rawpmu_refuse_invalid(&arg->head, &arg->window);
}

static void describe_harness(struct rawpmu_harness *harness)
{
	const struct rawpmu_caps *caps = rawpmu_pmu_caps(run.cpu);
	u32 gate_msr = run.window == RAWPMU_WINDOW_GATE ? caps->gate_msr : 0;

	*harness = (struct rawpmu_harness){
		.frame = (unsigned long)&run.frame,
		.has_xsave = boot_cpu_has(X86_FEATURE_OSXSAVE),
		.gate_msr = gate_msr,
		.gate_mask = run.program.gate_mask,
		/* Failing a count, an SMI shows as a gate that stands open. */
		.witness_msr = caps->smi_count_msr ?: gate_msr,
		.count_mask = rawpmu_count_mask(caps),
		.counter_count = run.program.counter_count,
		.rdpmc_indexes = run.program.rdpmc_indexes,
	};
}

static int emit_routine(struct rawpmu_prepare *arg, unsigned int index,
			struct rawpmu_text *text)
{
	const struct rawpmu_routine *routine = &arg->routines[index];
	struct rawpmu_snippet snippet = {
		.init_size = routine->init_size,
		.body_size = routine->body_size,
		.copies = routine->copies,
		.loops = routine->loops,
	};
	struct rawpmu_harness harness;
	int err = 0;
	u8 *code;

	code = kvmalloc(snippet.init_size + snippet.body_size, GFP_KERNEL);
	if (!code)
		return -ENOMEM;
	snippet.init = code;
	snippet.body = code + snippet.init_size;
	describe_harness(&harness);
	if (copy_from_user(code, u64_to_user_ptr(routine->init),
			   snippet.init_size) ||
	    copy_from_user(code + snippet.init_size,
			   u64_to_user_ptr(routine->body), snippet.body_size))
		err = -EFAULT;
	else if (rawpmu_emit(text, &harness, &snippet, &run.layouts[index]))
		err = refuse_code_size(&arg->head);
	kvfree(code);
	return err;
}

static int upload_code(struct rawpmu_prepare *arg)
{
	struct rawpmu_text text = {
		.writable = rawpmu_arena_open(),
		.address = (unsigned long)rawpmu_arena_text,
		.size = rawpmu_arena_size(),
	};
	unsigned int i;
	int err = 0;

	if (!text.writable)
		return -ENOMEM;
	for (i = 0; i < arg->routine_count && !err; i++)
		err = emit_routine(arg, i, &text);
	rawpmu_arena_close(text.writable, text.used);
	return err;
}

static int allocate_memory(struct rawpmu_prepare *arg)
{
	unsigned int i;

	run.capacity = arg->capacity;
	run.sample_size = rawpmu_sample_size(run.program.counter_count);
	arg->sample_size = run.sample_size;
	arg->buffer_size = PAGE_ALIGN((u64)run.capacity * run.sample_size);
	run.buffer = rawpmu_buffer_create(arg->buffer_size);
	if (!run.buffer)
		return rawpmu_refuse(&arg->head, RAWPMU_REASON_NO_MEMORY,
				     DIV_ROUND_UP(arg->buffer_size, SZ_1M));

	rawpmu_frame_init(&run.frame);
	for (i = 0; i < RAWPMU_AREAS; i++) {
		run.areas[i] = rawpmu_area_create(RAWPMU_AREA_SIZE, run.cpu);
		if (!run.areas[i])
			return -ENOMEM;
		run.frame.areas[i] =
			(unsigned long)run.areas[i] + RAWPMU_AREA_SIZE / 2;
	}
	run.guard = rawpmu_guard_create(run.cpu, &run.timeout.progress);
	return run.guard ? 0 : -ENOMEM;
}

int rawpmu_run_prepare(struct rawpmu_head *head)
{
	struct rawpmu_prepare *arg = container_of(head, typeof(*arg), head);
	int err;

	/* Even if this fails: the old code must not pass for the new. */
	rawpmu_run_discard();
	err = check_request(arg);
	if (err)
		return err;
	err = rawpmu_pmu_encode(arg->cpu, &arg->set, &run.program, head);
	if (err)
		return err;
	err = choose_window(arg);
	if (err)
		return err;
	err = rawpmu_guard_check_machine(head);
	if (err)
		return err;

	run.cpu = arg->cpu;
	run.window = arg->window;
	err = upload_code(arg);
	if (err)
		goto err_discard;
	err = allocate_memory(arg);
	if (err)
		goto err_discard;
	run.routine_count = arg->routine_count;
	add_taint(TAINT_USER, LOCKDEP_STILL_OK);
	rawpmu_stat_add(RAWPMU_STAT_RUNS, 1);
	return 0;

err_discard:
	rawpmu_run_discard();
	return err;
}
