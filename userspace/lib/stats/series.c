// SPDX-License-Identifier: MIT
#include "series.h"

#include <sys/param.h>

#define MEMBER(name)                                              \
	{                                                         \
		offsetof(struct rawpmu_sample, name),             \
			sizeof(((struct rawpmu_sample *)0)->name) \
	}

struct rawpmu_column rawpmu_series_column(const struct rawpmu_series *series,
					  unsigned int field)
{
	static const struct {
		size_t offset, size;
	} members[] = { MEMBER(tsc),   MEMBER(ticks),  MEMBER(batch),
			MEMBER(flags), MEMBER(launch), MEMBER(counts[0]) };
	static const char nothing[sizeof(uint64_t)];
	unsigned int member = MIN(field, RAWPMU_FIELD_COUNTS);

	if (!series->count)
		return (struct rawpmu_column){ .data = nothing };
	if (series->columns)
		return series->columns[field];
	return (struct rawpmu_column){
		.data = series->samples + members[member].offset +
			(field - member) * sizeof(uint64_t),
		.stride = series->constant_fields >> field & 1 ?
				  0 :
				  series->sample_size,
		.mask = UINT64_MAX >> (64 - 8 * members[member].size),
	};
}

typedef uint64_t four_words
	__attribute__((vector_size(32), aligned(8), may_alias));

/* Sets the bits in which four words of any row differ from those of the first row. */
__attribute__((target_clones("avx2", "default"))) static void
find_varying_bits(const char *row, size_t stride, size_t count,
		  uint64_t *varying)
{
	const four_words first = *(const four_words *)row;
	four_words bits = {};

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		bits |= *(const four_words *)(row + i * stride) ^ first;
	*(four_words *)varying = bits;
}

void rawpmu_series_find_constants(struct rawpmu_series *series)
{
	const size_t head = sizeof(struct rawpmu_sample) / sizeof(uint64_t);
	const size_t words = series->sample_size / sizeof(uint64_t);
	uint64_t varying[3 + RAWPMU_MAX_COUNTERS] = {};
	struct rawpmu_sample head_bits;

	series->constant_fields = 0;
	if (series->columns || !series->count || words <= head)
		return;
	/* Back from the row's end, as far as the word that has the flags. */
	for (size_t end = words; end >= head; end -= MIN(end, 4)) {
		const size_t start = MAX(end, 4) - 4;

		find_varying_bits(series->samples + start * sizeof(uint64_t),
				  series->sample_size, series->count,
				  varying + start);
	}
	memcpy(&head_bits, varying, sizeof(head_bits));
	series->constant_fields = (uint64_t)!head_bits.flags
				  << RAWPMU_FIELD_FLAGS;
	for (size_t word = head; word < words; word++)
		series->constant_fields |=
			(uint64_t)!varying[word]
			<< (RAWPMU_FIELD_COUNTS + word - head);
}

static size_t seek_from(const struct rawpmu_series *series, size_t low,
			uint64_t launch)
{
	struct rawpmu_column launches =
		rawpmu_series_column(series, RAWPMU_FIELD_LAUNCH);
	size_t high = series->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (rawpmu_column_at(&launches, middle) < launch)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t rawpmu_series_tally(const struct rawpmu_series *series,
			   struct rawpmu_disturbances *disturbances)
{
	const struct rawpmu_column column =
		rawpmu_series_column(series, RAWPMU_FIELD_FLAGS);
	const size_t count = series->count;
	size_t voided = 0;

	if (!column.stride && !rawpmu_column_at(&column, 0))
		return count;
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		uint64_t flags = rawpmu_column_at(&column, i);

		if (!flags)
			continue;
		if (!(flags & RAWPMU_SAMPLE_VOID)) {
			disturbances->noted +=
				!!(flags & RAWPMU_SAMPLE_KERNEL_RAN);
			disturbances->noisy += !!(flags & RAWPMU_SAMPLE_NOISY);
			continue;
		}
		voided++;
		disturbances->nmi += !!(flags & RAWPMU_SAMPLE_NMI);
		disturbances->smi += !!(flags & RAWPMU_SAMPLE_SMI);
		disturbances->tampered += !!(flags & RAWPMU_SAMPLE_TAMPERED);
		disturbances->migrated += !!(flags & RAWPMU_SAMPLE_MIGRATED);
		disturbances->shared += !!(flags & RAWPMU_SAMPLE_SHARED);
	}
	disturbances->voided += voided;
	return count - voided;
}

struct rawpmu_values rawpmu_series_values(const struct rawpmu_series *series,
					  unsigned int field, size_t valid)
{
	return (struct rawpmu_values){
		.series = series,
		.column = rawpmu_series_column(series, field),
		.flags = rawpmu_series_column(series, RAWPMU_FIELD_FLAGS),
		.end = series->count,
		.valid = valid,
	};
}

struct rawpmu_values rawpmu_values_slice(const struct rawpmu_values *whole,
					 size_t first, size_t end)
{
	struct rawpmu_values slice = *whole;

	slice.first = first;
	slice.end = end;
	slice.valid = end - first;
	if (rawpmu_values_have_void(whole))
		for (size_t i = first; i < end; i++)
			slice.valid -= rawpmu_values_void(whole, i);
	return slice;
}

struct rawpmu_values rawpmu_values_of_launch(const struct rawpmu_values *whole,
					     uint64_t launch)
{
	size_t first = seek_from(whole->series, 0, launch);

	return rawpmu_values_slice(whole, first,
				   seek_from(whole->series, first, launch + 1));
}

uint64_t rawpmu_values_launch_at(const struct rawpmu_values *values,
				 size_t index)
{
	struct rawpmu_column launches =
		rawpmu_series_column(values->series, RAWPMU_FIELD_LAUNCH);

	return rawpmu_column_at(&launches, index);
}

struct rawpmu_values
rawpmu_values_launch_from(const struct rawpmu_values *whole, size_t first)
{
	uint64_t next = rawpmu_values_launch_at(whole, first) + 1;

	return rawpmu_values_slice(whole, first,
				   seek_from(whole->series, first + 1, next));
}

struct rawpmu_values rawpmu_values_trim(const struct rawpmu_values *whole)
{
	struct rawpmu_values trimmed = *whole;

	while (trimmed.first < trimmed.end &&
	       rawpmu_values_void(whole, trimmed.first))
		trimmed.first++;
	while (trimmed.first < trimmed.end &&
	       rawpmu_values_void(whole, trimmed.end - 1))
		trimmed.end--;
	return trimmed;
}

bool rawpmu_values_span_launches(const struct rawpmu_values *values)
{
	const struct rawpmu_values trimmed = rawpmu_values_trim(values);

	return values->valid &&
	       rawpmu_values_launch_at(values, trimmed.first) !=
		       rawpmu_values_launch_at(values, trimmed.end - 1);
}
