// SPDX-License-Identifier: MIT
/* From raw samples to figures per copy, and to the doubts that go with them. */
#include "result.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "error.h"

/* How far passes may differ before their events no longer belong together. */
static const struct agreement {
	enum rawpmu_rider rider;
	const char *name;
	double fraction;
	double raw_counts; /* a difference this small in a whole sample is noise */
} agreements[] = {
	{ RAWPMU_RIDER_INSTRUCTIONS, "instructions", 0.001, 1 },
	{ RAWPMU_RIDER_CYCLES, "cycles", 0.05, 20 },
};

static struct rawpmu_spread raw_spread(const struct rawpmu_pass_result *pass,
				       enum rawpmu_role role, unsigned int slot)
{
	return rawpmu_series_spread(&pass->series[role], slot,
				    pass->valid[role]);
}

static double copies_run(const struct rawpmu_result *result)
{
	return (double)result->unroll * (result->loop ?: 1);
}

static struct rawpmu_spread per_copy(const struct rawpmu_result *result,
				     size_t pass_index, unsigned int slot)
{
	const struct rawpmu_pass_result *pass =
		&result->parts->passes[pass_index];
	struct rawpmu_spread raw = raw_spread(pass, RAWPMU_ROLE_BODY, slot);
	double baseline =
		raw_spread(pass, rawpmu_baseline_role(result), slot).median;
	double copies = copies_run(result);

	return (struct rawpmu_spread){
		.min = (raw.min - baseline) / copies,
		.median = (raw.median - baseline) / copies,
		.p99 = (raw.p99 - baseline) / copies,
		.max = (raw.max - baseline) / copies,
	};
}

static struct rawpmu_summary
summarise_event(const struct rawpmu_result *result,
		const struct rawpmu_planned_event *event)
{
	const struct rawpmu_pass_result *pass =
		&result->parts->passes[event->pass];
	struct rawpmu_spread spread =
		per_copy(result, event->pass, event->slot);

	return (struct rawpmu_summary){
		.name = event->name,
		.counter = result->parts->plan.passes[event->pass]
				   .set.counters[event->slot],
		.pass = event->pass,
		.samples = pass->valid[RAWPMU_ROLE_BODY],
		.overhead = floor(
			raw_spread(pass, RAWPMU_ROLE_EMPTY, event->slot).median),
		.min = spread.min,
		.median = spread.median,
		.p99 = spread.p99,
		.max = spread.max,
	};
}

static void tally_samples(struct rawpmu_result *result,
			  struct rawpmu_disturbances *all)
{
	for (size_t i = 0; i < result->parts->plan.pass_count; i++) {
		struct rawpmu_pass_result *pass = &result->parts->passes[i];

		for (int role = 0; role < RAWPMU_ROLES; role++)
			pass->valid[role] =
				rawpmu_series_tally(&pass->series[role], all);
		if (pass->valid[RAWPMU_ROLE_BODY] <
		    pass->series[RAWPMU_ROLE_BODY].count)
			rawpmu_series_tally(&pass->series[RAWPMU_ROLE_BODY],
					    &result->disturbances);
	}
	result->samples =
		result->parts->passes[0].series[RAWPMU_ROLE_BODY].count;
}

/* Reference cycles move in coarse steps, so only the long spins can tell. */
static double effective_clock_ghz(const struct rawpmu_result *result)
{
	double cycles = 0, reference = 0;

	for (size_t i = 0; i < result->parts->plan.pass_count; i++) {
		const struct rawpmu_series *spins =
			&result->parts->passes[i].series[RAWPMU_ROLE_CLOCK];
		const int *riders = result->parts->plan.passes[i].riders;
		int cycles_slot = riders[RAWPMU_RIDER_CYCLES];
		int reference_slot = riders[RAWPMU_RIDER_REF_CYCLES];

		for (size_t n = 0; n < spins->count; n++) {
			const struct rawpmu_sample *spin =
				rawpmu_series_at(spins, n);

			if (cycles_slot == RAWPMU_NO_SLOT ||
			    (spin->flags & RAWPMU_SAMPLE_VOID))
				continue;
			cycles += (double)spin->counts[cycles_slot];
			/* The CPU never halts in a spin, so the TSC will do. */
			reference +=
				(double)(reference_slot == RAWPMU_NO_SLOT ?
						 spin->ticks :
						 spin->counts[reference_slot]);
		}
	}
	if (!cycles || !reference || !result->parts->cpu.tsc_khz)
		return NAN;
	return cycles / reference * result->parts->cpu.tsc_khz / 1e6;
}

static enum rawpmu_status
warn_of_disagreement(struct rawpmu_result *result,
		     const struct agreement *agreement,
		     struct rawpmu_error *error)
{
	double low = NAN, high = NAN;

	if (result->parts->plan.pass_count < 2)
		return RAWPMU_OK;
	for (size_t i = 0; i < result->parts->plan.pass_count; i++) {
		int slot =
			result->parts->plan.passes[i].riders[agreement->rider];
		double median = slot == RAWPMU_NO_SLOT ?
					NAN :
					per_copy(result, i, slot).median;

		low = fmin(low, median);
		high = fmax(high, median);
	}
	if (!(high - low > fmax(agreement->fraction * fabs(low),
				agreement->raw_counts / copies_run(result))))
		return RAWPMU_OK;
	return rawpmu_result_warn(
		result, error,
		"the passes disagree on %s, from %g to %g a copy; compare only events of the same pass",
		agreement->name, low, high);
}

static bool counts_kernel(const struct rawpmu_counter *counter)
{
	return counter->config &
	       (counter->kind == RAWPMU_COUNTER_FIXED ? RAWPMU_FIXED_KERNEL :
							RAWPMU_SELECT_KERNEL);
}

static enum rawpmu_status warn_of_events(struct rawpmu_result *result,
					 struct rawpmu_error *error)
{
	enum rawpmu_status status = RAWPMU_OK;

	for (size_t i = 0; i < result->parts->plan.event_count && !status;
	     i++) {
		const struct rawpmu_planned_event *event =
			&result->parts->plan.events[i];

		if (!counts_kernel(&result->summaries[i].counter))
			status = rawpmu_result_warn(
				result, error,
				"%s: counts ring 3 only, and the code ran at ring 0",
				event->name);
		for (char **caveat = event->caveats; *caveat && !status;
		     caveat++)
			status = rawpmu_result_warn(result, error, "%s: %s",
						    event->name, *caveat);
	}
	return status;
}

static enum rawpmu_status warn_of_run(struct rawpmu_result *result,
				      const struct rawpmu_disturbances *all,
				      struct rawpmu_error *error)
{
	enum rawpmu_status status = RAWPMU_OK;

	if (result->interrupted)
		status = rawpmu_result_warn(
			result, error,
			"interrupted; these are the samples taken so far");
	if (!status && all->voided)
		status = rawpmu_result_warn(
			result, error,
			"%" PRIu64
			" samples, baselines included, are void and left out (NMI %" PRIu64
			", SMI %" PRIu64 ", tampered with %" PRIu64 ")",
			all->voided, all->nmi, all->smi, all->tampered);
	if (!status && result->parts->foreign_writes)
		status = rawpmu_result_warn(
			result, error,
			"something else wrote to the PMU during the run, last to MSR %#x; stop tools that use /dev/cpu/*/msr",
			result->parts->foreign_msr);
	if (!status && result->state == RAWPMU_STATE_ADVISORY)
		status = rawpmu_result_warn(
			result, error,
			"ownership is advisory: this kernel cannot keep perf off this PMU, though its writes are detected");
	return status;
}

enum rawpmu_status rawpmu_result_finish(struct rawpmu_result *result,
					struct rawpmu_error *error)
{
	struct rawpmu_disturbances all = {};
	bool any_counted = false;

	result->summaries = calloc(result->parts->plan.event_count,
				   sizeof(*result->summaries));
	if (!result->summaries)
		return rawpmu_no_memory(error);
	tally_samples(result, &all);
	for (size_t i = 0; i < result->parts->plan.event_count; i++) {
		result->summaries[i] =
			summarise_event(result, &result->parts->plan.events[i]);
		any_counted |= !isnan(result->summaries[i].median);
	}
	if (!any_counted && result->interrupted)
		return rawpmu_fail(error,
				   "interrupted before the first sample");
	if (!any_counted)
		return rawpmu_fail(
			error,
			"nothing was counted: every sample of the code or of its baseline is void (NMI %" PRIu64
			", SMI %" PRIu64 ", PMU tampered with %" PRIu64 ")",
			all.nmi, all.smi, all.tampered);

	result->clock_ghz = effective_clock_ghz(result);
	if (warn_of_events(result, error) ||
	    warn_of_disagreement(result, &agreements[0], error) ||
	    warn_of_disagreement(result, &agreements[1], error))
		return error->status;
	return warn_of_run(result, &all, error);
}
