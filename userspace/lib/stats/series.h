/* SPDX-License-Identifier: MIT */
/* The raw samples of one routine: rows from a run, or columns in a file. */
#ifndef RAWPMU_LIB_STATS_SERIES_H
#define RAWPMU_LIB_STATS_SERIES_H

#include <librawpmu.h>
#include <string.h>

/* The members of struct rawpmu_sample. */
enum rawpmu_field {
	RAWPMU_FIELD_TSC,
	RAWPMU_FIELD_TICKS,
	RAWPMU_FIELD_BATCH,
	RAWPMU_FIELD_FLAGS,
	RAWPMU_FIELD_LAUNCH,
	RAWPMU_FIELD_COUNTS, /* plus the slot */
};

/* One field of every sample. Eight bytes must be readable at each. */
struct rawpmu_column {
	const char *data;
	size_t stride;
	uint64_t mask, base;
};

static inline uint64_t rawpmu_column_word(const struct rawpmu_column *column,
					  size_t index)
{
	uint64_t word;

	memcpy(&word, column->data + index * column->stride, sizeof(word));
	return word;
}

static inline uint64_t rawpmu_column_at(const struct rawpmu_column *column,
					size_t index)
{
	return column->base +
	       (rawpmu_column_word(column, index) & column->mask);
}

struct rawpmu_series {
	char *samples;
	size_t sample_size;
	size_t count;
	struct rawpmu_column *columns; /* by field, in place of `samples` */
	uint64_t constant_fields; /* of the rows, a bit for each; as far as is known */
};

/* For rows only. */
static inline const struct rawpmu_sample *
rawpmu_series_at(const struct rawpmu_series *series, size_t index)
{
	return (const void *)(series->samples + index * series->sample_size);
}

struct rawpmu_column rawpmu_series_column(const struct rawpmu_series *series,
					  unsigned int field);

/*
 * Most counts never vary. One look at the rows finds those fields, whose columns
 * then get a stride of 0 and cost no more time. Call it once the rows are final.
 */
void rawpmu_series_find_constants(struct rawpmu_series *series);

/* A sample can be void for several reasons at once. An interrupted or noisy one is valid. */
struct rawpmu_disturbances {
	uint64_t voided, nmi, smi, tampered, migrated, shared, noted, noisy;
};

/* Adds to `disturbances`, and returns how many samples are not void. */
size_t rawpmu_series_tally(const struct rawpmu_series *series,
			   struct rawpmu_disturbances *disturbances);

/* One field of the samples from `first` up to `end`, without the void ones. */
struct rawpmu_values {
	const struct rawpmu_series *series;
	struct rawpmu_column column, flags;
	size_t first, end;
	size_t valid; /* how many that leaves */
	double step; /* in which a slow clock moves these values; 0 if they are exact */
};

struct rawpmu_values rawpmu_series_values(const struct rawpmu_series *series,
					  unsigned int field, size_t valid);
struct rawpmu_values rawpmu_values_slice(const struct rawpmu_values *whole,
					 size_t first, size_t end);
struct rawpmu_values rawpmu_values_of_launch(const struct rawpmu_values *whole,
					     uint64_t launch);
/* The launch of the sample at `index`. */
uint64_t rawpmu_values_launch_at(const struct rawpmu_values *values,
				 size_t index);
/* From sample `first` to the end of its launch. */
struct rawpmu_values
rawpmu_values_launch_from(const struct rawpmu_values *whole, size_t first);
/* Without the void samples at either end. */
struct rawpmu_values rawpmu_values_trim(const struct rawpmu_values *whole);
/* Whether more than one launch has a valid sample. */
bool rawpmu_values_span_launches(const struct rawpmu_values *values);

static inline bool rawpmu_values_have_void(const struct rawpmu_values *values)
{
	return values->valid != values->end - values->first;
}

static inline bool rawpmu_values_void(const struct rawpmu_values *values,
				      size_t index)
{
	return rawpmu_values_have_void(values) &&
	       (rawpmu_column_at(&values->flags, index) & RAWPMU_SAMPLE_VOID);
}

#endif
