// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks the caller's code, puts it in the arena, and gives it data areas and a
 * guard.
 */
#include <linux/mm.h>
#include <linux/panic.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../base/refusal.h"
#include "../emit/area_layout.h"
#include "../guard/arena.h"
#include "../guard/ibrs.h"
#include "../pmu/pmu.h"
#include "areas.h"
#include "image.h"
#include "upload.h"

#define ROUTINE_FLAGS (RAWPMU_ROUTINE_CALLS | RAWPMU_ROUTINE_PARTNERED)

static int refuse_code_size(struct rawpmu_head *head)
{
	return rawpmu_refuse(head, RAWPMU_REASON_CODE_TOO_LARGE,
			     rawpmu_arena_size());
}

static int check_calls(struct rawpmu_prepare *arg,
		       const struct rawpmu_routine *routine)
{
	struct rawpmu_head *head = &arg->head;

	if (routine->init && !rawpmu_image_contains(&arg->image, routine->init))
		return rawpmu_refuse_invalid(head, &routine->init);
	if (routine->body && !rawpmu_image_contains(&arg->image, routine->body))
		return rawpmu_refuse_invalid(head, &routine->body);
	if (!rawpmu_in_range(head, &routine->init_size, 0, 0) ||
	    !rawpmu_in_range(head, &routine->body_size, 0, 0))
		return -EINVAL;
	return 0;
}

static int check_routine(struct rawpmu_prepare *arg,
			 const struct rawpmu_routine *routine)
{
	struct rawpmu_head *head = &arg->head;
	u64 size = routine->init_size +
		   (u64)routine->body_size * max(routine->copies, 1U);

	if (!rawpmu_in_range(head, &routine->copies, 0, RAWPMU_MAX_COPIES) ||
	    !rawpmu_in_range(head, &routine->loops, 0, RAWPMU_MAX_LOOPS) ||
	    !rawpmu_in_range(head, &routine->offset, 0,
			     RAWPMU_MAX_BODY_OFFSET) ||
	    !rawpmu_is_zero(head, &routine->reserved,
			    sizeof(routine->reserved)))
		return -EINVAL;
	if (routine->flags & ~ROUTINE_FLAGS)
		return rawpmu_refuse_invalid(head, &routine->flags);
	if (routine->flags & RAWPMU_ROUTINE_CALLS)
		return check_calls(arg, routine);
	return size > rawpmu_arena_size() ? refuse_code_size(head) : 0;
}

static int check_partner(const struct rawpmu_run *run,
			 struct rawpmu_prepare *arg)
{
	struct rawpmu_partner *partner = &arg->partner;
	struct rawpmu_head *head = &arg->head;

	if (!run->partnered_routines)
		return rawpmu_is_zero(head, partner, sizeof(*partner)) ?
			       0 :
			       -EINVAL;
	if (partner->cpu == arg->cpu)
		return rawpmu_refuse_invalid(head, &partner->cpu);
	if (partner->size > rawpmu_arena_size())
		return refuse_code_size(head);
	return rawpmu_pmu_check_cpu(partner->cpu, head);
}

static int emit_routine(struct rawpmu_head *head, struct rawpmu_text *text,
			const struct rawpmu_harness *harness,
			const struct rawpmu_routine *routine,
			struct rawpmu_layout *layout)
{
	struct rawpmu_snippet snippet = rawpmu_snippet_of(routine);
	int err = 0;
	u8 *code;

	code = kvmalloc(snippet.init_size + snippet.body_size, GFP_KERNEL);
	if (!code)
		return -ENOMEM;
	snippet.init = code;
	snippet.body = code + snippet.init_size;
	if (copy_from_user(code, u64_to_user_ptr(routine->init),
			   snippet.init_size) ||
	    copy_from_user(code + snippet.init_size,
			   u64_to_user_ptr(routine->body), snippet.body_size))
		err = -EFAULT;
	else if (rawpmu_emit(text, harness, &snippet, layout))
		err = refuse_code_size(head);
	kvfree(code);
	return err;
}

/* The partner's harness has no counters, so it leaves the PMU alone. */
static int emit_partner(struct rawpmu_run *run, struct rawpmu_prepare *arg,
			struct rawpmu_text *text)
{
	const struct rawpmu_harness harness = {
		.frame = (unsigned long)&run->partner.frame,
		.has_xsave = run->harness.has_xsave,
	};
	const struct rawpmu_routine routine = {
		.body = arg->partner.code,
		.body_size = arg->partner.size,
		.copies = 1,
	};

	return emit_routine(&arg->head, text, &harness, &routine,
			    &run->partner_layout);
}

static int fill_arena(struct rawpmu_run *run, struct rawpmu_prepare *arg)
{
	struct rawpmu_text text = {
		.writable = rawpmu_arena_open(),
		.address = (unsigned long)rawpmu_arena_text,
		.size = rawpmu_arena_size(),
	};
	unsigned int i;
	int err;

	if (!text.writable)
		return -ENOMEM;
	err = rawpmu_image_load(&arg->image, &text, &arg->head);
	for (i = 0; i < arg->routine_count && !err; i++)
		err = emit_routine(&arg->head, &text, &run->harness,
				   &arg->routines[i], &run->layouts[i]);
	if (!err && run->partnered_routines)
		err = emit_partner(run, arg, &text);
	rawpmu_arena_close(text.writable, text.used);
	return err;
}

static int set_up_run_cpu(const struct rawpmu_run *run,
			  struct rawpmu_run_cpu *run_cpu)
{
	unsigned int i;

	rawpmu_frame_init(&run_cpu->frame, run->harness.has_xsave);
	for (i = 0; i < RAWPMU_AREAS; i++)
		run_cpu->frame.areas[i] =
			(unsigned long)run->areas[i] + rawpmu_area_pointer(i);
	run_cpu->guard = rawpmu_guard_create(
		run_cpu->cpu, &run_cpu->timeout.progress, run->lifted);
	return run_cpu->guard ? 0 : -ENOMEM;
}

static int allocate_memory(struct rawpmu_run *run)
{
	unsigned int i;

	for (i = 0; i < RAWPMU_AREAS; i++) {
		run->areas[i] = rawpmu_area_create(rawpmu_area_size(i),
						   run->measured.cpu);
		if (!run->areas[i])
			return -ENOMEM;
	}
	if (run->partnered_routines && set_up_run_cpu(run, &run->partner))
		return -ENOMEM;
	return set_up_run_cpu(run, &run->measured);
}

int rawpmu_upload(struct rawpmu_run *run, struct rawpmu_prepare *arg)
{
	unsigned int i;
	int err;

	for (i = 0; i < arg->routine_count; i++) {
		err = check_routine(arg, &arg->routines[i]);
		if (err)
			return err;
		if (arg->routines[i].flags & RAWPMU_ROUTINE_PARTNERED)
			run->partnered_routines |= BIT(i);
	}
	err = check_partner(run, arg);
	if (err)
		return err;
	run->partner.cpu = arg->partner.cpu;
	err = rawpmu_guard_check_machine(&arg->head);
	if (err)
		return err;
	err = fill_arena(run, arg);
	if (err)
		return err;
	if (arg->head.flags & RAWPMU_PREPARE_LIFT_IBRS)
		run->lifted = rawpmu_ibrs_in_use();
	add_taint(TAINT_USER, LOCKDEP_STILL_OK);
	return allocate_memory(run);
}

void rawpmu_upload_discard(struct rawpmu_run *run)
{
	unsigned int i;

	rawpmu_arena_wipe();
	rawpmu_image_wipe();
	for (i = 0; i < RAWPMU_AREAS; i++)
		rawpmu_area_destroy(run->areas[i]);
	rawpmu_guard_destroy(run->measured.guard);
	rawpmu_guard_destroy(run->partner.guard);
}
