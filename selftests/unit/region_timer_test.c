// SPDX-License-Identifier: MIT
/* `record --timer`: on this machine's own CPU, and then on made-up readings. */
#include "kselftest_harness.h"
#include "lib/measure/command/region_timer.h"
#include "lib/measure/timer.h"
#include "lib/result/columns.h"
#include "made_up.h"
#include "must.h"
#include "subjects.h"

#define record(...) tool("record", "--timer", __VA_ARGS__)
#define scene(name) process_json(record("--json", "--", MARKED, name))
#define figure(report, region, event, key) \
	number_at(event_of(report, region, event), key)

TEST(it_gives_time_and_an_estimate_of_cycles)
{
	json_t *report = scene("chains");

	EXPECT_STREQ("timer", text_at(report, "window"));
	EXPECT_EQ(5000, figure(report, "other", "ns", "samples"));
	EXPECT_TRUE(json_is_true(json_object_get(
		event_of(report, "other", "cycles"), "estimated")));
	/* Only the order of magnitude, which no noise can spoil. */
	EXPECT_GT(median_of(report, "other", "cycles"), 1000);
	EXPECT_LT(median_of(report, "other", "cycles"), 15000);
	EXPECT_LT(median_of(report, "empty", "cycles"), 300);
}

TEST(marks_make_no_system_call)
{
	EXPECT_EQ(200, figure(scene("sealed"), "nops", "ns", "samples"));
}

TEST(an_enclosing_region_leaves_the_control_out)
{
	const char *file = scratch_path("nested.rawpmu");
	json_t *report = process_json(
		record("--json", "-o", file, "--", MARKED, "nested"));
	struct rawpmu_result *result;
	struct rawpmu_error error;
	double ticks;

	ASSERT_EQ(RAWPMU_OK, rawpmu_result_load(file, &result, &error));
	ticks = figure(report, "nops", "ns", "min") *
		result->parts->cpu.tsc_khz / 1e6;
	/* The scene waits for 2,400,000 ticks. A reading takes 44,000 cycles. */
	EXPECT_GT(ticks, 2399000);
	EXPECT_LT(ticks, 2412000);
}

TEST(a_region_that_sleeps_has_time_alone)
{
	const char *file = scratch_path("sleeps.rawpmu");
	struct process run = record("-o", file, "--", MARKED, "sleeps");
	json_t *report = tool_json("report", file);

	EXPECT_TRUE(says(run.err, "other has ns, but no estimate of cycles"));
	EXPECT_STREQ(run.out, tool("report", file).out);
	EXPECT_GT(median_of(report, "other", "ns"), 190000);
	/* The two short regions keep both of their events. */
	EXPECT_EQ(5, json_array_size(json_object_get(report, "events")));
	EXPECT_EQ(0, tool("compare", file, file).status);
}

TEST(a_program_built_from_an_old_header_runs_and_is_told_to_rebuild)
{
	const char *old = built_subject("marked-0.1.0");
	struct process run = record("--", old, "mix");

	EXPECT_EQ(1, run.status);
	EXPECT_STREQ(process_run(WORDS(old, "mix")).out, run.out);
	EXPECT_TRUE(says(run.err, "too old for --timer; rebuild the program"));
}

#define TICKS_A_US 2000UL
#define VISITS 200
#define FAST_CHAIN (RAWPMU_CONTROL_CYCLES * 4 / 5) /* 2.5 GHz */
#define SLOW_CHAIN RAWPMU_CONTROL_CYCLES

/* A program that does nothing but visit one region. */
struct story {
	uint64_t visit_us, sleeps;
	size_t slow_clock_from, busy_from; /* visits; 0 for never */
	double off_cpu_seconds;
};

static struct rawpmu_region_reading reading_in(const struct story *story,
					       size_t visit)
{
	const uint32_t chain = story->slow_clock_from &&
					       visit >= story->slow_clock_from ?
				       SLOW_CHAIN :
				       FAST_CHAIN;
	const bool busy = story->busy_from && visit >= story->busy_from;

	return (struct rawpmu_region_reading){
		.tsc = 1 + visit * (story->visit_us + 20) * TICKS_A_US,
		.chain = chain,
		.nops = chain * (busy ? 8 : 4) / 10
	};
}

/* Each BEGIN has a new reading, and the last END too. */
static void add_visits(const struct story *story, struct rawpmu_series *series)
{
	series->samples = calloc(VISITS, series->sample_size);
	must(series->samples);
	for (size_t i = 0; i < VISITS; i++) {
		struct rawpmu_sample *sample =
			(void *)rawpmu_series_at(series, series->count++);
		const struct rawpmu_region_reading both[2] = {
			reading_in(story, i),
			reading_in(story, i + (i == VISITS - 1))
		};

		sample->tsc = both->tsc + 100;
		sample->ticks = story->visit_us * TICKS_A_US;
		sample->batch = 1;
		memcpy(sample->counts, both, sizeof(both));
	}
}

static struct rawpmu_result *estimate(struct story story)
{
	struct rawpmu_result *result = rawpmu_result_new();
	struct rawpmu_part *part = rawpmu_result_add_part(result);
	const struct rawpmu_program_time program = { story.sleeps,
						     story.off_cpu_seconds };
	struct rawpmu_error error;

	result->subject = RAWPMU_SUBJECT_REGIONS;
	result->name = strdup("program");
	result->window = RAWPMU_WINDOW_TIMER;
	result->baseline = RAWPMU_BASELINE_NONE;
	result->ring = 3;
	result->unroll = 1;
	result->launches = 1;
	part->label = strdup("work");
	part->cpu.tsc_khz = TICKS_A_US * 1000;
	must(!rawpmu_timer_plan(NULL, &part->plan, &error) &&
	     rawpmu_part_make_passes(part));
	rawpmu_timer_add_slots(part);
	add_visits(&story, &part->passes->series[RAWPMU_ROLE_BODY]);
	must(!rawpmu_regions_estimate(result, 0, &program, &error));
	return made_up_finish(result);
}

#define told(...) printed_json(estimate((struct story){ __VA_ARGS__ }))

TEST(each_visit_gets_the_clock_of_its_own_time)
{
	json_t *report = told(.visit_us = 100, .slow_clock_from = 50);

	EXPECT_EQ(250000, figure(report, "work", "cycles", "max"));
	EXPECT_EQ(200000, figure(report, "work", "cycles", "min"));
	/* The change of the clock puts one visit in doubt. */
	EXPECT_EQ(1, number_at(report, "noisy"));
}

TEST(visits_on_a_busy_core_are_kept_and_only_a_majority_warns)
{
	json_t *few = told(.visit_us = 100, .busy_from = 161);
	json_t *most = told(.visit_us = 100, .busy_from = 41);

	EXPECT_EQ(40, number_at(few, "noisy"));
	EXPECT_FALSE(warns_of(few, "too noisy"));
	EXPECT_EQ(160, number_at(most, "noisy"));
	EXPECT_TRUE(warns_of(most, "too noisy"));
	EXPECT_EQ(VISITS, figure(most, "work", "cycles", "samples"));
}

static void draw_tail(struct draw *draw)
{
	if (draw->index % 20 == 0)
		draw->cycles = 5000;
}

static void draw_noise_beside_the_tail(struct draw *draw)
{
	draw_tail(draw);
	if (draw->index % 20 == 1)
		draw->flags = RAWPMU_SAMPLE_NOISY;
}

static void draw_noise_in_the_tail(struct draw *draw)
{
	draw_tail(draw);
	if (draw->cycles == 5000)
		draw->flags = RAWPMU_SAMPLE_NOISY;
}

static bool blames_the_machine(void (*fill)(struct draw *draw))
{
	return made_up(.fill = fill, .samples = 1000)
		       ->parts->explanation.within.causes &
	       RAWPMU_CAUSE_MACHINE;
}

TEST(the_machine_is_blamed_only_for_the_samples_that_it_disturbed)
{
	EXPECT_TRUE(blames_the_machine(draw_noise_in_the_tail));
	EXPECT_FALSE(blames_the_machine(draw_noise_beside_the_tail));
}

TEST(cycles_are_estimated_only_where_time_can_tell)
{
	static const struct {
		struct story story;
		const char *obstacle;
	} cases[] = {
		{ { .visit_us = 2, .sleeps = VISITS }, NULL },
		{ { .visit_us = 100, .sleeps = 2, .off_cpu_seconds = 1 },
		  NULL },
		{ { .visit_us = 100, .sleeps = 3 }, "slept" },
		{ { .visit_us = 5000, .off_cpu_seconds = 0.02 }, NULL },
		{ { .visit_us = 5000, .off_cpu_seconds = 0.04 },
		  "off the CPU" },
		{ { .visit_us = 5000, .slow_clock_from = 100 }, "changing" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct rawpmu_result *result = estimate(cases[i].story);
		const char *obstacle = cases[i].obstacle;
		json_t *report = printed_json(result);

		EXPECT_EQ(cases[i].story.visit_us * 1000,
			  figure(report, "work", "ns", "max"));
		EXPECT_EQ(!obstacle,
			  !!strstr(printed(result, RAWPMU_FORMAT_SAMPLES_CSV),
				   "cycles"));
		if (obstacle) {
			EXPECT_TRUE(warns_of(report, obstacle));
		} else {
			EXPECT_EQ(cases[i].story.visit_us * 2500,
				  figure(report, "work", "cycles", "max"));
		}
	}
}

TEST_HARNESS_MAIN
