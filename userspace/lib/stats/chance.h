/* SPDX-License-Identifier: MIT */
/* Exact tests on short sequences of hits and misses. */
#ifndef RAWPMU_LIB_STATS_CHANCE_H
#define RAWPMU_LIB_STATS_CHANCE_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros. A run is an unbroken stretch of hits, or of misses. */
struct rawpmu_tally {
	size_t count, hits;
	size_t runs[2]; /* of misses, and of hits */
	bool last;
};

void rawpmu_tally_add(struct rawpmu_tally *tally, bool hit);
/* Swaps the hits and the misses. */
struct rawpmu_tally rawpmu_tally_invert(const struct rawpmu_tally *tally);

/* The chance of so few runs of hits, if their order were random. */
double rawpmu_chance_of_clumps(const struct rawpmu_tally *tally);
/* Fisher's one-sided chance that the hits fall so unevenly between the two. */
double rawpmu_chance_of_split(const struct rawpmu_tally *a,
			      const struct rawpmu_tally *b);

#endif
