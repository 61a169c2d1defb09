// SPDX-License-Identifier: MIT
#include "commands.h"
#include "measuring.h"

static enum rawpmu_status record_main(struct arguments *args,
				      struct rawpmu_error *error)
{
	args->request.command = args->operands;
	args->request.regions = true;
	return measure_and_deliver(&args->request, &args->output, error);
}

const struct command command_record = {
	.name = "record",
	.id = CMD_RECORD,
	.operands = OPERANDS_PROGRAM,
	.purpose = "measure the regions that a program marks",
	.synopsis =
		"Usage: rawpmu record [OPTION]... -- PROGRAM [ARGUMENT]...\n"
		"Pin a program, and count events in the regions that it marks.\n",
	.epilogue =
		"rawpmu_region.h has the marks. With several CPUs, the program runs once on each.\n"
		"The exit status is the program's. With --json or --csv, its output goes to\n"
		"standard error.\n"
		"\n"
		"Example: keep every sample of each region\n"
		"  rawpmu record -e instructions,cycles -o loop.rawpmu -- ./loop\n",
	.run = record_main,
};
