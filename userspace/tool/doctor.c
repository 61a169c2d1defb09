// SPDX-License-Identifier: MIT
#include "commands.h"
#include "lib/base/error.h"
#include "tool/doctor/checks_print.h"

static enum rawpmu_status doctor_main(struct arguments *args,
				      struct rawpmu_error *error)
{
	const int cpu = args->cpu == RAWPMU_AUTO ? -1 : (int)args->cpu;
	const bool json = args->output.format == RAWPMU_FORMAT_JSON;
	struct rawpmu_checkup checkup;

	if (rawpmu_doctor_examine("", cpu, &checkup, error) ||
	    rawpmu_checkup_print(&checkup, json, stdout, error))
		return error->status;
	for (size_t i = 0; i < checkup.count; i++)
		if (checkup.checks[i].health == RAWPMU_HEALTH_STOP)
			return rawpmu_fail(
				error,
				"nothing can be measured until each 'stop' is mended");
	return RAWPMU_OK;
}

const struct command command_doctor = {
	.name = "doctor",
	.id = CMD_DOCTOR,
	.operands = OPERANDS_NONE,
	.purpose = "check this machine, and say what to fix",
	.synopsis =
		"Usage: rawpmu doctor [OPTION]...\n"
		"Find what stops a measurement or adds noise to it, and say how to fix it.\n"
		"It changes nothing, and works without the module.\n",
	.epilogue = "The exit status is 1 if nothing can be measured.\n"
		    "\n"
		    "Example:\n"
		    "  sudo rawpmu doctor --cpu 3\n",
	.run = doctor_main,
};
