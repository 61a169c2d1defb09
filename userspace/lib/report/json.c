// SPDX-License-Identifier: MIT
/* json_pack() fails on a NULL value, so one check at the end covers them all. */
#include "report.h"

#include <jansson.h>
#include <math.h>

#include "lib/error.h"

#define JSON_FORMAT 1

static json_t *real_or_null(double value)
{
	return isnan(value) ? json_null() : json_real(value);
}

static json_t *integer_or_null(bool known, uint64_t value)
{
	return known ? json_integer((json_int_t)value) : json_null();
}

static json_t *append(json_t *array, json_t *item)
{
	if (!json_array_append_new(array, item))
		return array;
	json_decref(array);
	return NULL;
}

static json_t *event_json(const struct rawpmu_summary *event)
{
	const struct rawpmu_counter *counter = &event->counter;
	bool has_overhead = !isnan(event->overhead);

	/* clang-format off */
	return json_pack(
		"{ss, ss, so, so, so, si, sI, so, so, so, so, so}",
		"name", event->name,
		"counter", rawpmu_report_counter(counter).text,
		"selector", integer_or_null(counter->kind != RAWPMU_COUNTER_FIXED, counter->config),
		"extra_msr", integer_or_null(counter->extra_msr, counter->extra_msr),
		"extra_value", integer_or_null(counter->extra_msr, counter->extra_value),
		"pass", event->pass,
		"samples", (json_int_t)event->samples,
		"overhead", integer_or_null(has_overhead, has_overhead ? (uint64_t)event->overhead : 0),
		"min", real_or_null(event->min),
		"median", real_or_null(event->median),
		"p99", real_or_null(event->p99),
		"max", real_or_null(event->max));
	/* clang-format on */
}

static json_t *result_json(const struct rawpmu_result *result)
{
	const struct rawpmu_disturbances *voids = &result->disturbances;
	json_t *events = json_array(), *warnings = json_array();
	const struct rawpmu_info *cpu = &result->parts->cpu;
	bool sees_smis = cpu->cpu_flags & RAWPMU_CPU_SMI_COUNT;

	for (size_t i = 0; i < result->parts->plan.event_count; i++)
		events = append(events, event_json(&result->summaries[i]));
	for (size_t i = 0; i < result->warning_count; i++)
		warnings = append(warnings, json_string(result->warnings[i]));

	/* clang-format off */
	return json_pack(
		"{si, sI, sb, s{si, ss, sb}, si, ss, ss, si, si, si, so, s{sI, sI, so, sI}, so, so}",
		"format", JSON_FORMAT,
		"samples", (json_int_t)result->samples,
		"interrupted", result->interrupted,
		"cpu",
			"number", cpu->cpu,
			"brand", cpu->brand,
			"virtual", !!(cpu->cpu_flags & RAWPMU_CPU_HYPERVISOR),
		"ring", 0,
		"window", rawpmu_report_window(result),
		"baseline", result->baseline == RAWPMU_BASELINE_DOUBLE ? "double" : "empty",
		"unroll", result->unroll,
		"loop", result->loop,
		"passes", (int)result->parts->plan.pass_count,
		"clock_ghz", real_or_null(result->clock_ghz),
		"void",
			"samples", (json_int_t)voids->voided,
			"nmi", (json_int_t)voids->nmi,
			"smi", integer_or_null(sees_smis, voids->smi),
			"tampered", (json_int_t)voids->tampered,
		"events", events,
		"warnings", warnings);
	/* clang-format on */
}

enum rawpmu_status rawpmu_report_json(const struct rawpmu_result *result,
				      FILE *out, struct rawpmu_error *error)
{
	json_t *report = result_json(result);

	if (!report)
		return rawpmu_fail(
			error,
			"cannot make JSON: out of memory, or a label is not UTF-8");
	json_dumpf(report, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(report);
	return RAWPMU_OK;
}
