/* SPDX-License-Identifier: MIT */
/* What the numbers of a column mean. */
#ifndef RAWPMU_LIB_RESULT_COLUMN_TYPE_H
#define RAWPMU_LIB_RESULT_COLUMN_TYPE_H

enum rawpmu_column_kind {
	RAWPMU_COLUMN_COUNT, /* read from a counter */
	RAWPMU_COLUMN_TIME, /* read from a clock */
	RAWPMU_COLUMN_ESTIMATE, /* worked out from other readings */
	RAWPMU_COLUMN_TAG, /* no amount: a batch's number, or flags */
};

/* A raw number times `scale` is an amount in `unit`. */
struct rawpmu_column_type {
	enum rawpmu_column_kind kind;
	char unit[16];
	double scale;
};

#endif
