// SPDX-License-Identifier: MIT
#include "change.h"

#include "lib/stats/chance.h"
#include "lib/stats/moments.h"
#include "lib/stats/uncertainty.h"

/* Stricter than the median's, since all tests share one budget of errors. */
#define CONFIDENCE 0.995
#define BINOMIAL_DEVIATIONS 3.3
/* The mean takes over the median's margin, up to this share of the median. */
#define MOST_INHERITED 0.03
/*
 * The machine's load differs between runs, which no spread within a run shows.
 * It may add this share to a mean, and lengthen this share of the samples.
 */
#define LOAD_ON_MEAN 0.25
#define LOAD_ON_SHARE 0.02
/* Tails that reach less than this much further are not told apart. */
#define TAILS_APART 1.25
/* Groups are gone only if at most this much of the smaller one is left. */
#define REMNANT 0.25
/* A tail of this many launches is a group with no clean gap before it. */
#define TAIL_AS_GROUP 3
/* Five launches of 20 against none of 20 are just enough. */
#define LAUNCH_CHANCE 0.03
/*
 * The machine cannot make a launch do different work, so four are enough then.
 * At worst, 3% of the pairs of the same code fall that way.
 */
#define WORK_CHANCE 0.055

/* One result's part of a margin. The parts add in squares, after Banerjee. */
static double margin_of(const struct rawpmu_moments *units)
{
	if (units->count < 2)
		return NAN;
	return rawpmu_student_t(CONFIDENCE, units->count - 1) *
	       sqrt(rawpmu_moments_variance(units) *
		    rawpmu_moments_drift(units) / units->count);
}

double rawpmu_statistic_of(const struct rawpmu_profile *profile,
			   enum rawpmu_statistic statistic)
{
	if (!profile->summary)
		return NAN;
	if (statistic == RAWPMU_CAPPED_MEAN)
		return profile->capped_mean;
	return statistic == RAWPMU_MEAN ? profile->summary->mean :
					  profile->summary->median;
}

static struct rawpmu_moments means_of(const struct rawpmu_profile *profile,
				      bool capped)
{
	struct rawpmu_moments means = {};

	for (size_t i = 0; i < profile->count; i++) {
		const struct rawpmu_profile_unit *unit = &profile->units[i];
		const double mean = capped ? unit->capped_mean : unit->mean;

		rawpmu_moments_add(&means,
				   (mean - unit->baseline) * profile->per_copy);
	}
	return means;
}

/* Load can have raised a mean only as far as it lies above the median. */
static double load_on(const struct rawpmu_profile *profile,
		      enum rawpmu_statistic statistic)
{
	const double mean = rawpmu_statistic_of(profile, statistic);
	double most;

	if (!profile->exposed || isnan(mean))
		return 0;
	most = statistic == RAWPMU_MEAN ?
		       LOAD_ON_MEAN * fabs(mean) :
		       LOAD_ON_SHARE * (profile->cap - 1) * profile->per_copy *
			       (profile->units->level - profile->overhead);
	return fmin(fabs(mean - profile->summary->median), most);
}

static struct rawpmu_change mean_change(const struct rawpmu_profile *from,
					const struct rawpmu_profile *to,
					enum rawpmu_statistic statistic,
					double median_margin)
{
	const bool capped = statistic == RAWPMU_CAPPED_MEAN;
	const struct rawpmu_moments a = means_of(from, capped);
	const struct rawpmu_moments b = means_of(to, capped);
	const double before = rawpmu_statistic_of(from, statistic);
	const double difference = rawpmu_statistic_of(to, statistic) - before;
	/* The whole and its units disagree where the baseline is unsteady. */
	const double disagreement = fabs(difference - rawpmu_moments_mean(&b) +
					 rawpmu_moments_mean(&a));
	const double rounding = 1e-12 * (fabs(before) + fabs(difference));
	struct rawpmu_change change = { .difference = difference };

	change.margin = hypot(margin_of(&a), margin_of(&b)) +
			(disagreement <= rounding ? 0 : disagreement) +
			fmin(median_margin,
			     MOST_INHERITED * fabs(from->summary->median)) +
			fmax(load_on(from, statistic), load_on(to, statistic));
	if (isnan(difference))
		change.margin = NAN;
	if (isnan(change.margin))
		change.kind = RAWPMU_CHANGE_UNKNOWN;
	else if (fabs(difference) > change.margin + rounding)
		change.kind = RAWPMU_CHANGE_REAL;
	else
		change.kind = difference || change.margin ?
				      RAWPMU_CHANGE_NOISE :
				      RAWPMU_CHANGE_NONE;
	return change;
}

struct rawpmu_change rawpmu_statistic_change(const struct rawpmu_profile *from,
					     const struct rawpmu_profile *to,
					     enum rawpmu_statistic statistic)
{
	const struct rawpmu_change median =
		rawpmu_change_between(from->summary, to->summary);

	return statistic == RAWPMU_MEDIAN ?
		       median :
		       mean_change(from, to, statistic, median.margin);
}

struct share {
	double value, margin;
};

/* Of the samples above `ratio` times their launch's median. */
static struct share share_above(const struct rawpmu_profile *profile,
				double ratio)
{
	const double samples = (double)profile->summary->samples;
	struct rawpmu_moments shares = {};
	double value, smoothed;

	for (size_t i = 0; i < profile->count; i++) {
		const struct rawpmu_profile_unit *unit = &profile->units[i];
		const struct rawpmu_values *values = &unit->values;
		const double limit = rawpmu_unit_times(profile, unit, ratio);
		size_t above = 0;

		for (size_t n = values->first; n < values->end; n++)
			above += (double)rawpmu_column_at(&values->column, n) >
					 limit &&
				 !rawpmu_values_void(values, n);
		rawpmu_moments_add(&shares,
				   (double)above / (double)values->valid);
	}
	/* Units that agree by luck still have the error of counting. */
	value = rawpmu_moments_mean(&shares);
	smoothed = (value * samples + 1) / (samples + 2);
	return (struct share){
		value, fmax(margin_of(&shares),
			    BINOMIAL_DEVIATIONS *
				    sqrt(smoothed * (1 - smoothed) / samples))
	};
}

static bool shares_differ(const struct rawpmu_profile *from,
			  const struct rawpmu_profile *to,
			  const double ratios[2], double values[2])
{
	const struct share a = share_above(from, ratios[0]);
	const struct share b = share_above(to, ratios[1]);

	values[0] = a.value;
	values[1] = b.value;
	return fabs(b.value - a.value) >
	       hypot(a.margin, b.margin) +
		       (from->exposed || to->exposed ? LOAD_ON_SHARE : 0);
}

static bool has_shape(const struct rawpmu_profile *profile)
{
	return profile->count > 1 && !isnan(profile->tail);
}

/*
 * A p99 is far too noisy to test, and depends on the number of samples. So it
 * only places a limit, and the test is of the share of samples beyond that.
 */
struct rawpmu_shape_change rawpmu_tail_change(const struct rawpmu_profile *from,
					      const struct rawpmu_profile *to)
{
	const double limit = (from->tail + to->tail) / 2;
	struct rawpmu_shape_change change = { .share = { NAN, NAN } };

	if (!has_shape(from) || !has_shape(to))
		return change;
	change.verdict = RAWPMU_SHAPE_NOISE;
	if (fmax(from->tail, to->tail) >=
		    TAILS_APART * fmin(from->tail, to->tail) &&
	    shares_differ(from, to, (double[]){ limit, limit }, change.share) &&
	    (change.share[1] > change.share[0]) == (to->tail > from->tail))
		change.verdict = RAWPMU_SHAPE_CHANGED;
	return change;
}

/* NULL unless the explanation judged this event. */
static const struct rawpmu_finding *
finding_of(const struct rawpmu_profile *profile, bool of_launches)
{
	const struct rawpmu_explanation *all = &profile->part->explanation;
	const struct rawpmu_finding *finding = of_launches ? &all->between :
							     &all->within;

	if (!has_shape(profile) || finding->verdict == RAWPMU_VERDICT_UNKNOWN ||
	    finding->median <= 0 || (of_launches && !profile->of_launches) ||
	    !rawpmu_profile_is(profile, finding->common_event))
		return NULL;
	return finding;
}

static bool has_groups(const struct rawpmu_finding *finding)
{
	return finding->verdict == RAWPMU_VERDICT_GROUPS ||
	       (finding->verdict == RAWPMU_VERDICT_TAIL &&
		finding->of_launches && finding->slow >= TAIL_AS_GROUP);
}

/* Two results may part their groups at different places, yet be alike at each. */
static bool samples_differ(const struct rawpmu_profile *from,
			   const struct rawpmu_profile *to,
			   const double ratios[2], double shares[2])
{
	bool differ = shares_differ(from, to, ratios, shares);
	double unused[2];

	for (int i = 0; differ && ratios[0] != ratios[1] && i < 2; i++)
		differ = shares_differ(
			from, to, (double[]){ ratios[i], ratios[i] }, unused);
	return differ;
}

/*
 * Counts the launches above `ratio` times the median launch. With `either_way`
 * it counts those that are as far off on either side.
 */
static struct rawpmu_tally tally_launches(const struct rawpmu_profile *profile,
					  double ratio, bool either_way)
{
	const double median = finding_of(profile, true)->median;
	struct rawpmu_tally tally = {};

	for (size_t i = 0; i < profile->count; i++) {
		const double own =
			(profile->units[i].level - profile->overhead) / median;

		rawpmu_tally_add(&tally,
				 either_way ? fabs(own - 1) > fabs(ratio - 1) :
					      own > ratio);
	}
	return tally;
}

static bool launches_differ(const struct rawpmu_profile *from,
			    const struct rawpmu_profile *to,
			    const double ratios[2],
			    struct rawpmu_shape_change *change)
{
	const bool *grouped = change->grouped;
	const bool both = grouped[0] && grouped[1];
	const struct rawpmu_finding *finding =
		finding_of(grouped[0] ? from : to, true);
	double chance = both ? 1 - CONFIDENCE : LAUNCH_CHANCE;
	struct rawpmu_tally tallies[2];

	for (int i = 0; i < 2; i++) {
		tallies[i] =
			tally_launches(i ? to : from, ratios[i], !grouped[i]);
		if (grouped[i] && change->apart_is_fast)
			tallies[i] = rawpmu_tally_invert(&tallies[i]);
		change->share[i] =
			(double)tallies[i].hits / (double)tallies[i].count;
	}
	if (!both && !tallies[grouped[0]].hits &&
	    (finding->causes & RAWPMU_CAUSE_WORK))
		chance = WORK_CHANCE;
	/* Slow launches in a row are one busy spell, and not many accidents. */
	return rawpmu_chance_of_clumps(&tallies[0]) > LAUNCH_CHANCE &&
	       rawpmu_chance_of_clumps(&tallies[1]) > LAUNCH_CHANCE &&
	       rawpmu_chance_of_split(&tallies[0], &tallies[1]) <= chance;
}

struct rawpmu_shape_change
rawpmu_groups_change(const struct rawpmu_profile *from,
		     const struct rawpmu_profile *to, bool of_launches)
{
	const struct rawpmu_finding *found[] = { finding_of(from, of_launches),
						 finding_of(to, of_launches) };
	struct rawpmu_shape_change change = { .share = { NAN, NAN } };
	const bool *grouped = change.grouped;
	double ratios[2];
	bool differ;

	if (!found[0] || !found[1])
		return change;
	for (int i = 0; i < 2; i++)
		change.grouped[i] = has_groups(found[i]);
	change.verdict = RAWPMU_SHAPE_ABSENT;
	if (!grouped[0] && !grouped[1])
		return change;

	/* A result with no groups is cut where the other's groups part. */
	for (int i = 0; i < 2; i++) {
		const struct rawpmu_finding *own = found[grouped[i] ? i : !i];

		ratios[i] = own->split / own->median;
	}
	change.apart_is_fast = grouped[0] != grouped[1] && ratios[0] < 1;
	differ = of_launches ? launches_differ(from, to, ratios, &change) :
			       samples_differ(from, to, ratios, change.share);
	for (int i = 0; i < 2 && !of_launches && change.apart_is_fast; i++)
		change.share[i] = 1 - change.share[i];

	change.verdict = RAWPMU_SHAPE_NOISE;
	if (differ && grouped[0] && grouped[1])
		change.verdict = RAWPMU_SHAPE_CHANGED;
	else if (differ &&
		 change.share[grouped[0]] <= REMNANT * change.share[grouped[1]])
		change.verdict = grouped[0] ? RAWPMU_SHAPE_GONE :
					      RAWPMU_SHAPE_NEW;
	return change;
}
