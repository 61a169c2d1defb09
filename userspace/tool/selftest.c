// SPDX-License-Identifier: MIT
#include "commands.h"

#include <getopt.h>

#include "lib/base/error.h"
#include "options.h"
#include "tool/selftest/selftest.h"

static const char usage[] =
	"Usage: rawpmu selftest [OPTION]...\n"
	"Put questions with known answers to every counter, in both rings.\n"
	"\n"
	"  --cpu LIST         such as 3 or 1,4-7 (all that may be used)\n"
	"  --wait             queue for a busy PMU\n"
	"  --force            take over counters that another tool left running\n"
	"\n"
	"It also measures the overhead and jitter of each window, and works under Secure\n"
	"Boot. The exit status is 1 if a counter is wrong.\n"
	"\n"
	"Example: all that a bug report needs\n"
	"  rawpmu selftest > report.txt 2>&1\n";

enum rawpmu_status command_selftest(int argc, char **argv,
				    struct rawpmu_error *error)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'c' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ "wait", no_argument, NULL, 'w' },
		{}
	};
	struct rawpmu_request request = RAWPMU_REQUEST_INIT;
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return RAWPMU_OK;
		}
		if (option == ':' || option == '?')
			return option_refuse(option, argv, error);
		request.cpus = option == 'c' ? optarg : request.cpus;
		request.force |= option == 'f';
		request.wait |= option == 'w';
	}
	if (optind < argc)
		return rawpmu_bad_input(
			error,
			"selftest takes no '%s'; see 'rawpmu selftest --help'",
			argv[optind]);
	/* So that an error follows the lines that led to it. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	return rawpmu_selftest(&request, stdout, error);
}
