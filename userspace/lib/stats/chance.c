// SPDX-License-Identifier: MIT
#include "chance.h"

#include <math.h>

void rawpmu_tally_add(struct rawpmu_tally *tally, bool hit)
{
	tally->runs[hit] += !tally->count || hit != tally->last;
	tally->hits += hit;
	tally->count++;
	tally->last = hit;
}

struct rawpmu_tally rawpmu_tally_invert(const struct rawpmu_tally *tally)
{
	return (struct rawpmu_tally){ tally->count,
				      tally->count - tally->hits,
				      { tally->runs[1], tally->runs[0] },
				      !tally->last };
}

/* The logarithm of "n choose k". */
static double log_choices(size_t n, size_t k)
{
	int sign;

	if (k > n)
		return -INFINITY;
	return lgamma_r((double)n + 1, &sign) - lgamma_r((double)k + 1, &sign) -
	       lgamma_r((double)(n - k) + 1, &sign);
}

double rawpmu_chance_of_clumps(const struct rawpmu_tally *tally)
{
	const size_t hits = tally->hits, gaps = tally->count - hits + 1;
	double chance = !hits;

	for (size_t runs = 1; runs <= tally->runs[1]; runs++)
		chance += exp(log_choices(hits - 1, runs - 1) +
			      log_choices(gaps, runs) -
			      log_choices(tally->count, hits));
	return chance;
}

double rawpmu_chance_of_split(const struct rawpmu_tally *a,
			      const struct rawpmu_tally *b)
{
	const size_t hits = a->hits + b->hits;
	double chance = 0;

	if (a->hits * b->count < b->hits * a->count)
		return rawpmu_chance_of_split(b, a);
	for (size_t in_a = a->hits; in_a <= hits; in_a++)
		chance += exp(log_choices(a->count, in_a) +
			      log_choices(b->count, hits - in_a) -
			      log_choices(a->count + b->count, hits));
	return chance;
}
