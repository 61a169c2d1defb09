// SPDX-License-Identifier: MIT
#include "commands.h"
#include "measuring.h"

/* clang-format off */
static const struct request_option options[] = {
	{ "duration", "TIME", OPTION_TIME, FIELD(duration_ms), "then stop counting, and end the command" },
	{ "interval", "TIME", OPTION_TIME, FIELD(interval_ms), "print the counts this often, at least 10ms" },
	{ "samples", "N", OPTION_NUMBER, FIELD(samples), "run the command N times (1)", 'n' },
	{ "no-split", NULL, OPTION_SWITCH, FIELD(no_split), "count user and kernel together, on one counter" },
	{ "rerun", NULL, OPTION_SWITCH, FIELD(rerun), "run the command again for events that do not fit" },
	{}
};
/* clang-format on */

static const struct measuring stat = {
	.synopsis =
		"Usage: rawpmu stat [OPTION]... -- COMMAND [ARGUMENT]...\n"
		"Pin a command, and count all that its CPUs do, user and kernel apart.\n",
	.options = options,
	.epilogue =
		"The exit status is the command's, or 0 if --duration ended it. With --json or\n"
		"--csv, its output goes to standard error.\n"
		"\n"
		"Example: what an endless loop costs in the kernel\n"
		"  rawpmu stat --duration 1s -e instructions -- sh -c 'while :; do :; done'\n",
	.takes_command = true,
};

enum rawpmu_status command_stat(int argc, char **argv,
				struct rawpmu_error *error)
{
	return measuring_main(&stat, argc, argv, error);
}
