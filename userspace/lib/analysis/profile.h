/* SPDX-License-Identifier: MIT */
/*
 * One event's samples, cut into the units across which a comparison takes its
 * uncertainty: the launches, or else blocks of the one launch.
 */
#ifndef RAWPMU_LIB_ANALYSIS_PROFILE_H
#define RAWPMU_LIB_ANALYSIS_PROFILE_H

#include "figures.h"

/* All in raw counts. */
struct rawpmu_profile_unit {
	struct rawpmu_values values;
	struct rawpmu_spread spread;
	double level; /* the median of its launch */
	double baseline;
	double mean, capped_mean;
};

struct rawpmu_profile {
	const struct rawpmu_summary *summary; /* NULL if the event is absent */
	const struct rawpmu_part *part;
	const struct rawpmu_planned_event *event;
	struct rawpmu_profile_unit *units;
	size_t count;
	bool of_launches;
	/* The samples are user counts, and the means include the kernel's. */
	bool split;
	/* Interrupts or other tasks may have lengthened single samples. */
	bool exposed;
	double overhead; /* the raw count of an empty window */
	double per_copy; /* turns raw counts into the summary's figures */
	double tail; /* a typical unit's p99 over its level; NaN if unknown */
	double cap, capped_mean; /* from rawpmu_profile_cap(); or NaN */
};

/* `summary` is one of the part's. False if memory ran out. */
bool rawpmu_profile_make(const struct rawpmu_result *result,
			 const struct rawpmu_part *part,
			 const struct rawpmu_summary *summary,
			 struct rawpmu_profile *profile);
void rawpmu_profile_free(struct rawpmu_profile *profile);

/*
 * Works out the means in which no sample counts for more than `cap` times its
 * launch's median. Results can be compared only under the same cap.
 */
void rawpmu_profile_cap(struct rawpmu_profile *profile, double cap);

/* The raw count of a sample that takes `ratio` times its launch's median. */
static inline double rawpmu_unit_times(const struct rawpmu_profile *profile,
				       const struct rawpmu_profile_unit *unit,
				       double ratio)
{
	return profile->overhead + ratio * (unit->level - profile->overhead);
}

/* Whether it is of the event that its pass counts as that common event. */
bool rawpmu_profile_is(const struct rawpmu_profile *profile,
		       enum rawpmu_common_event common_event);

#endif
