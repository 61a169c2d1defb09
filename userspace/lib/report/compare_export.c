// SPDX-License-Identifier: MIT
/* A comparison as CSV and as JSON. */
#include <math.h>

#include "compare.h"

/* NULL for the first result, and for an event that does not decide. */
static const char *shape_word(const struct rawpmu_cell *cell,
			      const struct rawpmu_shape_change *change)
{
	static const char *const words[] = {
		[RAWPMU_SHAPE_UNKNOWN] = "unknown",
		[RAWPMU_SHAPE_ABSENT] = "none",
		[RAWPMU_SHAPE_NOISE] = "noise",
		[RAWPMU_SHAPE_CHANGED] = "changed",
		[RAWPMU_SHAPE_GONE] = "gone",
		[RAWPMU_SHAPE_NEW] = "new",
	};

	return cell->decides ? words[change->verdict] : NULL;
}

static void print_line(const struct rawpmu_comparison *all,
		       const struct rawpmu_row *row, size_t index, FILE *out)
{
	const struct rawpmu_cell *cell = &row->cells[index];

	rawpmu_csv_text(row->event, ',', out);
	rawpmu_csv_text(row->part->label, ',', out);
	rawpmu_csv_text(all->results[index].name, ',', out);
	for (int n = 0; n < RAWPMU_STATISTICS; n++) {
		const struct rawpmu_compared *figure = &cell->figures[n];

		rawpmu_csv_number(figure->value, ',', out);
		rawpmu_csv_number(figure->change.difference, ',', out);
		rawpmu_csv_number(figure->change.margin, ',', out);
		rawpmu_csv_number(figure->percent, ',', out);
		rawpmu_csv_text(index ? rawpmu_verdict_word(figure) : NULL, ',',
				out);
	}
	rawpmu_csv_text(shape_word(cell, &cell->tail), ',', out);
	rawpmu_csv_text(shape_word(cell, &cell->sample_groups), ',', out);
	rawpmu_csv_text(shape_word(cell, &cell->launch_groups), ',', out);
	rawpmu_csv_text(rawpmu_is_estimate(cell) ? "true" : "false", '\n', out);
}

bool rawpmu_compare_csv(const struct rawpmu_comparison *all, FILE *out)
{
	fputs("name,label,file,median,difference,margin,percent,verdict,", out);
	fputs("mean,mean_difference,mean_margin,mean_percent,mean_verdict,",
	      out);
	fputs("capped_mean,capped_mean_difference,capped_mean_margin,capped_mean_percent,capped_mean_verdict,",
	      out);
	fputs("tail,sample_groups,launch_groups,estimated\n", out);
	rawpmu_for_each_row(row, all) {
		for (size_t i = 0; i < all->count; i++)
			print_line(all, row, i, out);
	}
	return true;
}

static json_t *figure_json(const struct rawpmu_compared *figure,
			   const char *key, bool is_first)
{
	/* clang-format off */
	return json_pack(
		"{so, so, so, so, ss?}",
		key, rawpmu_json_real(figure->value),
		"difference", rawpmu_json_real(figure->change.difference),
		"margin", rawpmu_json_real(figure->change.margin),
		"percent", rawpmu_json_real(figure->percent),
		"verdict", is_first ? NULL : rawpmu_verdict_word(figure));
	/* clang-format on */
}

static json_t *shape_json(const struct rawpmu_cell *cell,
			  const struct rawpmu_shape_change *change)
{
	if (!cell->decides)
		return json_null();
	return json_pack(
		"{ss, s[oo]}", "verdict", shape_word(cell, change), "shares",
		rawpmu_json_real(change->verdict ? change->share[0] : NAN),
		rawpmu_json_real(change->verdict ? change->share[1] : NAN));
}

static json_t *cell_json(const struct rawpmu_cell *cell, bool is_first)
{
	const struct rawpmu_compared *figures = cell->figures;
	json_t *all = figure_json(&figures[RAWPMU_MEDIAN], "median", is_first);
	/* clang-format off */
	json_t *more = json_pack(
		"{so, so, so, so, so, sb, sb}",
		"mean", figure_json(&figures[RAWPMU_MEAN], "value", is_first),
		"capped_mean", figure_json(&figures[RAWPMU_CAPPED_MEAN], "value", is_first),
		"tail", shape_json(cell, &cell->tail),
		"sample_groups", shape_json(cell, &cell->sample_groups),
		"launch_groups", shape_json(cell, &cell->launch_groups),
		"decides", cell->decides,
		"estimated", rawpmu_is_estimate(cell));
	/* clang-format on */

	if (json_object_update(all, more)) {
		json_decref(all);
		all = NULL;
	}
	json_decref(more);
	return all;
}

static json_t *row_json(const struct rawpmu_comparison *all,
			const struct rawpmu_row *row)
{
	json_t *cells = json_array();

	for (size_t i = 0; i < all->count; i++)
		cells = rawpmu_json_append(cells,
					   cell_json(&row->cells[i], !i));
	return json_pack("{so, so, so}", "name", rawpmu_json_text(row->event),
			 "label", rawpmu_json_text(row->part->label), "results",
			 cells);
}

bool rawpmu_compare_json(const struct rawpmu_comparison *all, FILE *out)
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
	rawpmu_for_each_row(row, all) {
		events = rawpmu_json_append(events, row_json(all, row));
	}
	return rawpmu_json_print(
		json_pack("{si, so, so, sO, sO}", "format", RAWPMU_JSON_FORMAT,
			  "files", files, "events", events, "findings",
			  all->findings, "warnings", all->warnings),
		out);
}
