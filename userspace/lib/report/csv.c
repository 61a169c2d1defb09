// SPDX-License-Identifier: MIT
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void print_text(const char *text, FILE *out)
{
	bool quoted = text[strcspn(text, ",;\"\r\n\t")];

	if (quoted)
		fputc('"', out);
	/* A spreadsheet would take these for the start of a formula. */
	if (*text && strchr("=+-@\t\r", *text))
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
}

/* Not counted is an empty field. */
static void print_number(double value, FILE *out)
{
	if (!isnan(value))
		fprintf(out, "%.15g", value);
	fputc(',', out);
}

void rawpmu_report_csv(const struct rawpmu_result *result, FILE *out)
{
	fputs("name,counter,selector,pass,samples,overhead,min,median,p99,max,clock_ghz,cpu,brand\n",
	      out);
	for (size_t i = 0; i < result->parts->plan.event_count; i++) {
		const struct rawpmu_summary *event = &result->summaries[i];

		print_text(event->name, out);
		fprintf(out, ",%s,",
			rawpmu_report_counter(&event->counter).text);
		if (event->counter.kind != RAWPMU_COUNTER_FIXED)
			fprintf(out, "%#llx", event->counter.config);
		fprintf(out, ",%u,%" PRIu64 ",", event->pass, event->samples);
		print_number(event->overhead, out);
		print_number(event->min, out);
		print_number(event->median, out);
		print_number(event->p99, out);
		print_number(event->max, out);
		print_number(round(result->clock_ghz * 1000) / 1000, out);
		fprintf(out, "%u,", result->parts->cpu.cpu);
		print_text(result->parts->cpu.brand, out);
		fputc('\n', out);
	}
}
