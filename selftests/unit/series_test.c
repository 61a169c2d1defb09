// SPDX-License-Identifier: MIT
#include <math.h>

#include "kselftest_harness.h"
#include "lib/stats/order.h"

#define MOST 3000

static struct {
	uint64_t tsc, ticks;
	uint32_t batch, flags;
	uint64_t other, count;
} samples[MOST];

static struct rawpmu_series series_of(size_t count)
{
	return (struct rawpmu_series){ .samples = (char *)samples,
				       .sample_size = sizeof(*samples),
				       .count = count };
}

static struct rawpmu_spread spread_of(const struct rawpmu_series *series,
				      size_t valid)
{
	struct rawpmu_values values =
		rawpmu_series_values(series, RAWPMU_FIELD_COUNTS + 1, valid);

	return rawpmu_spread_of(&values);
}

static int ascending(const void *one, const void *other)
{
	double a = *(const double *)one, b = *(const double *)other;

	return (a > b) - (a < b);
}

TEST(order_statistics_agree_with_sorting)
{
	static double sorted[MOST];

	srandom(1);
	for (int trial = 0; trial < 500; trial++) {
		struct rawpmu_series series = series_of(1 + random() % MOST);
		struct rawpmu_disturbances voids = {};
		unsigned int bits = random() % 49;
		struct rawpmu_spread spread;
		size_t valid = 0;

		for (size_t i = 0; i < series.count; i++) {
			uint64_t wide = (uint64_t)random() << 31 | random();

			samples[i].other = random();
			samples[i].count = 77 + wide % (1ULL << bits);
			samples[i].flags = i && random() % 9 == 0;
			if (!samples[i].flags)
				sorted[valid++] = (double)samples[i].count;
		}
		qsort(sorted, valid, sizeof(*sorted), ascending);
		ASSERT_EQ(valid, rawpmu_series_tally(&series, &voids));
		EXPECT_EQ(series.count - valid, voids.nmi);

		spread = spread_of(&series, valid);
		EXPECT_TRUE(spread.min == sorted[0]);
		EXPECT_TRUE(spread.max == sorted[valid - 1]);
		EXPECT_TRUE(spread.median ==
			    (sorted[(valid - 1) / 2] + sorted[valid / 2]) / 2);
		EXPECT_TRUE(spread.p99 == sorted[valid - 1 - valid / 100]);
		EXPECT_TRUE(spread.p999 == sorted[valid - 1 - valid / 1000]);
	}
}

TEST(not_counted_is_not_zero)
{
	struct rawpmu_series series = series_of(1);
	struct rawpmu_disturbances voids = {};

	samples[0].flags = RAWPMU_SAMPLE_SMI | RAWPMU_SAMPLE_TAMPERED;
	EXPECT_EQ(0, rawpmu_series_tally(&series, &voids));
	EXPECT_EQ(1, voids.voided);
	EXPECT_TRUE(isnan(spread_of(&series, 0).median));
}

TEST(a_single_odd_value_in_any_field_is_seen)
{
	for (size_t slots = 1; slots <= 9; slots++) {
		for (size_t odd = 0; odd <= slots; odd++) {
			struct rawpmu_series series = {
				.sample_size = sizeof(struct rawpmu_sample) +
					       slots * sizeof(__u64),
				.count = 13
			};
			const unsigned int field =
				odd < slots ? RAWPMU_FIELD_COUNTS + odd :
					      RAWPMU_FIELD_FLAGS;
			const uint64_t all = ((1ULL << slots) - 1)
						     << RAWPMU_FIELD_COUNTS |
					     1 << RAWPMU_FIELD_FLAGS;
			struct rawpmu_sample *last;

			series.samples =
				calloc(series.count, series.sample_size);
			last = (void *)rawpmu_series_at(&series,
							series.count - 1);
			last->batch = 7;
			if (odd < slots)
				last->counts[odd] = 1ULL << 63;
			else
				last->flags = RAWPMU_SAMPLE_NMI;
			rawpmu_series_find_constants(&series);
			EXPECT_EQ(all & ~(1ULL << field),
				  series.constant_fields);
			free(series.samples);
		}
	}
}

TEST_HARNESS_MAIN
