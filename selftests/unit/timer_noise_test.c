// SPDX-License-Identifier: MIT
/* What the timer makes of a shared core, on controls like those of a Skylake-SP guest. */
#include "kselftest_harness.h"
#include "lib/measure/timer.h"
#include "lib/result/columns.h"
#include "made_up.h"
#include "must.h"
#include "tool.h"

#define SAMPLES 1000
#define CYCLES 6000
/* In ticks of a 2 GHz TSC, at 2.4 GHz. */
#define CHAIN 7500
#define NOPS 3320

static const struct rawpmu_info skylake = { .vendor = RAWPMU_VENDOR_INTEL,
					    .family = 6,
					    .model = 85,
					    .tsc_khz = 2000000 };

/* How much longer than on a quiet core at 2.4 GHz each thing takes. */
struct moment {
	double clock, nops, code;
};

static struct rawpmu_control control_at(struct moment moment)
{
	return (struct rawpmu_control){
		.chain = CHAIN * moment.clock,
		.nops = NOPS * moment.clock * moment.nops + 4 * (lrand48() % 2)
	};
}

static json_t *report_of(struct moment (*moment_at)(size_t index))
{
	struct rawpmu_timer_watch watch = rawpmu_timer_watch_for(&skylake);
	struct rawpmu_result *result = rawpmu_result_new();
	struct rawpmu_part *part = rawpmu_result_add_part(result);
	struct rawpmu_error error;

	srand48(1);
	result->window = RAWPMU_WINDOW_TIMER;
	result->baseline = RAWPMU_BASELINE_EMPTY;
	result->ring = 3;
	result->launches = 1;
	part->cpu = skylake;
	must(!rawpmu_timer_plan(NULL, &part->plan, &error) &&
	     rawpmu_part_make_passes(part));
	rawpmu_timer_add_slots(part);
	for (int role = RAWPMU_ROLE_BODY; role <= RAWPMU_ROLE_EMPTY; role++) {
		struct rawpmu_series *series = &part->passes->series[role];

		series->samples = calloc(SAMPLES + 1, series->sample_size);
		while (series->count < SAMPLES) {
			const struct moment moment = moment_at(series->count);
			struct rawpmu_sample *sample = (void *)rawpmu_series_at(
				series, series->count++);

			sample->ticks = moment.clock / 1.2 *
					(60 + (role == RAWPMU_ROLE_BODY) *
						      CYCLES * moment.code);
			rawpmu_timer_fill(
				sample,
				rawpmu_timer_watch(&watch, control_at(moment)));
		}
	}
	rawpmu_timer_judge(result, part, &watch);
	return printed_json(made_up_finish(result));
}

static bool has_the_cycles(json_t *report)
{
	const double cycles =
		number_at(event_named(report, "cycles"), "median");

	return cycles > CYCLES - 6 && cycles < CYCLES + 6;
}

static const char *explained(json_t *report, const char *key)
{
	return text_at(json_object_get(report, "explanation"), key);
}

static struct moment two_clocks(size_t index)
{
	return (struct moment){ index / 100 % 2 ? 4.0 / 3 : 1, 1, 1 };
}

TEST(a_change_of_the_clock_changes_no_cycles)
{
	json_t *report = report_of(two_clocks);

	EXPECT_TRUE(has_the_cycles(report));
	EXPECT_STREQ("steady", explained(report, "verdict"));
	EXPECT_EQ(0, number_at(report, "noisy"));
}

static struct moment mostly_busy(size_t index)
{
	const double load = index % 500 < 50 ? 1 : 1.2 + drand48();

	return (struct moment){ 1, load, load };
}

TEST(samples_on_a_shared_core_are_void)
{
	json_t *report = report_of(mostly_busy);

	EXPECT_TRUE(has_the_cycles(report));
	EXPECT_GE(number_at(json_object_get(report, "void"), "shared_core"),
		  900);
	EXPECT_EQ(0, number_at(report, "noisy"));
}

static struct moment always_busy(size_t index)
{
	const double load = 1.2 + drand48();

	return (struct moment){ 1, load, load };
}

static struct moment steadily_busy(size_t index)
{
	return (struct moment){ 1, 2, 2 };
}

TEST(a_core_that_is_never_quiet_is_blamed_in_place_of_the_code)
{
	json_t *report = report_of(always_busy);

	EXPECT_EQ(SAMPLES, number_at(report, "noisy"));
	EXPECT_STREQ("machine", explained(report, "lead"));
	EXPECT_TRUE(says(json_dumps(report, 0), "the machine was too noisy"));
	EXPECT_EQ(SAMPLES, number_at(report_of(steadily_busy), "noisy"));
}

static struct moment rare_interrupts(size_t index)
{
	return (struct moment){ 1, 1, index % 300 == 7 ? 5 : 1 };
}

static struct moment slow_tenth(size_t index)
{
	return (struct moment){ 1, 1, index % 10 ? 1 : 5 };
}

TEST(only_more_delays_than_the_control_allows_are_the_codes)
{
	EXPECT_STREQ("steady",
		     explained(report_of(rare_interrupts), "verdict"));
	EXPECT_STREQ("groups", explained(report_of(slow_tenth), "verdict"));
}

TEST_HARNESS_MAIN
