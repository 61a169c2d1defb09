// SPDX-License-Identifier: MIT
/* How often the statistics are wrong, on seeded data whose truth is known. */
#include <math.h>

#include "kselftest_harness.h"
#include "lib/analysis/derive.h"
#include "lib/analysis/explain.h"
#include "lib/stats/uncertainty.h"
#include "made_up.h"
#include "must.h"

#define SETS 200
#define CYCLES 1 /* its index among the events */

/* One hump around 10,000 cycles. */
static const struct kind {
	const char *name;
	double spread; /* as a share of the level */
	double skew; /* of a log-normal; 0 for none */
	double step;
	double memory; /* the correlation of neighbours */
	bool flat;
} kinds[] = {
	{ "normal", .spread = 0.02 },
	{ "wide", .spread = 0.15 },
	{ "flat", .spread = 0.1, .flat = true },
	{ "skewed", .spread = 0.05, .skew = 0.5 },
	{ "very skewed", .spread = 0.05, .skew = 1.2 },
	{ "quantised", .spread = 0.02, .step = 150 },
	{ "quantised unevenly", .spread = 0.02, .step = 24.6 },
	{ "two or three levels", .spread = 0.005, .step = 130 },
	{ "autocorrelated", .spread = 0.05, .memory = 0.9 },
	{ "slowly drifting", .spread = 0.05, .memory = 0.98 },
	{ "all three", .spread = 0.05, .skew = 0.7, .step = 100,
	  .memory = 0.8 },
};

static const struct kind *kind;
static double level = 10000;

static void fill_hump(struct draw *draw)
{
	static double state;
	double memory = draw->index || draw->launch ? kind->memory : 0, noise;

	state = memory * state + sqrt(1 - memory * memory) * random_normal();
	noise = kind->skew ? expm1(kind->skew * state) / kind->skew : state;
	if (kind->flat)
		noise = 2 * drand48() - 1;
	draw->cycles = level * (1 + kind->spread * noise);
	if (kind->step)
		draw->cycles =
			round(round(draw->cycles / kind->step) * kind->step);
}

/* With one sample per launch, the verdict is about the launches. */
static struct rawpmu_result *hump(size_t count, bool as_launches)
{
	struct rawpmu_result *result = made_up_begin(&(struct recipe){
		fill_hump, as_launches ? 1 : count, as_launches ? count : 1 });
	struct rawpmu_error error;

	/* Thousands of results have no need of the machine's settings. */
	must(!rawpmu_result_derive(result, &error));
	return result;
}

static bool has_groups(const struct rawpmu_result *result)
{
	return rawpmu_main_finding(&result->parts->explanation)->verdict ==
	       RAWPMU_VERDICT_GROUPS;
}

/* Frees both results. */
static bool has_changed(struct rawpmu_result *from, struct rawpmu_result *to)
{
	struct rawpmu_change change =
		rawpmu_change_between(rawpmu_result_event(from, CYCLES),
				      rawpmu_result_event(to, CYCLES));

	rawpmu_result_free(from);
	rawpmu_result_free(to);
	return change.kind == RAWPMU_CHANGE_REAL;
}

TEST(students_t_agrees_with_the_tables)
{
	static const double rows[][3] = {
		{ 0.95, 1, 12.706 }, { 0.95, 2, 4.303 },  { 0.95, 9, 2.262 },
		{ 0.99, 4, 4.604 },  { 0.99, 18, 2.878 }, { 0.99, 120, 2.617 }
	};

	for (size_t i = 0; i < LENGTH(rows); i++)
		EXPECT_TRUE(fabs(rawpmu_student_t(rows[i][0], rows[i][1]) -
				 rows[i][2]) < 0.001);
}

/* Each field counts outcomes out of SETS tries. */
struct rates {
	int groups, groups_of_launches, changes, held;
};

static struct rates rates_of_kind(void)
{
	const double truth =
		kind->step ? round(round(level / kind->step) * kind->step) :
			     level;
	struct rates rates = {};

	for (int set = 0; set < SETS; set++) {
		struct rawpmu_result *a = hump(1000, false),
				     *b = hump(1000, false);
		const struct rawpmu_summary *cycles =
			rawpmu_result_event(a, CYCLES);
		struct rawpmu_result *launches = hump(5 + set % 30, true);

		rates.groups += has_groups(a);
		rates.groups_of_launches += has_groups(launches);
		rates.held += cycles->median_low <= truth &&
			      truth <= cycles->median_high;
		rates.changes += has_changed(a, b);
		rawpmu_result_free(launches);
	}
	return rates;
}

TEST(one_hump_is_seldom_called_groups_or_a_change)
{
	srand48(1);
	for (kind = kinds; kind < kinds + LENGTH(kinds); kind++) {
		struct rates rates = rates_of_kind();

		printf("# %-20s groups %d, of launches %d; changes %d; median held %d\n",
		       kind->name, rates.groups, rates.groups_of_launches,
		       rates.changes, rates.held);
		EXPECT_LE(rates.groups, SETS / 20);
		EXPECT_LE(rates.groups_of_launches, SETS / 20);
		EXPECT_LE(rates.changes, SETS / 20);
		EXPECT_GE(rates.held, SETS * 9 / 10);
	}
}

TEST(a_shift_of_5_percent_is_found_in_a_spread_of_2)
{
	srand48(3);
	for (size_t i = 0; i < LENGTH(kinds); i++) {
		struct kind narrow = kinds[i];
		int found = 0;

		narrow.spread = 0.02;
		kind = &narrow;
		for (int set = 0; set < SETS; set++) {
			struct rawpmu_result *before;

			level = 10000;
			before = hump(1000, false);
			level = 10500;
			found += has_changed(before, hump(1000, false));
		}
		printf("# %-20s found %d\n", kind->name, found);
		EXPECT_GE(found, SETS * 9 / 10);
	}
}

/*
 * Launches differ, but each has almost no noise. That must not make the
 * comparison overconfident.
 */
static void fill_launches(struct draw *draw)
{
	static double of_launch;

	if (!draw->index)
		of_launch = level * (1 + 0.02 * random_normal());
	draw->cycles = of_launch + 5 * random_normal();
}

TEST(launches_are_compared_as_launches)
{
	int wrong = 0, found = 0;

	srand48(5);
	for (int set = 0; set < SETS; set++) {
		struct rawpmu_result *before;

		level = 10000;
		wrong += has_changed(made_up(fill_launches, 50, 20),
				     made_up(fill_launches, 50, 20));
		before = made_up(fill_launches, 50, 20);
		level = 10500;
		found += has_changed(before, made_up(fill_launches, 50, 20));
	}
	printf("# 20 launches: a change in %d, the shift found in %d of %d\n",
	       wrong, found, SETS);
	EXPECT_LE(wrong, SETS / 20);
	EXPECT_GE(found, SETS * 9 / 10);
}

static double slow_share;
static bool in_one_stretch;

static void fill_two_humps(struct draw *draw)
{
	bool slow = (in_one_stretch ? (double)draw->index / 1000 : drand48()) <
		    slow_share;

	draw->cycles = level * (1 + 0.01 * random_normal() + 0.08 * slow);
}

TEST(two_humps_are_found)
{
	srand48(6);
	for (int way = 0; way < 4; way++) {
		int found = 0;

		slow_share = way & 1 ? 0.1 : 0.5;
		in_one_stretch = way & 2;
		for (int set = 0; set < SETS; set++)
			found += has_groups(made_up(fill_two_humps, 1000));
		printf("# %.0f%% slow%s: groups in %d of %d\n",
		       slow_share * 100,
		       in_one_stretch ? ", in one stretch" : "", found, SETS);
		EXPECT_GE(found, SETS * 95 / 100);
	}
}

TEST(one_sample_has_no_known_uncertainty)
{
	struct rawpmu_result *one = made_up(NULL, 1),
			     *many = made_up(NULL, 100);
	const struct rawpmu_summary *alone = rawpmu_result_event(one, CYCLES);
	const struct rawpmu_summary *exact = rawpmu_result_event(many, CYCLES);

	EXPECT_TRUE(isnan(alone->median_low));
	EXPECT_EQ(RAWPMU_CHANGE_UNKNOWN,
		  rawpmu_change_between(exact, alone).kind);
	EXPECT_EQ(RAWPMU_CHANGE_NONE, rawpmu_change_between(exact, exact).kind);
}

TEST_HARNESS_MAIN
