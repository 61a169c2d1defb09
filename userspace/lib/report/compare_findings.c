// SPDX-License-Identifier: MIT
/* Says in plain words how each result differs from the first. */
#include <math.h>

#include "compare.h"

/* From here on a ratio reads better than a percentage. */
#define LARGE_PERCENT 50
#define MOST_NAMED 4

/* One deciding event of one later result. */
struct topic {
	struct rawpmu_page *page;
	const struct rawpmu_row *row;
	const struct rawpmu_cell *from, *to;
	const char *letters[2];
};

static struct rawpmu_word value_of(const struct rawpmu_cell *cell,
				   enum rawpmu_statistic statistic)
{
	const double value = cell->figures[statistic].value;

	return rawpmu_figure(value, rawpmu_decimals(value));
}

static void say_figure(const struct topic *topic,
		       enum rawpmu_statistic statistic)
{
	const struct rawpmu_compared *figure = &topic->to->figures[statistic];
	const char *name = statistic == RAWPMU_MEDIAN ? "median" : "mean";
	const double change = figure->change.difference;
	const bool relative = !isnan(figure->percent);

	rawpmu_say(topic->page, "%s takes ", topic->letters[1]);
	if (figure->percent >= LARGE_PERCENT)
		rawpmu_say(topic->page, "%s times the %s %s",
			   rawpmu_figure(1 + figure->percent / 100, 1).text,
			   name, topic->row->event);
	else
		rawpmu_say(topic->page, "%s%s %s %s in the %s",
			   (relative ? rawpmu_figure(fabs(figure->percent), 1) :
				       rawpmu_amount(fabs(change)))
				   .text,
			   relative ? "%" : "", change > 0 ? "more" : "fewer",
			   topic->row->event, name);
	rawpmu_say(topic->page, " (%s%s against %s%s%s). ",
		   rawpmu_is_estimate(topic->to) ? "~" : "",
		   value_of(topic->to, statistic).text,
		   rawpmu_is_estimate(topic->from) ? "~" : "",
		   value_of(topic->from, statistic).text,
		   statistic == RAWPMU_CAPPED_MEAN ? ", outliers capped" : "");
}

/* The plain mean is the simpler to read, unless outliers blur it. */
static enum rawpmu_statistic clearer_mean(const struct rawpmu_cell *cell)
{
	const struct rawpmu_compared *plain = &cell->figures[RAWPMU_MEAN];
	const struct rawpmu_compared *capped =
		&cell->figures[RAWPMU_CAPPED_MEAN];

	if (rawpmu_is_change(capped) &&
	    (!rawpmu_is_change(plain) ||
	     plain->change.margin / fabs(plain->change.difference) >
		     2 * capped->change.margin /
			     fabs(capped->change.difference)))
		return RAWPMU_CAPPED_MEAN;
	return RAWPMU_MEAN;
}

static void say_figures(const struct topic *topic)
{
	const enum rawpmu_statistic which = clearer_mean(topic->to);
	const struct rawpmu_compared *mean = &topic->to->figures[which];
	const struct rawpmu_compared *median =
		&topic->to->figures[RAWPMU_MEDIAN];
	const bool moved = rawpmu_is_change(median);
	/* A mean that only follows the median is no news. */
	const bool follows =
		moved &&
		(fabs(mean->change.difference - median->change.difference) <=
			 mean->change.margin ||
		 fabs(mean->percent - median->percent) <=
			 0.1 * fabs(median->percent));

	if (rawpmu_is_change(mean) && !follows) {
		say_figure(topic, which);
		if (!moved)
			rawpmu_say(topic->page,
				   "The median shows no sure change. ");
	}
	if (moved)
		say_figure(topic, RAWPMU_MEDIAN);
}

static void say_shares(const struct topic *topic,
		       const struct rawpmu_shape_change *change,
		       bool of_launches)
{
	for (int i = 0; i < 2; i++) {
		const double count =
			(double)(i ? topic->to : topic->from)->profile.count;
		const double share = change->share[i];

		if (of_launches)
			rawpmu_say(topic->page, "%.0f of %.0f", share * count,
				   count);
		else
			rawpmu_say(topic->page, "%s%%",
				   rawpmu_figure(100 * share, 0).text);
		if (!i)
			rawpmu_say(topic->page, " are %s",
				   change->apart_is_fast ? "fast" : "slow");
		rawpmu_say(topic->page, " in %s%s", topic->letters[i],
			   i ? ". " : ", and ");
	}
}

static void say_groups(const struct topic *topic,
		       const struct rawpmu_shape_change *change,
		       bool of_launches)
{
	const char *what = of_launches ? "launches" : "samples";
	const bool both = change->grouped[0] && change->grouped[1];
	struct rawpmu_page *page = topic->page;

	if (change->verdict == RAWPMU_SHAPE_GONE)
		rawpmu_say(page, "Among the %s, the groups are gone: ", what);
	else if (change->verdict == RAWPMU_SHAPE_NEW)
		rawpmu_say(page, "Among the %s, the groups are new: ", what);
	else if (change->verdict == RAWPMU_SHAPE_CHANGED)
		rawpmu_say(page, "The slow group of %s %s: ", what,
			   change->share[1] > change->share[0] ? "grew" :
								 "shrank");
	else if (change->verdict == RAWPMU_SHAPE_NOISE && both)
		rawpmu_say(page, "The %s fall into groups in both%s ", what,
			   of_launches ? ":" : ".");
	else if (change->verdict == RAWPMU_SHAPE_NOISE && of_launches)
		rawpmu_say(
			page,
			"Only %s shows groups of launches, but that may be chance; more --launches would tell: ",
			topic->letters[change->grouped[1]]);
	else
		return;
	if (of_launches || change->verdict != RAWPMU_SHAPE_NOISE)
		say_shares(topic, change, of_launches);
}

static void say_tail(const struct topic *topic)
{
	const double before = topic->from->profile.tail;
	const double after = topic->to->profile.tail;

	if (topic->to->tail.verdict == RAWPMU_SHAPE_CHANGED)
		rawpmu_say(
			topic->page,
			"The tail is %s: p99 is %s times the median in %s, and %s times in A. ",
			after > before ? "longer" : "shorter",
			rawpmu_figure(after, 1).text, topic->letters[1],
			rawpmu_figure(before, 1).text);
}

static bool has_change(const struct rawpmu_cell *cell)
{
	for (int n = 0; n < RAWPMU_STATISTICS; n++)
		if (rawpmu_is_change(&cell->figures[n]))
			return true;
	return false;
}

static void say_no_change(const struct topic *topic)
{
	const struct rawpmu_compared *median =
		&topic->to->figures[RAWPMU_MEDIAN];

	if (median->change.kind == RAWPMU_CHANGE_UNKNOWN)
		rawpmu_say(topic->page,
			   "One sample cannot tell whether %s's %s changed. ",
			   topic->letters[1], topic->row->event);
	else if (median->change.kind == RAWPMU_CHANGE_NONE)
		rawpmu_say(topic->page, "%s takes the same median %s. ",
			   topic->letters[1], topic->row->event);
	else
		rawpmu_say(topic->page,
			   "%s shows no sure change in the median or mean %s. ",
			   topic->letters[1], topic->row->event);
}

/* Of several parts, those with no news are passed over. */
static void say_topic(const struct topic *topic, bool is_alone)
{
	if (has_change(topic->to))
		say_figures(topic);
	else if (is_alone)
		say_no_change(topic);
	say_groups(topic, &topic->to->launch_groups, true);
	say_groups(topic, &topic->to->sample_groups, false);
	say_tail(topic);
}

static void say_other_events(const struct rawpmu_comparison *all, size_t index,
			     struct rawpmu_page *page)
{
	const char *named[MOST_NAMED];
	bool by_clock = false, more = false;
	size_t count = 0;

	rawpmu_for_each_row(row, all) {
		const struct rawpmu_cell *cell = &row->cells[index];
		size_t seen = 0;

		by_clock |= cell->figures[RAWPMU_MEDIAN].by_clock;
		if (cell->decides || !has_change(cell) ||
		    !strcmp(row->event, "ns"))
			continue;
		while (seen < count && strcmp(named[seen], row->event) != 0)
			seen++;
		if (seen == MOST_NAMED)
			more = true;
		else if (seen == count)
			named[count++] = row->event;
	}
	if (count)
		rawpmu_say(page, "Other events that changed in %s: ",
			   rawpmu_letter(index).text);
	for (size_t i = 0; i < count; i++)
		rawpmu_say(page, "%s%s", named[i],
			   i + 1 < count ? ", " :
			   more		 ? " and more. " :
					   ". ");
	if (by_clock)
		rawpmu_say(
			page,
			"%s's time differs but its cycles do not, so that change is the clock's. ",
			rawpmu_letter(index).text);
}

/* Moves the page's text, if any, to the list. */
static json_t *add_finding(json_t *list, const char *label,
			   struct rawpmu_page *page)
{
	struct rawpmu_page whole = {};

	if (!page->length)
		return list;
	rawpmu_say(&whole, "%s%s%.*s", label ?: "", label ? ": " : "",
		   (int)page->length - 1, page->text);
	page->length = 0;
	return rawpmu_json_append(list, rawpmu_json_text(whole.text));
}

static json_t *add_findings(json_t *list, const struct rawpmu_comparison *all,
			    size_t index)
{
	const struct rawpmu_word letter = rawpmu_letter(index);
	size_t topics = 0, quiet = 0, unknown = 0;
	struct rawpmu_page page = {};

	rawpmu_for_each_row(row, all) {
		topics += row->cells[index].decides;
	}
	rawpmu_for_each_row(row, all) {
		const struct topic topic = { &page,
					     row,
					     row->cells,
					     &row->cells[index],
					     { "A", letter.text } };

		if (!topic.to->decides)
			continue;
		say_topic(&topic, topics == 1);
		if (!page.length &&
		    topic.to->figures[RAWPMU_MEDIAN].change.kind ==
			    RAWPMU_CHANGE_UNKNOWN)
			unknown++;
		else if (!page.length)
			quiet++;
		list = add_finding(list, row->part->label, &page);
	}
	if (quiet)
		rawpmu_say(&page,
			   "%s shows no sure change in %zu of %zu cases. ",
			   letter.text, quiet, topics);
	if (unknown)
		rawpmu_say(
			&page,
			"One sample cannot tell whether %s changed in %zu of %zu cases. ",
			letter.text, unknown, topics);
	say_other_events(all, index, &page);
	return add_finding(list, NULL, &page);
}

json_t *rawpmu_compare_findings(const struct rawpmu_comparison *all)
{
	json_t *list = json_array();

	for (size_t i = 1; i < all->count; i++)
		list = add_findings(list, all, i);
	return list;
}
