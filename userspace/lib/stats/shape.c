// SPDX-License-Identifier: MIT
#include "shape.h"

#include <sys/param.h>

#include "moments.h"
#include "order.h"
#include "steps.h"

/* Fewer values have no shape: the slowest is set against the fastest. */
#define FEW 10
#define GROUPS_APART 0.02 /* of the median */
#define SMALLEST_GROUP 0.02 /* of the values */
#define MOST_BINS 256
/* Such a bin holds two or three steps, which never looks like a valley. */
#define STEPS_A_BIN 2.5
/* In standard deviations; high, because hundreds of bins are tried. */
#define VALLEY_DEPTH 4.0
#define GAP_SHARE 0.6 /* of the whole range */
#define GAP_CHANCE 0.002
/* A tail reaches this many times as far up as the values reach down. */
#define TAIL_REACH 3
/* The last thousandth counts as a tail only if it is this much further out. */
#define RARE_TAIL 2.5
/* Hiccups come in bursts, so this many times the expected share is no surprise. */
#define HICCUP_BURST 4

struct data {
	const uint64_t *in_time, *sorted;
	size_t count;
	const struct rawpmu_scale *scale;
	double step;
};

static double percentile(const struct data *data, unsigned int thousandths)
{
	return (double)data->sorted[rawpmu_rank(data->count, thousandths)];
}

static size_t count_below(const struct data *data, double limit)
{
	size_t low = 0, high = data->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if ((double)data->sorted[middle] < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static double step_of(const struct data *data)
{
	uint64_t step = data->scale->unquantised ? 1 : RAWPMU_COARSEST_STEP;

	for (size_t i = 1; i < data->count && step > 1; i++)
		if (data->sorted[i] != data->sorted[i - 1])
			step = MIN(step, data->sorted[i] - data->sorted[i - 1]);
	return (double)step;
}

static bool matters(const struct data *data, double difference, double share)
{
	return difference > data->scale->noise &&
	       difference >=
		       share * (percentile(data, 500) - data->scale->overhead);
}

/* Whether the machine's own hiccups could make that share of the values so much slower. */
static bool may_be_hiccups(const struct data *data, double share,
			   double difference)
{
	for (int i = 0; i < RAWPMU_MOST_DELAYS; i++)
		if (difference < data->scale->delays[i].up_to)
			return share <
			       HICCUP_BURST * data->scale->delays[i].share;
	return false;
}

/* The medians of the `fast` smallest values, and of the rest. */
static void centres_of(const struct data *data, size_t fast, double centres[2])
{
	size_t lower = fast / 2, upper = fast + (data->count - fast) / 2;

	centres[0] = (double)data->sorted[lower];
	centres[1] = (double)data->sorted[upper];
}

static bool makes_groups(const struct data *data, size_t fast)
{
	size_t smaller = MIN(fast, data->count - fast);
	double centres[2];

	if (smaller < 2 ||
	    (double)smaller < SMALLEST_GROUP * (double)data->count)
		return false;
	centres_of(data, fast, centres);
	return matters(data, centres[1] - centres[0], GROUPS_APART) &&
	       !may_be_hiccups(data, 1 - (double)fast / (double)data->count,
			       centres[1] - centres[0]);
}

/* Within the groups: a single switch from one to the other is no drift. */
static double drift_within(const struct data *data, size_t fast)
{
	struct rawpmu_moments rest = {};
	double centres[2];

	centres_of(data, fast, centres);
	for (size_t i = 0; i < data->count; i++) {
		uint64_t value = data->in_time[i];

		rawpmu_moments_add(
			&rest,
			(double)value - centres[value >= data->sorted[fast]]);
	}
	return rawpmu_moments_drift(&rest);
}

struct valley {
	double depth; /* below the lower of its two peaks */
	size_t fast;
};

/* With one hump, no bin is emptier than some bin on each side of it. */
static void seek_valley(const struct data *data, double low, double width,
			size_t bins, struct valley *best)
{
	size_t edges[MOST_BINS + 3], right[MOST_BINS + 3], left = 0;

	for (size_t i = 0; i <= bins; i++)
		edges[i] = count_below(data, low + (double)i * width);
	right[bins] = 0;
	for (size_t i = bins; i--;)
		right[i] = MAX(right[i + 1], edges[i + 1] - edges[i]);

	for (size_t i = 0; i < bins; i++) {
		size_t here = edges[i + 1] - edges[i];
		size_t peak = MIN(left, right[i + 1]), fast;
		double depth;

		left = MAX(left, here);
		if (!peak || here > peak / 2)
			continue;
		depth = (double)(peak - here) / sqrt((double)(peak + here));
		fast = count_below(data, low + ((double)i + 0.5) * width);
		if (depth > best->depth && makes_groups(data, fast))
			*best = (struct valley){ .depth = depth, .fast = fast };
	}
}

/* These two return how many values are in the fast group, or 0. */
static size_t split_at_valley(const struct data *data)
{
	const double low = percentile(data, 10);
	const double range = percentile(data, 990) - low;
	struct valley best = { .depth = VALLEY_DEPTH };

	for (size_t bins = 4; bins <= MOST_BINS; bins *= 2) {
		double width = range / (double)bins;

		if (width < STEPS_A_BIN * data->step)
			break;
		seek_valley(data, low - width / 2, width, bins + 1, &best);
	}
	if (best.fast &&
	    best.depth < VALLEY_DEPTH * sqrt(drift_within(data, best.fast)))
		return 0;
	return best.fast;
}

/* Too few values to fill bins can still leave a gap that is no accident. */
static size_t split_at_gap(const struct data *data)
{
	const uint64_t *sorted = data->sorted;
	const double count = (double)data->count;
	size_t fast = 1;
	double gap, share;

	for (size_t i = 2; i < data->count; i++)
		if (sorted[i] - sorted[i - 1] > sorted[fast] - sorted[fast - 1])
			fast = i;
	gap = (double)(sorted[fast] - sorted[fast - 1]);
	if (gap < STEPS_A_BIN * data->step || !makes_groups(data, fast))
		return 0;
	share = gap / (double)(sorted[data->count - 1] - sorted[0]);
	/* The chance of such a gap among evenly scattered values. */
	if (share < GAP_SHARE ||
	    (count - 1) * pow(1 - share, count - 2) > GAP_CHANCE)
		return 0;
	return fast;
}

/* Returns how far the tail reaches above the median, or 0. */
static double tail_of(const struct data *data)
{
	const double median = percentile(data, 500);
	const double least = TAIL_REACH * (median - percentile(data, 10));
	const double common = percentile(data, 990) - median;
	const double rare = percentile(data, 999) - median;

	if (common > least && matters(data, common, data->scale->width) &&
	    !may_be_hiccups(data, 0.01, common))
		return common;
	if (rare > least &&
	    matters(data, rare / RARE_TAIL, data->scale->width) &&
	    !may_be_hiccups(data, 0.001, rare))
		return rare;
	return 0;
}

static void judge(const struct data *data, struct rawpmu_shape *shape)
{
	const size_t fast = split_at_valley(data) ?: split_at_gap(data);
	const double tail = data->count < FEW ? 0 : tail_of(data);

	if (fast) {
		shape->verdict = RAWPMU_VERDICT_GROUPS;
		shape->fast_to = (double)data->sorted[fast - 1];
		shape->slow_from = (double)data->sorted[fast];
	} else if (tail) {
		shape->verdict = RAWPMU_VERDICT_TAIL;
		shape->fast_to = shape->median;
		shape->slow_from = shape->median + tail / 2;
	} else {
		shape->fast_to = shape->p10;
		shape->slow_from = shape->p90;
		shape->verdict = matters(data, shape->p90 - shape->p10,
					 data->scale->width) ?
					 RAWPMU_VERDICT_WIDE :
					 RAWPMU_VERDICT_STEADY;
	}
}

struct rawpmu_shape rawpmu_shape_of(const uint64_t *values, size_t count,
				    const struct rawpmu_scale *scale,
				    uint64_t *scratch)
{
	struct data data = { values, scratch, count, scale, 1 };
	struct rawpmu_shape shape = { .verdict = RAWPMU_VERDICT_UNKNOWN };

	if (count < 2)
		return shape;
	memcpy(scratch, values, count * sizeof(*values));
	rawpmu_sort(scratch, scratch + count, count);
	data.step = step_of(&data);
	/* Of fewer than ten, p10 is the fastest and p90 the slowest. */
	shape.p10 = percentile(&data, 100);
	shape.median = percentile(&data, 500);
	shape.p90 = percentile(&data, 900);
	shape.max = percentile(&data, 1000);
	judge(&data, &shape);
	return shape;
}
