// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>

#include "report.h"

void rawpmu_csv_text(const char *text, char end, FILE *out)
{
	const char *rest = text ?: "";
	const char first = rest[strspn(rest, " ")];
	bool quoted = rest[strcspn(rest, ",;\"\r\n\t")];

	if (quoted)
		fputc('"', out);
	/* A spreadsheet would take these for the start of a formula. */
	if (first && strchr("=+-@\t\r\n", first))
		fputc('\'', out);
	for (; *rest; rest++) {
		if (*rest == '"')
			fputc('"', out);
		fputc(*rest, out);
	}
	if (quoted)
		fputc('"', out);
	fputc(end, out);
}

void rawpmu_csv_number(double value, char end, FILE *out)
{
	if (isfinite(value))
		fprintf(out, "%.15g", value);
	fputc(end, out);
}

static void print_event(const struct rawpmu_part *part,
			const struct rawpmu_summary *event, FILE *out)
{
	rawpmu_csv_text(event->name, ',', out);
	fprintf(out, "%s,", rawpmu_report_counter(event).text);
	if (event->counter.kind != RAWPMU_COUNTER_FIXED &&
	    event->counter.config)
		fprintf(out, "%#llx", event->counter.config);
	fprintf(out, ",%u,%" PRIu64 ",", event->pass, event->samples);
	rawpmu_csv_number(event->overhead, ',', out);
	rawpmu_csv_number(event->min, ',', out);
	rawpmu_csv_number(event->median, ',', out);
	rawpmu_csv_number(event->p99, ',', out);
	rawpmu_csv_number(event->max, ',', out);
	rawpmu_csv_number(round(part->clock_ghz * 1000) / 1000, ',', out);
	fprintf(out, "%u,", event->cpu);
	rawpmu_csv_text(part->cpu.brand, ',', out);
	rawpmu_csv_text(event->label, ',', out);
	rawpmu_csv_number(event->p999, ',', out);
	rawpmu_csv_number(event->median_low, ',', out);
	rawpmu_csv_number(event->median_high, ',', out);
	rawpmu_csv_number(event->user, ',', out);
	rawpmu_csv_number(event->kernel, ',', out);
	rawpmu_csv_number(event->mean, ',', out);
	rawpmu_csv_number(part->time_ns, ',', out);
	rawpmu_csv_text(event->unit, ',', out);
	fprintf(out, "%d\n", event->estimated);
}

bool rawpmu_report_csv(const struct rawpmu_result *result, FILE *out)
{
	fputs("name,counter,selector,pass,samples,overhead,min,median,p99,max,clock_ghz,cpu,brand,label,p999,median_low,median_high,user,kernel,mean,time_ns,unit,estimated\n",
	      out);
	for (size_t i = 0; i < result->part_count; i++)
		for (size_t n = 0; n < result->parts[i].plan.event_count; n++)
			print_event(&result->parts[i],
				    &result->parts[i].summaries[n], out);
	return true;
}
