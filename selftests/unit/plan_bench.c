// SPDX-License-Identifier: MIT
/* Run by `make bench-events`: the time to plan the longest list. */
#include <time.h>

#include "event_support.h"

#define LIMIT_SECONDS 1.0

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	struct rawpmu_target target;
	struct rawpmu_selection all = { .target = &target,
					.keep_refused = true };
	struct rawpmu_error error;
	double start = now(), seconds;

	if (argc != 2)
		errx(RAWPMU_BAD_INPUT, "usage: %s LISTS", argv[0]);
	open_choice(&target,
		    (struct rawpmu_model_choice){ .name = "cascadelakex",
						  .dir = argv[1] });
	if (rawpmu_select(&all, "*", NULL, &error) ||
	    rawpmu_selection_place(&all, &error))
		errx((int)error.status, "%s", error.message);
	seconds = now() - start;

	printf("Planning all %zu Cascade Lake events in %zu passes: %.3f s (limit %g s)\n",
	       all.count, all.pass_count, seconds, LIMIT_SECONDS);
	rawpmu_selection_free(&all);
	rawpmu_target_close(&target);
	return seconds >= LIMIT_SECONDS;
}
