// SPDX-License-Identifier: MIT
#include "compare.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/error.h"

/* One event of one part, in every result that has it. */
struct row {
	const char *event;
	size_t owner; /* the first result that has it */
	const struct rawpmu_part *part;
};

struct comparison {
	const struct rawpmu_named_result *results;
	size_t count;
	struct row *rows;
	size_t row_count;
	bool has_labels;
};

/*
 * One result's median for a row, and its change from the first result's. NaN
 * where unknown.
 */
struct cell {
	double median;
	struct rawpmu_change change;
	double percent, percent_margin;
};

static const char *const verdicts[] = {
	[RAWPMU_CHANGE_UNKNOWN] = "unknown",
	[RAWPMU_CHANGE_NONE] = "same",
	[RAWPMU_CHANGE_NOISE] = "noise",
	[RAWPMU_CHANGE_REAL] = "changed",
};

struct rawpmu_word rawpmu_letter(size_t index)
{
	struct rawpmu_word word = index < 26 ? (struct rawpmu_word){} :
					       rawpmu_letter(index / 26 - 1);

	word.text[strlen(word.text)] = (char)('A' + index % 26);
	return word;
}

const struct rawpmu_part *rawpmu_counterpart(const struct rawpmu_result *result,
					     const struct rawpmu_part *part,
					     const struct rawpmu_result *other)
{
	if (other == result)
		return part;
	if (result->part_count == 1 && other->part_count == 1 &&
	    (!part->label || !other->parts->label))
		return other->parts;
	for (size_t i = 0; part->label && i < other->part_count; i++)
		if (other->parts[i].label &&
		    !strcmp(part->label, other->parts[i].label))
			return &other->parts[i];
	return NULL;
}

static const struct rawpmu_summary *
event_in(const struct comparison *all, const struct row *row, size_t index)
{
	const struct rawpmu_part *part =
		rawpmu_counterpart(all->results[row->owner].result, row->part,
				   all->results[index].result);

	return part ? rawpmu_part_event(part, row->event) : NULL;
}

static struct cell cell_at(const struct comparison *all, const struct row *row,
			   size_t index)
{
	const struct rawpmu_summary *from = event_in(all, row, 0);
	const struct rawpmu_summary *to = event_in(all, row, index);
	struct cell cell = { to ? to->median : NAN,
			     { RAWPMU_CHANGE_UNKNOWN, NAN, NAN },
			     NAN,
			     NAN };

	if (!from || !to || !index)
		return cell;
	cell.change = rawpmu_change_between(from, to);
	/* A percentage is meaningless if the first median may be zero. */
	if (from->median > 0 && !(from->median_low <= 0)) {
		cell.percent = 100 * cell.change.difference / from->median;
		cell.percent_margin = 100 * cell.change.margin / from->median;
	}
	return cell;
}

static void add_rows(struct comparison *all, size_t owner,
		     const struct rawpmu_part *part)
{
	for (size_t i = 0; i < part->plan.event_count; i++) {
		const struct row row = { part->summaries[i].name, owner, part };
		size_t first = 0;

		while (!event_in(all, &row, first))
			first++;
		if (first == owner &&
		    event_in(all, &row, owner) == &part->summaries[i])
			all->rows[all->row_count++] = row;
	}
	all->has_labels |= !!part->label;
}

static enum rawpmu_status find_rows(struct comparison *all,
				    struct rawpmu_error *error)
{
	size_t most = 1;

	for (size_t i = 0; i < all->count; i++)
		most += all->results[i].result->summary_count;
	all->rows = calloc(most, sizeof(*all->rows));
	if (!all->rows)
		return rawpmu_no_memory(error);
	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_result *result = all->results[i].result;
		bool shares = false;

		for (size_t n = 0; n < result->part_count; n++)
			add_rows(all, i, &result->parts[n]);
		for (size_t n = 0; n < all->row_count; n++)
			shares |= !all->rows[n].owner &&
				  event_in(all, &all->rows[n], i);
		if (!shares)
			return rawpmu_bad_input(
				error,
				"%s and %s have nothing to compare: no event, or no region, CPU list or varied value, is in both",
				all->results->name, all->results[i].name);
	}
	return RAWPMU_OK;
}

static void add_median(struct rawpmu_table *table, const struct cell *cell)
{
	struct rawpmu_word figure =
		rawpmu_figure(cell->median, rawpmu_decimals(cell->median));

	rawpmu_table_cell(table,
			  isnan(cell->median) ? "not counted" : figure.text);
}

static void add_change(struct rawpmu_table *table, const struct cell *cell)
{
	const bool relative = !isnan(cell->percent);
	const double change = relative ? cell->percent :
					 cell->change.difference;
	const double margin = relative ? cell->percent_margin :
					 cell->change.margin;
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
			  isnan(change) ? "" : verdicts[cell->change.kind]);
}

/* Two results go side by side on one line; more get a line each. */
static void add_lines(struct rawpmu_table *table, const struct comparison *all,
		      const struct row *row)
{
	const bool pair = all->count == 2;
	const bool new_part = row == all->rows || row[-1].part != row->part;

	for (size_t i = 0; i < all->count; i++) {
		const struct cell cell = cell_at(all, row, i);

		if (!i || !pair) {
			if (all->has_labels)
				rawpmu_table_cell(
					table,
					!i && new_part && row->part->label ?
						row->part->label :
						"");
			rawpmu_table_cell(table, i ? "" : row->event);
		}
		if (!pair)
			rawpmu_table_cell(table, rawpmu_letter(i).text);
		add_median(table, &cell);
		if (i || !pair)
			add_change(table, &cell);
	}
}

static bool print_table(const struct comparison *all, FILE *out)
{
	struct rawpmu_page page = { .out = out, .indent = 3 };
	struct rawpmu_table table = {};

	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_result *result = all->results[i].result;

		rawpmu_say(
			&page, "%s: %s, from %s: %s", rawpmu_letter(i).text,
			all->results[i].name,
			json_string_value(json_object_get(result->origin, "host")) ?:
				"?",
			result->parts->cpu.brand);
		rawpmu_page_end_paragraph(&page);
	}
	rawpmu_page_gap(&page);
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
	for (size_t i = 0; i < all->row_count; i++)
		add_lines(&table, all, &all->rows[i]);
	rawpmu_page_table(&page, &table);
	return !page.out_of_memory;
}

static bool print_csv(const struct comparison *all, FILE *out)
{
	fputs("name,label,file,median,difference,margin,percent,verdict\n",
	      out);
	for (const struct row *row = all->rows;
	     row < all->rows + all->row_count; row++) {
		for (size_t i = 0; i < all->count; i++) {
			const struct cell cell = cell_at(all, row, i);

			rawpmu_csv_text(row->event, ',', out);
			rawpmu_csv_text(row->part->label, ',', out);
			rawpmu_csv_text(all->results[i].name, ',', out);
			rawpmu_csv_number(cell.median, ',', out);
			rawpmu_csv_number(cell.change.difference, ',', out);
			rawpmu_csv_number(cell.change.margin, ',', out);
			rawpmu_csv_number(cell.percent, ',', out);
			rawpmu_csv_text(i ? verdicts[cell.change.kind] : NULL,
					'\n', out);
		}
	}
	return true;
}

static json_t *row_json(const struct comparison *all, const struct row *row)
{
	json_t *cells = json_array();

	for (size_t i = 0; i < all->count; i++) {
		const struct cell cell = cell_at(all, row, i);

		/* clang-format off */
		cells = rawpmu_json_append(cells, json_pack(
			"{so, so, so, so, ss?}",
			"median", rawpmu_json_real(cell.median),
			"difference", rawpmu_json_real(cell.change.difference),
			"margin", rawpmu_json_real(cell.change.margin),
			"percent", rawpmu_json_real(cell.percent),
			"verdict", i ? verdicts[cell.change.kind] : NULL));
		/* clang-format on */
	}
	return json_pack("{so, so, so}", "name", rawpmu_json_text(row->event),
			 "label", rawpmu_json_text(row->part->label), "results",
			 cells);
}

static bool print_json(const struct comparison *all, json_t *warnings,
		       FILE *out)
{
	json_t *files = json_array(), *events = json_array();

	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_result *result = all->results[i].result;

		files = rawpmu_json_append(
			files,
			json_pack("{so, so, so}", "name",
				  rawpmu_json_text(all->results[i].name),
				  "brand",
				  rawpmu_json_text(result->parts->cpu.brand),
				  "origin", rawpmu_json_share(result->origin)));
	}
	for (size_t i = 0; i < all->row_count; i++)
		events = rawpmu_json_append(events,
					    row_json(all, &all->rows[i]));
	return rawpmu_json_print(json_pack("{si, so, so, sO}", "format",
					   RAWPMU_JSON_FORMAT, "files", files,
					   "events", events, "warnings",
					   warnings),
				 out);
}

enum rawpmu_status
rawpmu_compare_print(const struct rawpmu_named_result *results, size_t count,
		     enum rawpmu_format format, FILE *out, FILE *warnings,
		     struct rawpmu_error *error)
{
	struct comparison all = { .results = results, .count = count };
	enum rawpmu_status status;
	json_t *sentences;
	bool made;

	if (count < 2)
		return rawpmu_bad_input(
			error, "a comparison needs at least two results");
	if ((unsigned int)format > RAWPMU_FORMAT_CSV)
		return rawpmu_bad_input(error,
					"a comparison is a table, JSON or CSV");
	if (find_rows(&all, error)) {
		free(all.rows);
		return error->status;
	}
	sentences = rawpmu_compare_warnings(results, count);
	if (format == RAWPMU_FORMAT_JSON)
		made = print_json(&all, sentences, out);
	else
		made = format == RAWPMU_FORMAT_CSV ? print_csv(&all, out) :
						     print_table(&all, out);
	status = rawpmu_report_end(made && sentences, out, error);
	for (size_t i = 0; warnings && i < json_array_size(sentences); i++)
		rawpmu_print_warning(
			json_string_value(json_array_get(sentences, i)),
			warnings);
	json_decref(sentences);
	free(all.rows);
	return status;
}
