// SPDX-License-Identifier: MIT
#include "commands.h"
#include "measuring.h"

/* clang-format off */
static const struct request_option options[] = {
	{ "samples", "N", OPTION_NUMBER, FIELD(samples), "the most to keep of each region in a launch (100000)", 'n' },
	{ "launches", "N", OPTION_NUMBER, FIELD(launches), "run the program N times (1)" },
	{ "duration", "TIME", OPTION_TIME, FIELD(duration_ms), "then stop recording, and end the program" },
	{ "rerun", NULL, OPTION_SWITCH, FIELD(rerun), "run the program again for events that do not fit" },
	{}
};
/* clang-format on */

static const struct measuring record = {
	.synopsis =
		"Usage: rawpmu record [OPTION]... -- PROGRAM [ARGUMENT]...\n"
		"Pin a program, and count events in the regions that it marks.\n",
	.options = options,
	.epilogue =
		"rawpmu_region.h has the marks. With several CPUs, the program runs once on each.\n"
		"The exit status is the program's. With --json or --csv, its output goes to\n"
		"standard error.\n"
		"\n"
		"Example: keep every sample of each region\n"
		"  rawpmu record -e instructions,cycles -o loop.rawpmu -- ./loop\n",
	.takes_command = true,
	.regions = true,
};

enum rawpmu_status command_record(int argc, char **argv,
				  struct rawpmu_error *error)
{
	return measuring_main(&record, argc, argv, error);
}
