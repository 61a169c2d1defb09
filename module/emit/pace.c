// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which samples go unrecorded must not depend on their lengths. Whatever ends by
 * time tends to end with a slow sample, so dropping the next one would skew the
 * share of slow samples. Hence batches end by a random count if they can, and a
 * warm-up by time is followed by a random count of further samples.
 */
#include "pace.h"

#define MOST_SKIPPED_WHEN_COLD 16
/*
 * A batch that overruns its count adds OVERRUN to the strain, and each sample
 * takes 1 off. So the limit is passed if more than 1 sample in 64 overruns.
 */
#define OVERRUN 64
#define STRAIN_LIMIT (4 * OVERRUN)

static __u64 least(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __u64 minus(__u64 a, __u64 b)
{
	return a - least(a, b);
}

/* The TSC is the only source of chance that both rings have. */
static __u32 random_of(__u64 now)
{
	const __u64 golden_ratio = 0x9e3779b97f4a7c15ULL;

	now *= golden_ratio;
	return (now ^ now >> 32) * golden_ratio >> 32;
}

/* Enough to fill between a half and the whole of a batch's time. */
static __u64 samples_in_a_batch(const struct rawpmu_routine_pace *past,
				__u64 batch_ticks, __u32 random)
{
	__u64 half = batch_ticks / (past->ticks / past->runs + 1) / 2;

	return 1 + half + random % (half < 2 ? 2 : half);
}

struct rawpmu_batch_plan rawpmu_pace_plan(const struct rawpmu_pace *pace,
					  const struct rawpmu_demand *demand,
					  __u64 now)
{
	const struct rawpmu_routine_pace *past = &pace->of[demand->routine];
	const int is_strained = past->strain > STRAIN_LIMIT;
	const __u32 random = random_of(now);
	struct rawpmu_batch_plan plan = {
		.wanted = demand->count,
		.skip = demand->warmup,
		.start = now,
		.deadline = now + demand->batch_ticks,
	};
	__u32 skip = past->owed;

	if (!demand->warm_ticks)
		return plan;
	plan.deadline += demand->warm_ticks;
	if (!past->runs || pace->last_routine != demand->routine ||
	    (!is_strained && now - pace->last_end > demand->batch_ticks)) {
		plan.warm_ticks = demand->warm_ticks;
		if (!skip)
			skip = 1 + random % MOST_SKIPPED_WHEN_COLD;
	} else if (!is_strained && !skip) {
		/* The code between two batches has had the caches and the predictors. */
		skip = 1;
	}
	if (plan.skip < skip)
		plan.skip = skip;
	if (past->runs) {
		__u64 samples =
			samples_in_a_batch(past, demand->batch_ticks,
					   random / MOST_SKIPPED_WHEN_COLD);

		plan.wanted = least(1 + minus(samples, plan.skip ?: 1),
				    demand->count);
	}
	return plan;
}

/* How many of the plan's `skip` samples are left for the next batch. */
static __u32 still_owed(const struct rawpmu_batch_plan *plan, __u64 runs,
			__u32 taken)
{
	if (taken)
		return 0;
	if (!plan->warm_ticks)
		return minus(plan->skip, runs);
	/* If one sample took all the time, then its length has chosen nothing. */
	return runs > 1 ? least(plan->skip, MOST_SKIPPED_WHEN_COLD) - 1 : 0;
}

void rawpmu_pace_note(struct rawpmu_pace *pace, struct rawpmu_demand *demand,
		      const struct rawpmu_batch_plan *plan, __u64 runs,
		      __u32 taken, __u64 now)
{
	struct rawpmu_routine_pace *past = &pace->of[demand->routine];

	demand->warmup = minus(demand->warmup, runs);
	demand->count -= taken;
	pace->last_routine = demand->routine;
	pace->last_end = now;
	/* One long interruption must not make the routine look slow for good. */
	past->ticks +=
		least(now - plan->start, 2 * (plan->deadline - plan->start));
	past->runs += runs;
	if (!demand->warm_ticks)
		return;

	past->owed =
		least(still_owed(plan, runs, taken), MOST_SKIPPED_WHEN_COLD);
	past->strain = minus(past->strain, runs);
	if (taken < plan->wanted && !past->owed)
		past->strain = least(past->strain + OVERRUN, 2 * STRAIN_LIMIT);
}
