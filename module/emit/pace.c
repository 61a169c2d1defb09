// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pace.h"

/* Any warm-up by time runs at least one sample. */
#define ONE_SAMPLE 1
/* A batch that ends by count still ends by time, after this many usual lengths. */
#define LONGEST_BATCH 4

static __u64 least(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

/*
 * A batch that ends by time tends to end with a slow sample. The next one's
 * warm-up would then always drop what follows a slow sample, and skew the share
 * of slow ones. So it ends by count, which varies so as to match no period.
 */
static __u64 samples_a_batch(const struct rawpmu_routine_pace *past,
			     __u64 batch_ticks, __u64 now)
{
	__u64 usual = batch_ticks / (past->ticks / past->runs + 1);
	__u64 random = now * 0x9e3779b97f4a7c15ULL >> 32;

	return usual ? usual - usual / 4 + random % (usual / 2 + 2) : 0;
}

struct rawpmu_batch_plan rawpmu_pace_plan(const struct rawpmu_pace *pace,
					  const struct rawpmu_demand *demand,
					  __u64 now)
{
	const struct rawpmu_routine_pace *past = &pace->of[demand->routine];
	struct rawpmu_batch_plan plan = { .wanted = demand->count,
					  .start = now,
					  .deadline =
						  now + demand->batch_ticks };
	__u64 samples = 0;
	int is_warm;

	/* The last sample that is owed runs in the batch that records. */
	if (demand->warmup > 1) {
		plan.wanted = least(demand->warmup - 1, demand->count);
		return plan;
	}
	plan.warm_ticks = demand->warmup ? ONE_SAMPLE : 0;
	if (!demand->warm_ticks)
		return plan;

	if (past->runs)
		samples = samples_a_batch(past, demand->batch_ticks, now);
	if (samples) {
		plan.wanted = least(samples, demand->count);
		plan.deadline = now + LONGEST_BATCH * demand->batch_ticks;
	}
	/* After a batch of warm-up alone, a long sample must get its turn. */
	is_warm = past->runs && pace->last_routine == demand->routine &&
		  (now - pace->last_end < demand->batch_ticks ||
		   (!samples && !pace->last_taken));
	if (!is_warm) {
		plan.warm_ticks = demand->warm_ticks;
		plan.deadline += demand->warm_ticks;
	} else if (samples) {
		/* The code between two batches has had the caches and the predictors. */
		plan.warm_ticks = ONE_SAMPLE;
	}
	return plan;
}

__u32 rawpmu_pace_note(struct rawpmu_pace *pace, struct rawpmu_demand *demand,
		       const struct rawpmu_batch_plan *plan, __u64 runs,
		       __u32 taken, __u64 now)
{
	struct rawpmu_routine_pace *past = &pace->of[demand->routine];

	past->ticks += now - plan->start;
	past->runs += runs;
	pace->last_routine = demand->routine;
	pace->last_taken = taken;
	pace->last_end = now;
	if (demand->warmup > 1) {
		demand->warmup -= taken;
		return 0;
	}
	if (runs)
		demand->warmup = 0;
	demand->count -= taken;
	return taken;
}
