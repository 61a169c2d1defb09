/* SPDX-License-Identifier: MIT */
/*
 * The columns of a pass: the members of struct rawpmu_sample, then its slots.
 * The first slots hold the pass's counters, and any others hold other readings.
 */
#ifndef RAWPMU_LIB_RESULT_COLUMNS_H
#define RAWPMU_LIB_RESULT_COLUMNS_H

#include "result.h"

#define RAWPMU_MAX_COLUMNS (RAWPMU_FIELD_COUNTS + RAWPMU_MAX_COUNTERS)

/* Gives each pass of the plan empty series, with a slot for each counter. */
bool rawpmu_part_make_passes(struct rawpmu_part *part);
/* Before the first sample only. */
void rawpmu_pass_add_slot(struct rawpmu_pass_result *pass, const char *name,
			  struct rawpmu_column_type type);

static inline unsigned int
rawpmu_column_count(const struct rawpmu_pass_result *pass)
{
	return RAWPMU_FIELD_COUNTS + pass->slot_count;
}

/* The type of a column of time-stamp counter ticks. */
struct rawpmu_column_type rawpmu_ticks_type(const struct rawpmu_info *cpu);
struct rawpmu_column_type rawpmu_column_type_of(const struct rawpmu_part *part,
						size_t pass,
						unsigned int field);
/* An array of names by field, all different; NULL if memory ran out. */
json_t *rawpmu_column_names(const struct rawpmu_part *part, size_t pass);

#endif
