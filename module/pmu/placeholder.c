// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the reservation has no effect, a placeholder keeps perf off the
 * counters. It is a pinned, exclusive perf event, so perf schedules no other
 * event on its CPU. Events can still be opened, and perf then reports that they
 * were not counted. perf also goes on writing to the global control, which
 * write_watch.c sees.
 */
#include <linux/cpu.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "placeholder.h"

static DEFINE_PER_CPU(struct perf_event *, placeholders);

static bool is_running(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

static void remove_from(unsigned int cpu)
{
	perf_event_release_kernel(per_cpu(placeholders, cpu));
	per_cpu(placeholders, cpu) = NULL;
}

static int place_on(unsigned int cpu)
{
	/*
	 * The event counts in no ring, so it never overflows or makes a counter
	 * look busy.
	 */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
		.exclusive = 1,
		.exclude_user = 1,
		.exclude_kernel = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	/* Go on without a placeholder: perf's writes are still detected. */
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? -ENOMEM : 0;
	per_cpu(placeholders, cpu) = event;
	return is_running(event) ? 0 : -EBUSY;
}

int rawpmu_placeholders_place(void)
{
	unsigned int cpu;
	int err = 0;

	/*
	 * Replace placeholders that were never scheduled or whose CPU has been
	 * offline, since perf will not schedule them again.
	 */
	for_each_possible_cpu(cpu)
		if (per_cpu(placeholders, cpu) &&
		    !is_running(per_cpu(placeholders, cpu)))
			remove_from(cpu);

	cpus_read_lock();
	for_each_online_cpu(cpu)
		if (!err && !per_cpu(placeholders, cpu))
			err = place_on(cpu);
	cpus_read_unlock();
	return err;
}

void rawpmu_placeholders_remove(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(placeholders, cpu))
			remove_from(cpu);
}
