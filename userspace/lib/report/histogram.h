/* SPDX-License-Identifier: MIT */
/* A histogram of the samples that the explanation is about. */
#ifndef RAWPMU_LIB_REPORT_HISTOGRAM_H
#define RAWPMU_LIB_REPORT_HISTOGRAM_H

#include "report.h"

#define RAWPMU_MAX_BINS 100

struct rawpmu_histogram {
	const char *event;
	unsigned int pass;
	struct rawpmu_values values;
	double overhead;
	uint64_t low, width; /* of the first bin, in raw counts */
	size_t bins, tallest;
	size_t counts[RAWPMU_MAX_BINS];
	size_t above; /* outliers, which would squeeze the other bins */
};

/* False if the part has nothing to show. */
bool rawpmu_histogram_make(const struct rawpmu_part *part, size_t max_bins,
			   struct rawpmu_histogram *histogram);
/* Returns the lowest count of a bin, minus the empty window. */
double rawpmu_histogram_edge(const struct rawpmu_histogram *histogram,
			     size_t bin);

/* These draw SVG: the distribution, and the samples in order of time. */
void rawpmu_chart_distribution(const struct rawpmu_histogram *histogram,
			       FILE *out);
void rawpmu_chart_time(const struct rawpmu_histogram *histogram, FILE *out);

#define RAWPMU_OVERLAY_BINS 78
#define RAWPMU_OVERLAY_COLOURS 5

/* Several distributions on one axis, each in percent of its own samples. */
struct rawpmu_overlay {
	double low, high;
	size_t count;
	double (*percents)[RAWPMU_OVERLAY_BINS];
};

void rawpmu_chart_overlay(const struct rawpmu_overlay *overlay, FILE *out);

#endif
