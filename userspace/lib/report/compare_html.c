// SPDX-License-Identifier: MIT
/* A comparison as one page, with the results' distributions overlaid. */
#include <math.h>
#include <stdlib.h>

#include "compare.h"
#include "histogram.h"

/* The chart reaches this much further than the highest typical p99. */
#define HEADROOM 1.25

static bool is_drawn(const struct rawpmu_profile *profile)
{
	return profile->count && !isnan(profile->tail);
}

/* The report's mean anchors the scale, so both remove the same baseline. */
static double zero_of(const struct rawpmu_profile *profile)
{
	double sum = 0;

	for (size_t i = 0; i < profile->count; i++)
		sum += profile->units[i].mean *
		       (double)profile->units[i].values.valid;
	return sum / (double)profile->summary->samples -
	       profile->summary->mean / profile->per_copy;
}

/* Outliers would squeeze everything else into one bin. */
static void find_range(const struct rawpmu_comparison *all,
		       const struct rawpmu_row *row,
		       struct rawpmu_overlay *overlay)
{
	double low = INFINITY, high = -INFINITY, step = 0, width;

	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_profile *profile = &row->cells[i].profile;
		const double zero = is_drawn(profile) ? zero_of(profile) : NAN;

		for (size_t n = 0; is_drawn(profile) && n < profile->count;
		     n++) {
			const struct rawpmu_profile_unit *unit =
				&profile->units[n];
			const double level = unit->level - profile->overhead;
			const double top =
				fmin(unit->spread.p99,
				     profile->overhead + profile->tail * level);

			low = fmin(low, (unit->spread.p10 - zero) *
						profile->per_copy);
			high = fmax(high, (top - zero) * profile->per_copy);
			step = fmax(step, profile->per_copy);
		}
	}
	/* A bin holds whole counts, or steady samples would look like a comb. */
	width = step *
		ceil(fmax(HEADROOM * (high - low) / RAWPMU_OVERLAY_BINS, step) /
		     step);
	overlay->low = (low + high - width * RAWPMU_OVERLAY_BINS) / 2;
	overlay->high = overlay->low + width * RAWPMU_OVERLAY_BINS;
}

/* Returns how many samples lie outside the range. */
static size_t fill_curve(const struct rawpmu_profile *profile,
			 const struct rawpmu_overlay *overlay, double *percents)
{
	const double width =
		(overlay->high - overlay->low) / RAWPMU_OVERLAY_BINS;
	const double zero = zero_of(profile);
	size_t outside = 0;

	for (size_t i = 0; i < profile->count; i++) {
		const struct rawpmu_values *values = &profile->units[i].values;

		for (size_t n = values->first; n < values->end; n++) {
			const double raw =
				(double)rawpmu_column_at(&values->column, n);
			const double bin = ((raw - zero) * profile->per_copy -
					    overlay->low) /
					   width;

			if (rawpmu_values_void(values, n))
				continue;
			if (bin >= 0 && bin < RAWPMU_OVERLAY_BINS)
				percents[(size_t)bin] +=
					100.0 /
					(double)profile->summary->samples;
			else
				outside++;
		}
	}
	return outside;
}

static void put_chart(const struct rawpmu_comparison *all,
		      const struct rawpmu_row *row, struct rawpmu_page *page)
{
	struct rawpmu_overlay overlay = { .count = all->count };

	overlay.percents = calloc(all->count, sizeof(*overlay.percents));
	if (!overlay.percents) {
		page->out_of_memory = true;
		return;
	}
	find_range(all, row, &overlay);
	rawpmu_say(page, "%s%s%s", row->part->label ?: "",
		   row->part->label ? ": " : "", row->event);
	rawpmu_html_element(page, "h2", page->text);
	page->length = 0;
	for (size_t i = 0; i < all->count; i++) {
		const struct rawpmu_cell *cell = &row->cells[i];
		size_t outside;

		if (!is_drawn(&cell->profile))
			continue;
		outside = fill_curve(&cell->profile, &overlay,
				     overlay.percents[i]);
		rawpmu_say(page, "%s: %s, %s samples%s", rawpmu_letter(i).text,
			   all->results[i].name,
			   rawpmu_figure((double)cell->profile.summary->samples,
					 0)
				   .text,
			   rawpmu_is_estimate(cell) ? ", estimated" : "");
		if (outside)
			rawpmu_say(page, "; %s outside the chart",
				   rawpmu_figure((double)outside, 0).text);
		fprintf(page->out, "<div class='key c%zu'>",
			i % RAWPMU_OVERLAY_COLOURS);
		rawpmu_page_end_paragraph(page);
		fputs("</div>\n", page->out);
	}
	rawpmu_chart_overlay(&overlay, page->out);
	free(overlay.percents);
}

bool rawpmu_compare_html(const struct rawpmu_comparison *all, FILE *out)
{
	struct rawpmu_page page = { .out = out, .html = true };

	rawpmu_html_begin(&page, "rawpmu: comparison");
	rawpmu_compare_summary(all, &page);
	for (size_t i = 0; i < json_array_size(all->warnings); i++) {
		rawpmu_say(&page, "Warning: %s",
			   json_string_value(json_array_get(all->warnings, i)));
		rawpmu_html_box(&page, "warning");
	}
	rawpmu_for_each_row(row, all) {
		if (rawpmu_row_decides(all, row) &&
		    is_drawn(&row->cells->profile))
			put_chart(all, row, &page);
	}
	fputs("</html>\n", out);
	return !page.out_of_memory;
}
