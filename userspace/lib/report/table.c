// SPDX-License-Identifier: MIT
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define FIGURES 4
#define USUAL_DECIMALS 2

struct columns {
	int name_width;
	int figure_width;
	int decimals;
	bool with_pass;
};

struct figures {
	double values[FIGURES];
};

static struct figures figures_of(const struct rawpmu_summary *event)
{
	return (struct figures){ { event->min, event->median, event->p99,
				   event->max } };
}

/* UTF-8 continuation bytes take no room. */
static int text_width(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static struct columns fit_columns(const struct rawpmu_result *result)
{
	struct columns columns = { .name_width = text_width("event"),
				   .decimals = USUAL_DECIMALS,
				   .with_pass = result->parts->plan.pass_count >
						1 };
	int whole_digits = 0;

	for (size_t i = 0; i < result->parts->plan.event_count; i++) {
		const struct rawpmu_summary *event = &result->summaries[i];
		struct figures figures = figures_of(event);

		columns.name_width =
			MAX(columns.name_width, text_width(event->name));
		for (int n = 0; n < FIGURES; n++) {
			double value = figures.values[n];

			whole_digits = MAX(whole_digits,
					   snprintf(NULL, 0, "%.0f", value));
			/* A rare event must not be rounded to 0. */
			while (value != 0 &&
			       fabs(value) < 0.5 * pow(10, -columns.decimals))
				columns.decimals++;
		}
	}
	columns.figure_width =
		MAX(whole_digits + 1 + columns.decimals, text_width("median"));
	return columns;
}

static void print_heading(const struct rawpmu_result *result, FILE *out)
{
	fprintf(out, "%s, CPU %u%s\n", result->parts->cpu.brand,
		result->parts->cpu.cpu,
		result->parts->cpu.cpu_flags & RAWPMU_CPU_HYPERVISOR ?
			", virtual PMU" :
			"");
	fprintf(out,
		"Ring 0, %s window. Per copy: ", rawpmu_report_window(result));
	if (result->baseline == RAWPMU_BASELINE_DOUBLE)
		fprintf(out, "%u copies less %u", 2 * result->unroll,
			result->unroll);
	else
		fprintf(out, "%u %s less an empty window", result->unroll,
			result->unroll == 1 ? "copy" : "copies");
	if (result->loop)
		fprintf(out, ", in a loop of %u", result->loop);
	fputs(".\n\n", out);
}

static void print_row(const struct rawpmu_summary *event,
		      const struct columns *columns, FILE *out)
{
	struct figures figures = figures_of(event);

	fprintf(out, "%s%*s  %-7s", event->name,
		columns->name_width - text_width(event->name), "",
		rawpmu_report_counter(&event->counter).text);
	if (columns->with_pass)
		fprintf(out, "  %4u", event->pass);
	if (isnan(event->median))
		fputs("  not counted", out);
	else
		for (int n = 0; n < FIGURES; n++)
			fprintf(out, "  %*.*f", columns->figure_width,
				columns->decimals, figures.values[n]);
	fputc('\n', out);
}

static void print_footing(const struct rawpmu_result *result, FILE *out)
{
	fprintf(out, "\n%" PRIu64 " %s%s, %" PRIu64 " void%s. ",
		result->samples, result->samples == 1 ? "sample" : "samples",
		result->parts->plan.pass_count > 1 ? " a pass" : "",
		result->disturbances.voided,
		result->parts->cpu.cpu_flags & RAWPMU_CPU_SMI_COUNT ?
			"" :
			" (SMIs unknown)");
	if (isnan(result->clock_ghz))
		fputs("Effective clock unknown.\n", out);
	else
		fprintf(out, "Effective clock %.2f GHz.\n", result->clock_ghz);
}

void rawpmu_report_table(const struct rawpmu_result *result, FILE *out)
{
	static const char *const titles[FIGURES] = { "min", "median", "p99",
						     "max" };
	struct columns columns = fit_columns(result);

	print_heading(result, out);
	fprintf(out, "%-*s  counter%s", columns.name_width, "event",
		columns.with_pass ? "  pass" : "");
	for (int n = 0; n < FIGURES; n++)
		fprintf(out, "  %*s", columns.figure_width, titles[n]);
	fputc('\n', out);
	for (size_t i = 0; i < result->parts->plan.event_count; i++)
		print_row(&result->summaries[i], &columns, out);
	print_footing(result, out);
}
