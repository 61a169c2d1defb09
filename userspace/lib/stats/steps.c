// SPDX-License-Identifier: MIT
#include "steps.h"

#include <math.h>
#include <sys/param.h>

#include "order.h"

/* Enough to see a step that one sample in a hundred reaches. */
#define MOST_LOOKED_AT 512

double rawpmu_step_in(const struct rawpmu_values *values)
{
	uint64_t sorted[MOST_LOOKED_AT], scratch[MOST_LOOKED_AT];
	uint64_t step = UINT64_MAX;
	size_t count = 0, run = 0;

	for (size_t i = values->first;
	     i < values->end && count < MOST_LOOKED_AT; i++)
		if (!rawpmu_values_void(values, i))
			sorted[count++] = rawpmu_column_at(&values->column, i);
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
double rawpmu_median_between_steps(const struct rawpmu_values *view,
				   double median)
{
	const struct rawpmu_values values = *view;
	const double reach = 1.5 * values.step;
	const uint64_t low =
		(uint64_t)fmin(fmax(ceil(median - reach), 0), 0x1p63);
	const uint64_t width = (uint64_t)fmin(median + reach, 0x1p63) - low;
	uint64_t near = 0, below = 0, sum = 0;
	double pull;

	if (!values.step || !values.valid)
		return median;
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

double rawpmu_centre_of(const struct rawpmu_values *values)
{
	return rawpmu_median_between_steps(values, rawpmu_median_of(values));
}
