// SPDX-License-Identifier: MIT
#include "histogram.h"

#include <math.h>
#include <sys/param.h>

#include "lib/analysis/explain.h"
#include "lib/result/names.h"

bool rawpmu_histogram_make(const struct rawpmu_part *part, size_t max_bins,
			   struct rawpmu_histogram *histogram)
{
	const struct rawpmu_finding *finding =
		rawpmu_main_finding(&part->explanation);
	const struct rawpmu_pass_result *pass = &part->passes[finding->pass];
	struct rawpmu_values values;
	struct rawpmu_spread spread;
	unsigned int field;
	uint64_t span;
	double reach;

	if (finding->verdict == RAWPMU_VERDICT_UNKNOWN)
		return false;
	field = RAWPMU_FIELD_COUNTS +
		part->plan.passes[finding->pass]
			.common_events[finding->common_event];
	values = rawpmu_pass_values(pass, RAWPMU_ROLE_BODY, field);
	spread = rawpmu_spread_of(&values);
	reach = spread.max - spread.min;
	if (spread.p99 > spread.min)
		reach = fmin(reach, 1.25 * (spread.p99 - spread.min));
	span = (uint64_t)fmin(reach, 0x1p62);
	*histogram = (struct rawpmu_histogram){
		.event = rawpmu_common_names[finding->common_event],
		.pass = finding->pass,
		.values = values,
		.overhead = rawpmu_overhead(pass, field),
		.low = (uint64_t)fmin(spread.min, 0x1p63),
		.width = span / max_bins + 1,
	};
	histogram->bins = span / histogram->width + 1;
	if (!span)
		histogram->counts[0] = values.valid;
	for (size_t i = 0; span && i < values.end; i++) {
		uint64_t bin =
			(rawpmu_column_at(&values.column, i) - histogram->low) /
			histogram->width;

		if (rawpmu_values_void(&values, i))
			continue;
		if (bin < histogram->bins)
			histogram->counts[bin]++;
		else
			histogram->above++;
	}
	for (size_t bin = 0; bin < histogram->bins; bin++)
		histogram->tallest =
			MAX(histogram->tallest, histogram->counts[bin]);
	return histogram->tallest;
}

double rawpmu_histogram_edge(const struct rawpmu_histogram *histogram,
			     size_t bin)
{
	return (double)(histogram->low + bin * histogram->width) -
	       histogram->overhead;
}
