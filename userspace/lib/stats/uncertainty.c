// SPDX-License-Identifier: MIT
#include "uncertainty.h"

#include <sys/param.h>

#include "moments.h"
#include "steps.h"

#define BLOCKS 10
#define MEDIAN_CONFIDENCE 0.95
/* Stricter, because a comparison tries many events at once. */
#define CHANGE_CONFIDENCE 0.99
/* More would move t by under 1%. */
#define MOST_FREEDOM 200

/* P(|T| < sqrt(freedom) * tan(angle)), a finite series for whole freedom. */
static double probability_within(double angle, unsigned int freedom)
{
	const double cosine = cos(angle);
	const bool odd = freedom % 2;
	double term = odd ? cosine : 1, sum = 0;

	for (unsigned int power = odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	sum *= sin(angle);
	return odd ? (angle + sum) / M_PI_2 : sum;
}

double rawpmu_student_t(double probability, double freedom)
{
	/* Rounding down errs on the wide side. */
	unsigned int whole =
		(unsigned int)fmin(fmax(freedom + 1e-9, 1), MOST_FREEDOM);
	double low = 0, high = M_PI_2;

	for (int step = 0; step < 30; step++) {
		double angle = (low + high) / 2;

		if (probability_within(angle, whole) < probability)
			low = angle;
		else
			high = angle;
	}
	return sqrt(whole) * tan(high);
}

unsigned int rawpmu_blocks_in(size_t samples)
{
	return MIN(samples, BLOCKS);
}

struct rawpmu_values rawpmu_block_of(const struct rawpmu_values *whole,
				     size_t block, size_t blocks)
{
	const struct rawpmu_values trimmed = rawpmu_values_trim(whole);
	const size_t length = trimmed.end - trimmed.first;

	return rawpmu_values_slice(
		whole, trimmed.first + length * block / blocks,
		trimmed.first + length * (block + 1) / blocks);
}

static void add_unit(struct rawpmu_moments *medians,
		     const struct rawpmu_values *body,
		     const struct rawpmu_values *baseline,
		     double baseline_median)
{
	if (baseline->valid)
		baseline_median = rawpmu_centre_of(baseline);
	if (body->valid)
		rawpmu_moments_add(medians,
				   rawpmu_centre_of(body) - baseline_median);
}

struct rawpmu_units rawpmu_units_of(const struct rawpmu_values *body,
				    const struct rawpmu_values *baseline,
				    double baseline_median)
{
	const bool launches = rawpmu_values_span_launches(body);
	const size_t blocks = launches ? 0 : rawpmu_blocks_in(body->end);
	struct rawpmu_moments medians = {};
	struct rawpmu_values unit, base;
	double variance;

	for (size_t first = 0; launches && first < body->end;
	     first = unit.end) {
		unit = rawpmu_values_launch_from(body, first);
		base = rawpmu_values_of_launch(
			baseline, rawpmu_values_launch_at(body, first));
		add_unit(&medians, &unit, &base, baseline_median);
	}
	for (size_t block = 0; block < blocks; block++) {
		unit = rawpmu_block_of(body, block, blocks);
		base = rawpmu_block_of(baseline, block, blocks);
		add_unit(&medians, &unit, &base, baseline_median);
	}

	/* Neither blocks nor launches are independent if the drift is slow enough. */
	variance = rawpmu_moments_variance(&medians) *
		   rawpmu_moments_drift(&medians);
	return (struct rawpmu_units){
		.count = (uint32_t)medians.count,
		.are_launches = launches,
		.mean = rawpmu_moments_mean(&medians),
		.error = medians.count < 2 ? NAN :
					     sqrt(variance / medians.count),
	};
}

/* A median is one of the counts, so a bound between two counts moves out to the next. */
static struct rawpmu_bounds reach_counts(const struct rawpmu_values *view,
					 struct rawpmu_bounds raw)
{
	const struct rawpmu_values values = *view;
	const uint64_t low = (uint64_t)fmin(fmax(raw.low, 0), 0x1p63);
	const uint64_t high = (uint64_t)fmin(fmax(ceil(raw.high), 0), 0x1p63);
	uint64_t down = UINT64_MAX, up = UINT64_MAX;

	/* A count on the wrong side wraps round, to a distance above 2^63. */
	for (size_t i = values.first; i < values.end && (down || up); i++) {
		uint64_t value = rawpmu_column_at(&values.column, i);

		if (rawpmu_values_void(&values, i))
			continue;
		down = MIN(down, low - value);
		up = MIN(up, value - high);
	}
	if (down <= RAWPMU_COARSEST_STEP)
		raw.low = fmin(raw.low, (double)(low - down));
	if (up <= RAWPMU_COARSEST_STEP)
		raw.high = (double)(high + up);
	return raw;
}

struct rawpmu_bounds rawpmu_median_bounds(const struct rawpmu_values *body,
					  double baseline_median, double median,
					  const struct rawpmu_units *units)
{
	struct rawpmu_bounds raw;
	double margin;

	if (isnan(units->error) || isnan(median))
		return (struct rawpmu_bounds){ NAN, NAN };
	if (!units->error)
		return (struct rawpmu_bounds){ fmin(median, units->mean),
					       fmax(median, units->mean) };
	margin = units->error *
		 rawpmu_student_t(MEDIAN_CONFIDENCE, units->count - 1);
	raw.low = baseline_median + fmin(median, units->mean - margin);
	raw.high = baseline_median + fmax(median, units->mean + margin);
	if (!body->step)
		raw = reach_counts(body, raw);
	return (struct rawpmu_bounds){ raw.low - baseline_median,
				       raw.high - baseline_median };
}

/* Welch's interval for the difference of two means. */
static double welch_margin(const struct rawpmu_units *a,
			   const struct rawpmu_units *b)
{
	double of_a = a->error * a->error, of_b = b->error * b->error;
	double both = of_a + of_b;

	if (!(both > 0))
		return both;
	return sqrt(both) *
	       rawpmu_student_t(CHANGE_CONFIDENCE,
				both * both /
					(of_a * of_a / (a->count - 1) +
					 of_b * of_b / (b->count - 1)));
}

struct rawpmu_change rawpmu_change_between(const struct rawpmu_summary *from,
					   const struct rawpmu_summary *to)
{
	struct rawpmu_change change = { .difference =
						to->median - from->median };
	double of_means = to->units.mean - from->units.mean;

	/* A median can jump a whole quantum where the mean hardly moves. */
	change.margin = welch_margin(&from->units, &to->units) +
			fabs(change.difference - of_means);
	if (isnan(change.margin))
		change.kind = RAWPMU_CHANGE_UNKNOWN;
	else if (fabs(change.difference) > change.margin)
		change.kind = RAWPMU_CHANGE_REAL;
	else if (change.difference || change.margin)
		change.kind = RAWPMU_CHANGE_NOISE;
	else
		change.kind = RAWPMU_CHANGE_NONE;
	return change;
}
