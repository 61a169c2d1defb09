/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RAWPMU_TIMEOUT_H
#define RAWPMU_TIMEOUT_H

#include <linux/cache.h>
#include <linux/hrtimer.h>

struct rawpmu_timeout {
	struct hrtimer timer;
	unsigned int measured_cpu;
	ktime_t limit;
	ktime_t period;
	unsigned long seen_phase;
	ktime_t seen_at;
	unsigned long expired_phase;

	/* Odd during a batch. The measured CPU writes nothing else here. */
	unsigned long phase ____cacheline_aligned;
};

int rawpmu_timeout_start(struct rawpmu_timeout *timeout, unsigned int cpu,
			 unsigned int limit_ms);
void rawpmu_timeout_stop(struct rawpmu_timeout *timeout);

static inline void rawpmu_timeout_begin_batch(struct rawpmu_timeout *timeout)
{
	WRITE_ONCE(timeout->phase, timeout->phase + 1);
}

/* Returns whether the batch outlasted the limit. */
static inline bool rawpmu_timeout_end_batch(struct rawpmu_timeout *timeout)
{
	unsigned long phase = timeout->phase;

	WRITE_ONCE(timeout->phase, phase + 1);
	return READ_ONCE(timeout->expired_phase) == phase;
}

#endif
