// SPDX-License-Identifier: MIT
#include "commands.h"

#include <getopt.h>

#include "lib/base/error.h"
#include "options.h"
#include "tool/doctor/doctor.h"

static const char usage[] =
	"Usage: rawpmu doctor [--cpu N] [--json]\n"
	"Find what stops a measurement or adds noise to it, and say how to mend each.\n"
	"It changes nothing, and works without the module.\n"
	"\n"
	"  --cpu N  the CPU that is to be measured (the one that a run would take)\n"
	"  --json   print that in place of the list\n"
	"\n"
	"The exit status is 1 if nothing can be measured.\n"
	"\n"
	"Example:\n"
	"  sudo rawpmu doctor --cpu 3\n";

enum {
	OPT_CPU = 256,
	OPT_JSON,
};

static const struct option long_options[] = {
	{ "cpu", required_argument, NULL, OPT_CPU },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, OPT_JSON },
	{}
};

static enum rawpmu_status examine(int cpu, bool json,
				  struct rawpmu_error *error)
{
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

enum rawpmu_status command_doctor(int argc, char **argv,
				  struct rawpmu_error *error)
{
	int cpu = -1, option;
	bool json = false;
	uint32_t number;

	while ((option = getopt_long(argc, argv, ":h", long_options, NULL)) !=
	       -1) {
		switch (option) {
		case OPT_CPU:
			if (option_number("--cpu", optarg, &number, error))
				return error->status;
			cpu = (int)number;
			break;
		case OPT_JSON:
			json = true;
			break;
		case 'h':
			fputs(usage, stdout);
			return RAWPMU_OK;
		default:
			return option_refuse(option, argv, error);
		}
	}
	if (optind < argc)
		return rawpmu_bad_input(
			error,
			"doctor takes no '%s'; see 'rawpmu doctor --help'",
			argv[optind]);
	return examine(cpu, json, error);
}
