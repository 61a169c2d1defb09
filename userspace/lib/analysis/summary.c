// SPDX-License-Identifier: MIT
/* From raw samples to figures per copy. */
#include "summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "clock.h"
#include "explain.h"
#include "lib/base/error.h"
#include "lib/stats/uncertainty.h"

double rawpmu_overhead(const struct rawpmu_pass_result *pass,
		       unsigned int field)
{
	struct rawpmu_values empty =
		rawpmu_pass_values(pass, RAWPMU_ROLE_EMPTY, field);

	return empty.sound ? rawpmu_median_of(&empty) : 0;
}

double rawpmu_noise_floor(const struct rawpmu_pass_result *pass,
			  unsigned int field)
{
	struct rawpmu_values empty =
		rawpmu_pass_values(pass, RAWPMU_ROLE_EMPTY, field);
	struct rawpmu_spread spread = rawpmu_spread_of(&empty);

	return empty.sound < 2 ? NAN : spread.p90 - spread.p10;
}

double rawpmu_copies(const struct rawpmu_result *result)
{
	return (double)(result->unroll ?: 1) * (result->loop ?: 1);
}

bool rawpmu_counts_ring(const struct rawpmu_counter *counter, unsigned int ring)
{
	if (counter->kind == RAWPMU_COUNTER_FIXED)
		return counter->config &
		       (ring ? RAWPMU_FIXED_USER : RAWPMU_FIXED_KERNEL);
	return counter->config &
	       (ring ? RAWPMU_SELECT_USER : RAWPMU_SELECT_KERNEL);
}

bool rawpmu_sees_smis(const struct rawpmu_result *result)
{
	return !result->ring &&
	       (result->parts->cpu.cpu_flags & RAWPMU_CPU_SMI_COUNT);
}

static double median_in(const struct rawpmu_pass_result *pass,
			enum rawpmu_role role, int slot)
{
	struct rawpmu_values values =
		rawpmu_pass_values(pass, role, RAWPMU_FIELD_COUNTS + slot);

	return rawpmu_median_of(&values);
}

static double baseline_median(const struct rawpmu_result *result,
			      const struct rawpmu_pass_result *pass, int slot)
{
	return result->baseline == RAWPMU_BASELINE_NONE ?
		       0 :
		       median_in(pass, rawpmu_baseline_role(result), slot);
}

double rawpmu_rider_median(const struct rawpmu_result *result,
			   const struct rawpmu_part *part, size_t pass,
			   enum rawpmu_rider rider)
{
	const struct rawpmu_pass_result *samples = &part->passes[pass];
	const int slot = part->plan.passes[pass].riders[rider];
	const int kernel_slot = part->plan.passes[pass].kernel_riders[rider];
	double raw;

	if (slot == RAWPMU_NO_SLOT)
		return NAN;
	/* An event that was asked for has it already. */
	for (size_t i = 0; i < part->plan.event_count; i++)
		if (part->plan.events[i].pass == pass &&
		    (int)part->plan.events[i].slot == slot &&
		    part->plan.events[i].kernel_slot == kernel_slot)
			return part->summaries[i].median;
	raw = median_in(samples, RAWPMU_ROLE_BODY, slot);
	if (kernel_slot != RAWPMU_NO_SLOT)
		raw += median_in(samples, RAWPMU_ROLE_BODY, kernel_slot);
	return (raw - baseline_median(result, samples, slot)) /
	       rawpmu_copies(result);
}

static bool is_exact(const struct rawpmu_spread *spread)
{
	return spread->min == spread->max;
}

static void summarise_values(const struct rawpmu_result *result,
			     const struct rawpmu_values *body,
			     const struct rawpmu_values *baseline,
			     struct rawpmu_summary *summary)
{
	const struct rawpmu_spread raw = rawpmu_spread_of(body);
	const struct rawpmu_spread base = rawpmu_spread_of(baseline);
	const double less =
		result->baseline == RAWPMU_BASELINE_NONE ? 0 : base.median;
	const double copies = rawpmu_copies(result);
	struct rawpmu_bounds bounds;

	summary->min = (raw.min - less) / copies;
	summary->median = (raw.median - less) / copies;
	summary->p99 = (raw.p99 - less) / copies;
	summary->p999 = (raw.p999 - less) / copies;
	summary->max = (raw.max - less) / copies;

	if (is_exact(&raw) && is_exact(&base) && body->sound > 1 &&
	    !rawpmu_values_span_launches(body))
		summary->units = (struct rawpmu_units){
			.count = rawpmu_blocks_in(body->sound),
			.mean = raw.median - less,
		};
	else
		summary->units = rawpmu_units_of(body, baseline, less);
	bounds = rawpmu_median_bounds(body, less, raw.median - less,
				      &summary->units);
	summary->median_low = bounds.low / copies;
	summary->median_high = bounds.high / copies;
	summary->units.mean /= copies;
	summary->units.error /= copies;
}

/* Returns the sums of both rings, which `body` then reads; or NULL. */
static uint64_t *add_kernel(struct rawpmu_values *body, int kernel_slot)
{
	struct rawpmu_column kernel = rawpmu_series_column(
		body->series, RAWPMU_FIELD_COUNTS + kernel_slot);
	uint64_t *sums = calloc(body->end + 1, sizeof(*sums));

	if (!sums)
		return NULL;
	for (size_t i = 0; i < body->end; i++)
		sums[i] = rawpmu_column_at(&body->column, i) +
			  rawpmu_column_at(&kernel, i);
	body->column = (struct rawpmu_column){ .data = (const char *)sums,
					       .stride = sizeof(*sums),
					       .mask = UINT64_MAX };
	return sums;
}

static bool summarise_event(const struct rawpmu_result *result,
			    const struct rawpmu_part *part,
			    const struct rawpmu_planned_event *event,
			    struct rawpmu_summary *summary)
{
	const struct rawpmu_pass_result *pass = &part->passes[event->pass];
	const unsigned int field = RAWPMU_FIELD_COUNTS + event->slot;
	const struct rawpmu_values baseline =
		rawpmu_pass_values(pass, rawpmu_baseline_role(result), field);
	struct rawpmu_values body =
		rawpmu_pass_values(pass, RAWPMU_ROLE_BODY, field);
	uint64_t *sums = NULL;

	*summary = (struct rawpmu_summary){
		.name = event->name,
		.counter =
			part->plan.passes[event->pass].set.counters[event->slot],
		.pass = event->pass,
		.samples = body.sound,
		.overhead = floor(
			median_in(pass, RAWPMU_ROLE_EMPTY, (int)event->slot)),
		.label = part->label,
		.cpu = part->cpu.cpu,
		.user = NAN,
		.kernel = NAN,
	};
	if (event->kernel_slot != RAWPMU_NO_SLOT) {
		summary->user = rawpmu_median_of(&body);
		summary->kernel =
			median_in(pass, RAWPMU_ROLE_BODY, event->kernel_slot);
		sums = add_kernel(&body, event->kernel_slot);
		if (!sums)
			return false;
	}
	summarise_values(result, &body, &baseline, summary);
	free(sums);
	return true;
}

static void add_disturbances(struct rawpmu_disturbances *sum,
			     const struct rawpmu_disturbances *more)
{
	sum->voided += more->voided;
	sum->nmi += more->nmi;
	sum->smi += more->smi;
	sum->tampered += more->tampered;
	sum->migrated += more->migrated;
	sum->noted += more->noted;
}

static void tally_samples(struct rawpmu_part *part,
			  struct rawpmu_disturbances *all)
{
	/* Intervals are pieces of the body's sample, not more samples. */
	struct rawpmu_disturbances of_intervals = {};

	for (size_t i = 0; i < part->plan.pass_count; i++) {
		struct rawpmu_pass_result *pass = &part->passes[i];

		for (int role = 0; role < RAWPMU_ROLES; role++)
			pass->valid[role] = rawpmu_series_tally(
				&pass->series[role],
				role == RAWPMU_ROLE_BODY ? &part->disturbances :
				role == RAWPMU_ROLE_INTERVAL ? &of_intervals :
							       all);
	}
	add_disturbances(all, &part->disturbances);
	if (part->plan.pass_count)
		part->samples = part->passes->series[RAWPMU_ROLE_BODY].count;
}

/* Ratios, from the first pass. */
static void derive_rates(const struct rawpmu_result *result,
			 struct rawpmu_part *part)
{
	double cycles, reference;
	int slot;

	part->ipc = NAN;
	part->noise_floor = NAN;
	part->clock_ghz = NAN;
	if (!part->plan.pass_count)
		return;
	slot = part->plan.passes->riders[RAWPMU_RIDER_CYCLES];
	if (slot == RAWPMU_NO_SLOT)
		return;
	part->noise_floor =
		rawpmu_noise_floor(part->passes, RAWPMU_FIELD_COUNTS + slot);
	cycles = rawpmu_rider_median(result, part, 0, RAWPMU_RIDER_CYCLES);
	if (cycles * rawpmu_copies(result) > fmax(part->noise_floor, 0))
		part->ipc = rawpmu_rider_median(result, part, 0,
						RAWPMU_RIDER_INSTRUCTIONS) /
			    cycles;
	if (result->subject != RAWPMU_SUBJECT_COMMAND) {
		part->clock_ghz = rawpmu_part_clock_ghz(result, part);
		return;
	}
	/* A command's CPU may idle, so only reference cycles can tell. */
	reference =
		rawpmu_rider_median(result, part, 0, RAWPMU_RIDER_REF_CYCLES);
	if (part->cpu.tsc_khz && reference >= part->cpu.tsc_khz / 10.0)
		part->clock_ghz = cycles / reference * part->cpu.tsc_khz / 1e6;
}

static bool derive_part(const struct rawpmu_result *result,
			struct rawpmu_part *part,
			struct rawpmu_disturbances *all)
{
	/* An interrupted run may not have come this far. */
	if (!part->passes)
		part->passes = calloc(part->plan.pass_count + 1,
				      sizeof(*part->passes));
	if (!part->passes)
		return false;
	tally_samples(part, all);
	for (size_t i = 0; i < part->plan.event_count; i++)
		if (!summarise_event(result, part, &part->plan.events[i],
				     &part->summaries[i]))
			return false;
	derive_rates(result, part);
	return result->subject == RAWPMU_SUBJECT_COMMAND ||
	       rawpmu_explain(result, part);
}

static enum rawpmu_status check_counted(const struct rawpmu_result *result,
					const struct rawpmu_disturbances *all,
					struct rawpmu_error *error)
{
	for (size_t i = 0; i < result->summary_count; i++)
		if (!isnan(result->summaries[i].median))
			return RAWPMU_OK;
	if (result->interrupted)
		return rawpmu_fail(error,
				   "interrupted before the first sample");
	if (!all->voided)
		return rawpmu_fail(error,
				   "nothing was counted: there is no sample");
	return rawpmu_fail(
		error,
		"nothing was counted: every sample of the code or of its baseline is void (NMI %" PRIu64
		", SMI %" PRIu64 ", PMU tampered with %" PRIu64
		", on another CPU %" PRIu64 ")",
		all->nmi, all->smi, all->tampered, all->migrated);
}

enum rawpmu_status rawpmu_result_derive(struct rawpmu_result *result,
					struct rawpmu_error *error)
{
	struct rawpmu_disturbances all = {};
	size_t events = 0;

	for (size_t i = 0; i < result->part_count; i++)
		events += result->parts[i].plan.event_count;
	result->summaries = calloc(events + 1, sizeof(*result->summaries));
	if (!result->summaries)
		return rawpmu_no_memory(error);
	for (size_t i = 0; i < result->part_count; i++) {
		struct rawpmu_part *part = &result->parts[i];

		part->summaries = result->summaries + result->summary_count;
		if (!derive_part(result, part, &all))
			return rawpmu_no_memory(error);
		result->summary_count += part->plan.event_count;
		add_disturbances(&result->disturbances, &part->disturbances);
	}
	if (check_counted(result, &all, error))
		return error->status;

	result->first_doubt = result->warning_count;
	if (rawpmu_result_doubt(result, &all, error))
		return error->status;
	result->doubt_count = result->warning_count - result->first_doubt;
	return RAWPMU_OK;
}
