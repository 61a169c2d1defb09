// SPDX-License-Identifier: MIT
/* A comparison as a table, and the choice between its formats. */
#include "compare.h"

#include <math.h>

#include "lib/base/error.h"

/* A capped mean gets a line once it is this share away from the mean. */
#define CAP_MATTERS 0.01

const char *const rawpmu_statistic_names[] = {
	[RAWPMU_MEDIAN] = "median",
	[RAWPMU_MEAN] = "mean",
	[RAWPMU_CAPPED_MEAN] = "capped mean",
};

const char *rawpmu_verdict_word(const struct rawpmu_compared *figure)
{
	static const char *const words[] = {
		[RAWPMU_CHANGE_UNKNOWN] = "unknown",
		[RAWPMU_CHANGE_NONE] = "same",
		[RAWPMU_CHANGE_NOISE] = "noise",
		[RAWPMU_CHANGE_REAL] = "changed",
	};

	return figure->by_clock ? "clock" : words[figure->change.kind];
}

static void add_value(struct rawpmu_table *table, double value, bool estimated)
{
	char text[64];

	snprintf(text, sizeof(text), "%s%s", estimated ? "~" : "",
		 rawpmu_figure(value, rawpmu_decimals(value)).text);
	rawpmu_table_cell(table, isnan(value) ? "not counted" : text);
}

static void add_change(struct rawpmu_table *table,
		       const struct rawpmu_compared *figure)
{
	const bool relative = !isnan(figure->percent);
	const double change = relative ? figure->percent :
					 figure->change.difference;
	const double margin = relative ? figure->percent_margin :
					 figure->change.margin;
	const int decimals = relative ? 1 : rawpmu_decimals(change);
	char text[2][64] = {};

	if (!isnan(change)) {
		snprintf(text[0], sizeof(text[0]), "%s%s%s",
			 change > 0 ? "+" : "",
			 rawpmu_figure(change, decimals).text,
			 relative ? "%" : "");
		snprintf(text[1], sizeof(text[1]), "%s%s",
			 rawpmu_figure(margin, decimals).text,
			 relative && !isnan(margin) ? "%" : "");
	}
	rawpmu_table_cell(table, text[0]);
	rawpmu_table_cell(table, text[1]);
	rawpmu_table_cell(table,
			  isnan(change) ? "" : rawpmu_verdict_word(figure));
}

/* Two results go side by side on one line; more get a line each. */
static void add_lines(struct rawpmu_table *table,
		      const struct rawpmu_comparison *all,
		      const struct rawpmu_row *row,
		      enum rawpmu_statistic statistic)
{
	const bool pair = all->count == 2;
	const bool new_part = statistic == RAWPMU_MEDIAN &&
			      (row == all->rows || row[-1].part != row->part);
	const char *label = new_part ? row->part->label : NULL;
	char indented[32];
	const char *name = statistic == RAWPMU_MEDIAN ? row->event : indented;

	snprintf(indented, sizeof(indented), "  %s",
		 rawpmu_statistic_names[statistic]);
	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_cell *cell = &row->cells[i];

		if (!i || !pair) {
			if (all->has_labels)
				rawpmu_table_cell(table,
						  !i && label ? label : "");
			rawpmu_table_cell(table, i ? "" : name);
		}
		if (!pair)
			rawpmu_table_cell(table, rawpmu_letter(i).text);
		add_value(table, cell->figures[statistic].value,
			  rawpmu_is_estimate(cell));
		if (i || !pair)
			add_change(table, &cell->figures[statistic]);
	}
}

/* A mean gets a line only where it says more than the lines above it. */
static bool is_worth_a_line(const struct rawpmu_comparison *all,
			    const struct rawpmu_row *row,
			    enum rawpmu_statistic statistic)
{
	const double least = statistic == RAWPMU_MEAN ? 0 : CAP_MATTERS;
	const bool decides = rawpmu_row_decides(all, row);

	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_compared *figures = row->cells[i].figures;
		const struct rawpmu_compared *own = &figures[statistic];

		if (decides &&
		    fabs(own->value - own[-1].value) > least * fabs(own->value))
			return true;
		if (rawpmu_is_change(own) && !rawpmu_is_change(&own[-1]) &&
		    !rawpmu_is_change(&figures[RAWPMU_MEDIAN]))
			return true;
	}
	return false;
}

static void put_table(const struct rawpmu_comparison *all,
		      struct rawpmu_page *page)
{
	struct rawpmu_table table = {};

	if (all->has_labels)
		rawpmu_table_column(&table, "", RAWPMU_TABLE_TEXT);
	rawpmu_table_column(&table, "event", RAWPMU_TABLE_TEXT);
	rawpmu_table_column(&table, all->count == 2 ? "A" : "",
			    RAWPMU_TABLE_NUMBER);
	rawpmu_table_column(&table, all->count == 2 ? "B" : "median",
			    RAWPMU_TABLE_NUMBER);
	rawpmu_table_column(&table, "change", RAWPMU_TABLE_NUMBER);
	rawpmu_table_column(&table, "+-99%", RAWPMU_TABLE_NUMBER);
	rawpmu_table_column(&table, "verdict", RAWPMU_TABLE_TEXT);
	rawpmu_for_each_row(row, all) {
		for (int n = 0; n < RAWPMU_STATISTICS; n++)
			if (n == RAWPMU_MEDIAN || is_worth_a_line(all, row, n))
				add_lines(&table, all, row, n);
	}
	rawpmu_page_table(page, &table);
}

void rawpmu_compare_summary(const struct rawpmu_comparison *all,
			    struct rawpmu_page *page)
{
	page->indent = 3;
	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_result *result = all->results[i].result;
		const json_t *host = json_object_get(result->origin, "host");

		rawpmu_say(page, "%s: %s, from %s: %s", rawpmu_letter(i).text,
			   all->results[i].name, json_string_value(host) ?: "?",
			   result->parts->cpu.brand);
		rawpmu_page_end_paragraph(page);
	}
	page->indent = 0;
	rawpmu_page_gap(page);
	put_table(all, page);
	if (all->has_estimates)
		rawpmu_say(page, "~ marks an estimate, which was not counted.");
	rawpmu_page_gap(page);
	for (size_t i = 0; i < json_array_size(all->findings); i++) {
		rawpmu_say(page, "%s",
			   json_string_value(json_array_get(all->findings, i)));
		rawpmu_page_end_paragraph(page);
	}
}

enum rawpmu_status rawpmu_compare(const struct rawpmu_named_result *results,
				  size_t count, struct rawpmu_comparison *all,
				  struct rawpmu_error *error)
{
	if (rawpmu_comparison_make(results, count, all, error))
		return error->status;
	all->findings = rawpmu_compare_findings(all);
	all->warnings = rawpmu_compare_warnings(results, count);
	return all->findings && all->warnings ? RAWPMU_OK :
						rawpmu_no_memory(error);
}

static bool print_text(const struct rawpmu_comparison *all, FILE *out)
{
	struct rawpmu_page page = { .out = out };

	rawpmu_compare_summary(all, &page);
	return !page.out_of_memory;
}

enum rawpmu_status rawpmu_comparison_print(const struct rawpmu_comparison *all,
					   enum rawpmu_format format, FILE *out,
					   FILE *warnings,
					   struct rawpmu_error *error)
{
	static bool (*const printers[])(const struct rawpmu_comparison *,
					FILE *) = {
		[RAWPMU_FORMAT_TABLE] = print_text,
		[RAWPMU_FORMAT_JSON] = rawpmu_compare_json,
		[RAWPMU_FORMAT_CSV] = rawpmu_compare_csv,
		[RAWPMU_FORMAT_HTML] = rawpmu_compare_html,
	};
	enum rawpmu_status status;

	if ((unsigned int)format > RAWPMU_FORMAT_HTML)
		return rawpmu_bad_input(
			error, "a comparison is a table, JSON, CSV or HTML");
	status = rawpmu_report_end(printers[format](all, out), out, error);
	for (size_t i = 0; warnings && i < json_array_size(all->warnings); i++)
		rawpmu_print_warning(
			json_string_value(json_array_get(all->warnings, i)),
			warnings);
	return status;
}

enum rawpmu_status
rawpmu_compare_print(const struct rawpmu_named_result *results, size_t count,
		     enum rawpmu_format format, FILE *out, FILE *warnings,
		     struct rawpmu_error *error)
{
	struct rawpmu_comparison all;
	enum rawpmu_status status = rawpmu_compare(results, count, &all, error);

	if (!status)
		status = rawpmu_comparison_print(&all, format, out, warnings,
						 error);
	rawpmu_comparison_free(&all);
	return status;
}
