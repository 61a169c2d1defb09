// SPDX-License-Identifier: MIT
#include "steps.h"

#include <math.h>
#include <sys/param.h>

/* Sorting more would cost more than the rest of the statistics. */
#define MOST_LOOKED_AT 64
/* In steps: values this close to the median count in full. */
#define REACH 1.5

double rawpmu_step_in(const struct rawpmu_values *values)
{
	uint64_t sorted[MOST_LOOKED_AT], scratch[MOST_LOOKED_AT];
	uint64_t step = UINT64_MAX;
	size_t count = 0, run = 0;

	if (!values->column.stride)
		return 0;
	/* Only a change of value can show a step, and one may be rare. */
	for (size_t i = values->first;
	     i < values->end && count < MOST_LOOKED_AT; i++) {
		const uint64_t value = rawpmu_column_at(&values->column, i);

		if ((!count || value != sorted[count - 1]) &&
		    !rawpmu_values_void(values, i))
			sorted[count++] = value;
	}
	rawpmu_sort(sorted, scratch, count);
	/* A step of 83.3 shows as 83 or 84, but never as three values in a row. */
	for (size_t i = 1; i < count; i++) {
		const uint64_t gap = sorted[i] - sorted[i - 1];

		run = gap > 1 ? 0 : run + gap;
		if (run > 1)
			return 1;
		if (gap > 1)
			step = MIN(step, gap);
	}
	return step <= RAWPMU_COARSEST_STEP ? (double)step : (double)run;
}

/*
 * One Newton step towards Huber's estimate. Of values on two neighbouring steps
 * it gives the mean, which is the true value. Of widely spread ones it gives the
 * interpolated median. Far values pull no harder than near ones.
 */
static double move_between_steps(const struct rawpmu_values *view,
				 double median)
{
	const struct rawpmu_values values = *view;
	const double reach = REACH * values.step;
	const uint64_t low =
		(uint64_t)fmin(fmax(ceil(median - reach), 0), 0x1p63);
	const uint64_t width = (uint64_t)fmin(median + reach, 0x1p63) - low;
	uint64_t near = 0, below = 0, sum = 0;
	double pull;

	for (size_t i = values.first; i < values.end; i++) {
		const uint64_t value = rawpmu_column_at(&values.column, i);

		if (rawpmu_values_void(&values, i))
			continue;
		if (value - low <= width) {
			near++;
			sum += value - low;
		} else {
			below += value < low;
		}
	}
	if (!near)
		return median;
	pull = (double)sum - (double)near * (median - (double)low) +
	       reach * ((double)(values.valid - near) - 2 * (double)below);
	return median +
	       fmin(fmax(pull / (double)near, -values.step), values.step);
}

double rawpmu_centre_in(const struct rawpmu_values *values,
			const struct rawpmu_spread *spread)
{
	if (!values->step || !values->valid)
		return spread->median;
	/* If all are within reach, that step arrives at their mean. */
	if (spread->max - spread->min <= REACH * values->step)
		return spread->mean;
	return move_between_steps(values, spread->median);
}

double rawpmu_centre_of(const struct rawpmu_values *values)
{
	struct rawpmu_extent extent;

	if (!values->valid)
		return NAN;
	extent = rawpmu_extent_of(values);
	return rawpmu_centre_in(
		values, &(struct rawpmu_spread){
				.min = (double)extent.low,
				.median = rawpmu_median_within(values, &extent),
				.max = (double)extent.high,
				.mean = rawpmu_mean_within(values, &extent) });
}
