// SPDX-License-Identifier: MIT
/* The figures, in one table whatever the number of parts. */
#include <math.h>

#include "report.h"

#define NOT_COUNTED "not counted"
/* With more, several parts leave no room on the screen for the rest. */
#define MOST_FULL_ROWS 12

static bool has_passes(const struct rawpmu_result *result)
{
	for (size_t i = 0; i < result->part_count; i++)
		if (result->parts[i].plan.pass_count > 1)
			return true;
	return false;
}

static bool has_labels(const struct rawpmu_result *result)
{
	return result->part_count > 1 || result->parts->label;
}

static void add_name_titles(struct rawpmu_sheet *sheet,
			    const struct rawpmu_result *result)
{
	if (has_labels(result))
		rawpmu_sheet_title(sheet,
				   rawpmu_kind_of(result)->part_title ?: "",
				   RAWPMU_SHEET_TEXT);
	rawpmu_sheet_title(sheet, "event", RAWPMU_SHEET_TEXT);
}

static void add_figure(struct rawpmu_sheet *sheet, double value, int decimals)
{
	const bool has_fraction = fabs(value) < 100 && value != round(value);
	struct rawpmu_word figure =
		rawpmu_figure(value, decimals ?: has_fraction);

	rawpmu_sheet_add(sheet, isnan(value) ? "" : figure.text);
}

static void add_median(struct rawpmu_sheet *sheet,
		       const struct rawpmu_summary *event, int decimals)
{
	if (!event || isnan(event->median))
		rawpmu_sheet_add(sheet, NOT_COUNTED);
	else
		add_figure(sheet, event->median, decimals);
}

static void add_margin(struct rawpmu_sheet *sheet,
		       const struct rawpmu_summary *event, int decimals)
{
	double margin = fmax(event->median_high - event->median,
			     event->median - event->median_low);

	if (isnan(margin) && !isnan(event->median))
		rawpmu_sheet_add(sheet, "?");
	else
		add_figure(sheet, margin, decimals);
}

static void add_sampled(struct rawpmu_sheet *sheet,
			const struct rawpmu_result *result,
			const struct rawpmu_summary *event)
{
	/* Of a single copy, the counts are whole. */
	const int decimals =
		rawpmu_copies(result) > 1 ? rawpmu_decimals(event->median) : 0;

	rawpmu_sheet_add(sheet, rawpmu_report_counter(&event->counter).text);
	if (has_passes(result))
		add_figure(sheet, event->pass, 0);
	add_figure(sheet, event->min, decimals);
	add_median(sheet, event, decimals);
	add_margin(sheet, event, decimals);
	add_figure(sheet, event->p99, decimals);
	add_figure(sheet, event->p999, decimals);
	add_figure(sheet, event->max, decimals);
}

static void add_split(struct rawpmu_sheet *sheet,
		      const struct rawpmu_result *result,
		      const struct rawpmu_summary *event)
{
	add_figure(sheet, event->user, 0);
	add_figure(sheet, event->kernel, 0);
	add_median(sheet, event, 0);
	if (result->parts->samples > 1)
		add_margin(sheet, event, 0);
}

typedef void row_fn(struct rawpmu_sheet *sheet,
		    const struct rawpmu_result *result,
		    const struct rawpmu_summary *event);

static void add_rows(struct rawpmu_sheet *sheet,
		     const struct rawpmu_result *result, row_fn *add_figures)
{
	for (size_t i = 0; i < result->part_count; i++) {
		const struct rawpmu_part *part = &result->parts[i];
		struct rawpmu_word spare;

		for (size_t n = 0; n < part->plan.event_count; n++) {
			if (has_labels(result))
				rawpmu_sheet_add(sheet,
						 n ? "" :
						     rawpmu_part_name(part,
								      &spare));
			rawpmu_sheet_add(sheet, part->summaries[n].name);
			add_figures(sheet, result, &part->summaries[n]);
		}
	}
}

static void fill_in_full(struct rawpmu_sheet *sheet,
			 const struct rawpmu_result *result)
{
	static const char *const titles[] = { "min",   "median", "+-95%", "p99",
					      "p99.9", "max",	 NULL };

	add_name_titles(sheet, result);
	rawpmu_sheet_title(sheet, "counter",
			   RAWPMU_SHEET_TEXT | RAWPMU_SHEET_SPARE);
	if (has_passes(result))
		rawpmu_sheet_title(sheet, "pass", RAWPMU_SHEET_SPARE);
	for (const char *const *title = titles; *title; title++)
		rawpmu_sheet_title(sheet, *title, RAWPMU_SHEET_FIGURE);
	add_rows(sheet, result, add_sampled);
}

/* What any CPU did not count has no sum. */
static void add_sums(struct rawpmu_sheet *sheet,
		     const struct rawpmu_result *result)
{
	for (size_t n = 0; n < result->parts->plan.event_count; n++) {
		struct rawpmu_summary sum = { .name = result->summaries[n].name,
					      .median_low = NAN,
					      .median_high = NAN };

		for (size_t i = 0; i < result->part_count; i++) {
			const struct rawpmu_summary *event =
				rawpmu_part_event(&result->parts[i], sum.name);

			sum.user += event ? event->user : NAN;
			sum.kernel += event ? event->kernel : NAN;
			sum.median += event ? event->median : NAN;
		}
		rawpmu_sheet_add(sheet, n ? "" : "all");
		rawpmu_sheet_add(sheet, sum.name);
		add_split(sheet, result, &sum);
	}
}

static void fill_in_command(struct rawpmu_sheet *sheet,
			    const struct rawpmu_result *result)
{
	add_name_titles(sheet, result);
	rawpmu_sheet_title(sheet, "user", RAWPMU_SHEET_FIGURE);
	rawpmu_sheet_title(sheet, "kernel", RAWPMU_SHEET_FIGURE);
	rawpmu_sheet_title(sheet, "total", RAWPMU_SHEET_FIGURE);
	if (result->parts->samples > 1)
		rawpmu_sheet_title(sheet, "+-95%", RAWPMU_SHEET_FIGURE);
	add_rows(sheet, result, add_split);
	if (result->part_count > 1)
		add_sums(sheet, result);
}

static bool is_first_of_its_name(const struct rawpmu_result *result,
				 size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!strcasecmp(result->summaries[i].name,
				result->summaries[index].name))
			return false;
	return true;
}

static void add_part_median(struct rawpmu_sheet *sheet,
			    const struct rawpmu_part *part, const char *name)
{
	const struct rawpmu_summary *event = rawpmu_part_event(part, name);

	add_median(sheet, event, event ? rawpmu_decimals(event->median) : 0);
}

/* These two are false if the table would be too wide. */
static bool fill_in_parts_across(struct rawpmu_sheet *sheet,
				 const struct rawpmu_result *result)
{
	struct rawpmu_word spare;

	if (result->part_count >= RAWPMU_SHEET_COLUMNS)
		return false;
	rawpmu_sheet_title(sheet, "median of", RAWPMU_SHEET_TEXT);
	for (size_t i = 0; i < result->part_count; i++)
		rawpmu_sheet_title(sheet,
				   rawpmu_part_name(&result->parts[i], &spare),
				   RAWPMU_SHEET_FIGURE);
	for (size_t n = 0; n < result->summary_count; n++) {
		const char *name = result->summaries[n].name;

		if (!is_first_of_its_name(result, n))
			continue;
		rawpmu_sheet_add(sheet, name);
		for (size_t i = 0; i < result->part_count; i++)
			add_part_median(sheet, &result->parts[i], name);
	}
	return rawpmu_sheet_fits(sheet);
}

static bool fill_in_parts_down(struct rawpmu_sheet *sheet,
			       const struct rawpmu_result *result)
{
	const char *names[RAWPMU_SHEET_COLUMNS] = {};
	struct rawpmu_word spare;

	rawpmu_sheet_clear(sheet);
	rawpmu_sheet_title(sheet, "median of", RAWPMU_SHEET_TEXT);
	for (size_t n = 0; n < result->summary_count; n++) {
		if (!is_first_of_its_name(result, n))
			continue;
		if (sheet->columns == RAWPMU_SHEET_COLUMNS)
			return false;
		names[sheet->columns] = result->summaries[n].name;
		rawpmu_sheet_title(sheet, result->summaries[n].name,
				   RAWPMU_SHEET_FIGURE);
	}
	for (size_t i = 0; i < result->part_count; i++) {
		rawpmu_sheet_add(sheet,
				 rawpmu_part_name(&result->parts[i], &spare));
		for (size_t n = 1; n < sheet->columns; n++)
			add_part_median(sheet, &result->parts[i], names[n]);
	}
	return rawpmu_sheet_fits(sheet);
}

void rawpmu_report_table(const struct rawpmu_result *result,
			 struct rawpmu_page *page)
{
	/* Regions are not variants of one thing, and their tails matter. */
	const bool crowded = !page->html && result->part_count > 1 &&
			     !rawpmu_kind_of(result)->unrelated_parts &&
			     result->summary_count > MOST_FULL_ROWS;
	struct rawpmu_sheet sheet = {};

	if (rawpmu_kind_of(result)->whole_run) {
		fill_in_command(&sheet, result);
	} else if (!crowded || !(fill_in_parts_across(&sheet, result) ||
				 fill_in_parts_down(&sheet, result))) {
		rawpmu_sheet_clear(&sheet);
		fill_in_full(&sheet, result);
	}
	rawpmu_page_sheet(page, &sheet);
}
