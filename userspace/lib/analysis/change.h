/* SPDX-License-Identifier: MIT */
/* How an event's median, mean, tail and groups differ between two results. */
#ifndef RAWPMU_LIB_ANALYSIS_CHANGE_H
#define RAWPMU_LIB_ANALYSIS_CHANGE_H

#include "profile.h"

enum rawpmu_statistic {
	RAWPMU_MEDIAN,
	RAWPMU_MEAN,
	RAWPMU_CAPPED_MEAN, /* no sample counts for more than a typical p99 */
	RAWPMU_STATISTICS,
};

/* Per copy; NaN if it is not known. */
double rawpmu_statistic_of(const struct rawpmu_profile *profile,
			   enum rawpmu_statistic statistic);
struct rawpmu_change rawpmu_statistic_change(const struct rawpmu_profile *from,
					     const struct rawpmu_profile *to,
					     enum rawpmu_statistic statistic);

enum rawpmu_shape_verdict {
	RAWPMU_SHAPE_UNKNOWN, /* not judged */
	RAWPMU_SHAPE_ABSENT, /* neither result has groups */
	RAWPMU_SHAPE_NOISE,
	RAWPMU_SHAPE_CHANGED,
	RAWPMU_SHAPE_GONE,
	RAWPMU_SHAPE_NEW,
};

/* Each array has the earlier result first. */
struct rawpmu_shape_change {
	enum rawpmu_shape_verdict verdict;
	bool grouped[2]; /* by the result's own explanation */
	/*
	 * Of samples or launches. Where both have groups, the share in the slow
	 * group; otherwise the share that lies apart from the median.
	 */
	double share[2];
	bool apart_is_fast;
};

struct rawpmu_shape_change rawpmu_tail_change(const struct rawpmu_profile *from,
					      const struct rawpmu_profile *to);
struct rawpmu_shape_change
rawpmu_groups_change(const struct rawpmu_profile *from,
		     const struct rawpmu_profile *to, bool of_launches);

#endif
