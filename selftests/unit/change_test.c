// SPDX-License-Identifier: MIT
/* How often a comparison is right, on seeded noise and on real timings. */
#include <math.h>

#include "kselftest_harness.h"
#include "lib/report/comparison.h"
#include "made_up.h"
#include "must.h"

#define PAIRS 200

/* The code, and the machine that it runs on. */
static struct world {
	double slow_share, slow_by; /* of the samples; a factor */
	double unlucky_share; /* of the launches, which are 8% slower */
	double interrupts; /* the highest share of the samples that are hit */
	double busy_share; /* of the launches, which a sibling slows */
	double busy_spell; /* the chance that a launch is like the one before */
} world;

static void fill(struct draw *draw)
{
	static double level, hit_share;
	static bool busy;

	/* The machine's load differs from run to run. */
	if (!draw->index && !draw->launch)
		hit_share = world.interrupts * drand48();
	if (!draw->index) {
		if (!draw->launch || drand48() >= world.busy_spell)
			busy = drand48() < world.busy_share;
		level = 10000 * (busy ? 1.3 + 0.05 * random_normal() : 1) *
			(drand48() < world.unlucky_share ? 1.08 : 1);
	}
	draw->cycles = level * (0.99 + 0.02 * drand48());
	if (world.slow_share && drand48() < world.slow_share)
		draw->cycles *= world.slow_by;
	if (hit_share && drand48() < hit_share)
		draw->cycles *= 10 * pow(100, drand48());
}

/* Like a timer, it cannot tell which samples were interrupted. */
static struct rawpmu_result *run_in(struct world where, size_t samples,
				    unsigned int launches)
{
	struct rawpmu_result *result;

	world = where;
	result = made_up_begin(&(struct recipe){ fill, samples, launches, 3 });
	result->sees_kernel = false;
	return made_up_finish(result);
}

/* Frees both results, and with them what the cell's profile points to. */
static struct rawpmu_cell cycles_between(struct rawpmu_result *a,
					 struct rawpmu_result *b)
{
	const struct rawpmu_named_result both[] = { { "a", a }, { "b", b } };
	struct rawpmu_comparison all;
	struct rawpmu_error error;
	struct rawpmu_cell cell;

	must(!rawpmu_comparison_make(both, 2, &all, &error));
	cell = all.rows[RAWPMU_COMMON_CYCLES].cells[1];
	must(cell.decides);
	rawpmu_comparison_free(&all);
	rawpmu_result_free(a);
	rawpmu_result_free(b);
	return cell;
}

static struct rawpmu_cell change_between(struct world a, struct world b,
					 size_t samples, unsigned int launches)
{
	struct rawpmu_result *first = run_in(a, samples, launches);

	return cycles_between(first, run_in(b, samples, launches));
}

static bool mean_changed(const struct rawpmu_cell *cell)
{
	return rawpmu_is_change(&cell->figures[RAWPMU_MEAN]) ||
	       rawpmu_is_change(&cell->figures[RAWPMU_CAPPED_MEAN]);
}

static bool claims_anything(const struct rawpmu_cell *cell)
{
	return rawpmu_is_change(&cell->figures[RAWPMU_MEDIAN]) ||
	       mean_changed(cell) || cell->tail.verdict > RAWPMU_SHAPE_NOISE ||
	       cell->sample_groups.verdict > RAWPMU_SHAPE_NOISE ||
	       cell->launch_groups.verdict > RAWPMU_SHAPE_NOISE;
}

TEST(the_same_code_seldom_gets_any_claim)
{
	static const struct {
		const char *name;
		struct world world;
		unsigned int launches;
	} cases[] = {
		{ "interrupts, one launch", { .interrupts = 0.02 }, 1 },
		{ "interrupts", { .interrupts = 0.02 }, 10 },
		{ "a busy sibling",
		  { .interrupts = 0.005, .busy_share = 0.15 },
		  20 },
		{ "busy spells",
		  { .interrupts = 0.005, .busy_share = 0.3, .busy_spell = 0.5 },
		  16 },
		{ "a group at its threshold",
		  { 0.02, 3, .interrupts = 0.005 },
		  10 },
		{ "a tail at p99", { 0.01, 10, .interrupts = 0.005 }, 1 },
		{ "unlucky launches", { .unlucky_share = 0.125 }, 20 },
	};

	srand48(1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const unsigned int launches = cases[i].launches;
		const size_t samples = launches > 1 ? 100 : 1000;
		int claims = 0, of_median = 0;

		for (int pair = 0; pair < PAIRS; pair++) {
			const struct rawpmu_cell cell =
				change_between(cases[i].world, cases[i].world,
					       samples, launches);

			claims += claims_anything(&cell);
			of_median +=
				rawpmu_is_change(&cell.figures[RAWPMU_MEDIAN]);
		}
		TH_LOG("%s: %d of %d, %d by the median", cases[i].name, claims,
		       PAIRS, of_median);
		EXPECT_LE(claims, PAIRS / 20);
	}
}

TEST(a_larger_slow_share_is_found_through_the_noise)
{
	const struct world few = { 0.1, 10, .interrupts = 0.005,
				   .busy_share = 0.15 };
	struct world many = few;
	int means = 0, groups = 0;

	many.slow_share = 0.4;
	srand48(2);
	for (int pair = 0; pair < 50; pair++) {
		const struct rawpmu_cell cell =
			change_between(few, many, 300, 10);

		means += mean_changed(&cell) &&
			 fabs(cell.figures[RAWPMU_CAPPED_MEAN].percent - 142) <
				 50;
		groups += cell.sample_groups.verdict == RAWPMU_SHAPE_CHANGED;
	}
	TH_LOG("of 50: the mean %d, the groups %d", means, groups);
	EXPECT_GE(means, 45);
	EXPECT_GE(groups, 45);
}

TEST(a_longer_tail_and_a_rare_slow_path_are_found)
{
	struct rawpmu_cell cell;

	srand48(3);
	cell = change_between((struct world){ 0.04, 2, .interrupts = 0.002 },
			      (struct world){ 0.04, 6, .interrupts = 0.002 },
			      1000, 10);
	EXPECT_EQ(RAWPMU_SHAPE_CHANGED, cell.tail.verdict);
	EXPECT_EQ(RAWPMU_SHAPE_NOISE, cell.sample_groups.verdict);
	/* The cap hides this path, so the plain mean must find it. */
	cell = change_between((struct world){}, (struct world){ 0.005, 200 },
			      4000, 10);
	EXPECT_TRUE(rawpmu_is_change(&cell.figures[RAWPMU_MEAN]));
	EXPECT_FALSE(rawpmu_is_change(&cell.figures[RAWPMU_CAPPED_MEAN]));
}

TEST(groups_that_come_and_go_are_found)
{
	const struct world unlucky = { .unlucky_share = 1.0 / 3,
				       .interrupts = 0.005 };
	const struct world calm = { .interrupts = 0.005 };
	int gone[2] = {};

	srand48(4);
	for (int pair = 0; pair < 100; pair++)
		gone[pair % 2] +=
			change_between(unlucky, calm, 50, pair % 2 ? 40 : 20)
				.launch_groups.verdict == RAWPMU_SHAPE_GONE;
	TH_LOG("gone, of 50: %d with 20 launches, %d with 40", gone[0],
	       gone[1]);
	EXPECT_GE(gone[0], 35);
	EXPECT_GE(gone[1], 45);
	EXPECT_EQ(RAWPMU_SHAPE_NEW,
		  change_between(calm, unlucky, 50, 60).launch_groups.verdict);
	EXPECT_EQ(RAWPMU_SHAPE_GONE,
		  change_between((struct world){ 0.8, 2 }, calm, 2000, 1)
			  .sample_groups.verdict);
	EXPECT_EQ(RAWPMU_SHAPE_NEW,
		  change_between(calm, (struct world){ 0.2, 2 }, 2000, 1)
			  .sample_groups.verdict);
}

#define MOST_TIMINGS 60

static double timings[MOST_TIMINGS];

static void fill_timing(struct draw *draw)
{
	draw->cycles = timings[3 * draw->launch + draw->index] * 1e12;
}

/* The file's columns are set, benchmark, launch, sample and seconds. */
static struct rawpmu_result *timings_of(const char *set, const char *benchmark)
{
	FILE *file = fopen(getenv("PYPERF_CSV"), "r");
	unsigned int count = 0;
	char line[256];

	must(file);
	while (count < MOST_TIMINGS && fgets(line, sizeof(line), file))
		if (!strncmp(line, set, strlen(set)) && strstr(line, benchmark))
			timings[count++] = strtod(strrchr(line, ',') + 1, NULL);
	fclose(file);
	must(count == MOST_TIMINGS);
	return made_up(fill_timing, 3, count / 3, 3);
}

/* The ratios are those of pyperf's manual. 1 stands for "not significant". */
TEST(real_timings_get_pyperfs_verdicts)
{
	static const struct {
		const char *set, *benchmark;
		double ratio;
	} cases[] = {
		{ "py37", "[1]*", 1 / 1.02 }, { "py38", "[1]*", 1 },
		{ "py37", "[1,2]*", 1.42 },   { "py38", "[1,2]*", 1 / 1.16 },
		{ "py37", "[1,2,3]*", 1.31 }, { "py38", "[1,2,3]*", 1 / 1.11 },
	};

	if (!getenv("PYPERF_CSV"))
		SKIP(return,
			   "needs PYPERF_CSV, the timings of pyperf's own tests");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct rawpmu_result *first =
			timings_of("py36", cases[i].benchmark);
		const struct rawpmu_cell cell = cycles_between(
			first, timings_of(cases[i].set, cases[i].benchmark));
		const struct rawpmu_compared *mean = &cell.figures[RAWPMU_MEAN];
		const struct rawpmu_compared *median =
			&cell.figures[RAWPMU_MEDIAN];

		TH_LOG("%s %s: median %+.1f%% +-%.1f, mean %+.1f%% +-%.1f",
		       cases[i].set, cases[i].benchmark, median->percent,
		       median->percent_margin, mean->percent,
		       mean->percent_margin);
		EXPECT_TRUE(fabs(1 + mean->percent / 100 - cases[i].ratio) <
			    0.01);
		/* pyperf pools all samples, so it is surer of small changes. */
		if (fabs(cases[i].ratio - 1) > 0.05)
			EXPECT_TRUE(rawpmu_is_change(median) &&
				    mean_changed(&cell));
		if (cases[i].ratio == 1)
			EXPECT_FALSE(claims_anything(&cell));
	}
}

TEST_HARNESS_MAIN
