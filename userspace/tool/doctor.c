// SPDX-License-Identifier: MIT
#include "commands.h"
#include "lib/base/error.h"
#include "tool/doctor/checks_print.h"

static enum rawpmu_status doctor_main(struct arguments *args,
				      struct rawpmu_error *error)
{
	const int cpu = args->cpu == RAWPMU_AUTO ? -1 : (int)args->cpu;
	const bool json = args->output.format == RAWPMU_FORMAT_JSON;
	struct doctor_report report;

	if (doctor_check_machine("", cpu, &report, error) ||
	    doctor_print(&report, json, stdout, error))
		return error->status;
	for (size_t i = 0; i < report.count; i++)
		if (report.checks[i].status == CHECK_STOP)
			return rawpmu_fail(
				error,
				"only --timer can measure until each check marked 'stop' is fixed");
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
	.epilogue = "The exit status is 1 if no events can be counted.\n"
		    "\n"
		    "Example:\n"
		    "  sudo rawpmu doctor --cpu 3\n",
	.run = doctor_main,
};
