// SPDX-License-Identifier: MIT
/*
 * A hypervisor backs each counter with one of the host's perf events. If that
 * gets no counter, or is filtered, the guest's registers look right and count 0.
 */
#include "job.h"

#include "lib/base/error.h"
#include "lib/device/counting.h"
#include "lib/events/event.h"

#define LAST_BUSY_FIXED_COUNTER 1 /* instructions and cycles */

static void make_busy(struct rawpmu_counter *counter, uint64_t instructions)
{
	bool fixed = counter->kind == RAWPMU_COUNTER_FIXED;

	*counter = (struct rawpmu_counter){
		.kind = counter->kind,
		.index = counter->index,
		.config = fixed ? RAWPMU_FIXED_KERNEL | RAWPMU_FIXED_USER :
				  instructions
	};
}

enum rawpmu_status rawpmu_virtual_check_pass(int device,
					     const struct rawpmu_info *cpu,
					     struct rawpmu_pass pass,
					     struct rawpmu_error *error)
{
	const struct rawpmu_need instructions = rawpmu_generic_on_general(
		&rawpmu_generics[RAWPMU_COMMON_INSTRUCTIONS], cpu);
	struct rawpmu_counter_set *set = &pass.set;
	struct rawpmu_snapshot snapshot;

	if (!(cpu->cpu_flags & RAWPMU_CPU_HYPERVISOR) || !instructions.counters)
		return RAWPMU_OK;
	if (pass.kernel_counter.config)
		set->counters[set->count++] = pass.kernel_counter;
	pass.kernel_counter.config = 0;
	for (uint32_t i = 0; i < set->count; i++)
		make_busy(&set->counters[i], instructions.config);
	if (rawpmu_counting_start(device, cpu->cpu, &pass, error) ||
	    rawpmu_counting_read(device, RAWPMU_IOC_STOP, cpu->cpu, &snapshot,
				 error))
		return error->status;
	for (uint32_t i = 0; i < set->count; i++) {
		bool fixed = set->counters[i].kind == RAWPMU_COUNTER_FIXED;

		if (!snapshot.counts[i] &&
		    !(fixed &&
		      set->counters[i].index > LAST_BUSY_FIXED_COUNTER))
			return rawpmu_fail(
				error,
				"%s%u of this virtual PMU does not count: the host has none to spare; name fewer events, or turn off the host's NMI watchdog",
				fixed ? "fixed" : "pmc",
				set->counters[i].index);
	}
	return RAWPMU_OK;
}

static bool is_always_zero(const struct rawpmu_series *series,
			   const struct rawpmu_planned_event *event)
{
	for (size_t i = 0; i < series->count; i++) {
		const struct rawpmu_sample *sample =
			rawpmu_series_at(series, i);

		if (sample->counts[event->slot] ||
		    (event->kernel_slot != RAWPMU_NO_SLOT &&
		     sample->counts[event->kernel_slot]))
			return false;
	}
	return series->count;
}

enum rawpmu_status rawpmu_virtual_warn_of_zeros(struct rawpmu_result *result,
						const struct rawpmu_part *part,
						struct rawpmu_error *error)
{
	if (!(part->cpu.cpu_flags & RAWPMU_CPU_HYPERVISOR))
		return RAWPMU_OK;
	for (const struct rawpmu_planned_event *event = part->plan.events;
	     event < part->plan.events + part->plan.event_count; event++)
		if (is_always_zero(
			    &part->passes[event->pass].series[RAWPMU_ROLE_BODY],
			    event) &&
		    rawpmu_result_warn(
			    result, error,
			    "%s: is 0 in every sample, as it would be if the hypervisor filtered it",
			    event->name))
			return error->status;
	return RAWPMU_OK;
}
