// SPDX-License-Identifier: MIT
/* Decides whether a result is surely worse than the first, for --fail-above. */
#include <math.h>

#include "compare.h"
#include "lib/base/error.h"

/* An error's message has room for this many. */
#define MOST_NAMED 3

struct failures {
	struct rawpmu_page page;
	size_t count;
};

static void say_label(struct rawpmu_page *page, const struct rawpmu_row *row)
{
	if (row->part->label)
		rawpmu_say(page, " of %.80s", row->part->label);
}

/* The rise must pass the limit by its whole margin. */
static bool is_too_high(const struct rawpmu_row *row, size_t index,
			enum rawpmu_statistic statistic, double percent)
{
	const struct rawpmu_change *change =
		&row->cells[index].figures[statistic].change;
	const double before = row->cells->figures[statistic].value;

	return change->kind == RAWPMU_CHANGE_REAL &&
	       100 * (change->difference - change->margin) >
		       percent * fabs(before) * (1 + 1e-9);
}

static void check_row(const struct rawpmu_comparison *all,
		      const struct rawpmu_row *row, size_t index,
		      double percent, struct failures *failures)
{
	struct rawpmu_page *page = &failures->page;
	const struct rawpmu_compared *figure;
	bool relative;
	int n = 0;

	while (n < RAWPMU_STATISTICS && !is_too_high(row, index, n, percent))
		n++;
	if (n == RAWPMU_STATISTICS || ++failures->count > MOST_NAMED)
		return;
	figure = &row->cells[index].figures[n];
	relative = !isnan(figure->percent);
	rawpmu_say(page, "%sthe %s %.80s%s", failures->count > 1 ? "; " : "",
		   rawpmu_statistic_names[n], row->event,
		   rawpmu_is_estimate(&row->cells[index]) ? " (est.)" : "");
	say_label(page, row);
	rawpmu_say(page, " rose by %s%s in %.100s",
		   (relative ? rawpmu_figure(figure->percent, 1) :
			       rawpmu_amount(figure->change.difference))
			   .text,
		   relative ? "%" : "", all->results[index].name);
}

/* Every part of the first result needs a verdict, and so do its cycles. */
static enum rawpmu_status check_judged(const struct rawpmu_comparison *all,
				       const struct rawpmu_part *part,
				       size_t index, struct rawpmu_error *error)
{
	const char *name = all->results[index].name;
	bool judged = false, counted = false;

	rawpmu_for_each_row(row, all) {
		const struct rawpmu_cell *cell = &row->cells[index];
		const struct rawpmu_profile *first = &row->cells->profile;

		if (row->part != part || isnan(first->summary->median))
			continue;
		counted = true;
		judged |= cell->decides;
		if (rawpmu_profile_is(first, RAWPMU_COMMON_CYCLES) &&
		    cell->profile.summary && !cell->decides)
			return rawpmu_bad_input(
				error,
				"--fail-above cannot judge %s: it has no valid sample of %s",
				name, part->label ?: row->event);
		if (cell->decides && cell->figures[RAWPMU_MEDIAN].change.kind ==
					     RAWPMU_CHANGE_UNKNOWN)
			return rawpmu_bad_input(
				error,
				"--fail-above cannot judge %s: one sample%s%s has no margin; measure both results with -n 10 or more",
				name, part->label ? " of " : "",
				part->label ?: "");
	}
	if (judged || !counted)
		return RAWPMU_OK;
	return rawpmu_bad_input(
		error,
		"--fail-above cannot judge %s: it has no count%s%s to set against %s",
		name, part->label ? " of " : "", part->label ?: "",
		all->results->name);
}

/* A wide margin passes too, so the note says how much could hide in it. */
static void note_pass(const struct rawpmu_comparison *all, size_t index,
		      double percent, FILE *notes)
{
	const struct rawpmu_row *worst = NULL;
	struct rawpmu_page page = { .out = notes };
	double highest = NAN;
	size_t judged = 0;

	rawpmu_for_each_row(row, all) {
		const struct rawpmu_compared *median =
			&row->cells[index].figures[RAWPMU_MEDIAN];
		const double high = median->percent + median->percent_margin;

		if (!row->cells[index].decides)
			continue;
		judged++;
		if (!worst || high > highest || isnan(highest)) {
			worst = row;
			highest = high;
		}
	}
	if (!worst)
		return;
	rawpmu_say(&page, "rawpmu: %s passes: not surely over %g%% worse in %s",
		   all->results[index].name, percent, worst->event);
	say_label(&page, worst);
	if (judged > 1)
		rawpmu_say(&page, ", or in %zu more", judged - 1);
	if (highest > percent)
		rawpmu_say(&page, "; the noise could hide up to %s%%",
			   rawpmu_figure(highest, 1).text);
	rawpmu_for_each_row(row, all) {
		if (row->owner && row->cells[index].profile.summary &&
		    row[-1].part != row->part && row->part->label &&
		    !rawpmu_counterpart(all->results[row->owner].result,
					row->part, all->results->result))
			rawpmu_say(&page, "; %s is new, and was not judged",
				   row->part->label);
	}
	rawpmu_page_put(&page, page.text, page.length);
	fputc('\n', notes);
}

enum rawpmu_status rawpmu_compare_limit(const struct rawpmu_comparison *all,
					double percent, FILE *notes,
					struct rawpmu_error *error)
{
	const struct rawpmu_result *first = all->results->result;
	struct failures failures = {};

	for (size_t i = 1; i < all->count; i++) {
		rawpmu_for_each_row(row, all) {
			if (row->cells[i].decides)
				check_row(all, row, i, percent, &failures);
		}
	}
	if (failures.count > MOST_NAMED)
		rawpmu_say(&failures.page, "; and %zu more",
			   failures.count - MOST_NAMED);
	if (failures.count) {
		rawpmu_set_error(error, RAWPMU_WORSE,
				 "worse than --fail-above %g%% allows: %s",
				 percent, failures.page.text);
		return RAWPMU_WORSE;
	}
	for (size_t i = 1; i < all->count; i++)
		for (size_t n = 0; n < first->part_count; n++)
			if (check_judged(all, &first->parts[n], i, error))
				return error->status;
	for (size_t i = 1; i < all->count; i++)
		note_pass(all, i, percent, notes);
	return RAWPMU_OK;
}
