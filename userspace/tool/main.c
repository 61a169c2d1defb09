// SPDX-License-Identifier: MIT
#include "commands.h"

#include <string.h>

#include "lib/base/error.h"

static const struct command {
	const char *name;
	command_fn *run;
	const char *purpose;
} commands[] = {
	{ "run", command_run,
	  "measure a snippet, a C function or a kernel probe" },
	{ "record", command_record,
	  "measure the regions that a program marks" },
	{ "stat", command_stat,
	  "count a whole command, user and kernel apart" },
	{ "report", command_report, "show or export a result file" },
	{ "compare", command_compare,
	  "tell real changes between results from noise" },
	{ "doctor", command_doctor,
	  "check this machine, and say how to mend it" },
	{ "events", command_events,
	  "find events; show their encodings and counters" },
	{ "decode", command_decode, "explain the value of a PMU register" },
	{ "selftest", command_selftest,
	  "check that the counters can be trusted" },
	{},
};

static void print_usage(FILE *out)
{
	fputs("Usage: rawpmu COMMAND [OPTION]...\n\n", out);
	for (const struct command *c = commands; c->name; c++)
		fprintf(out, "  %-10s%s\n", c->name, c->purpose);
	fputs("\n'rawpmu COMMAND --help' has the options and an example.\n",
	      out);
}

static enum rawpmu_status dispatch(int argc, char **argv,
				   struct rawpmu_error *error)
{
	const char *name = argv[0];

	if (!strcmp(name, "--help") || !strcmp(name, "-h") ||
	    !strcmp(name, "help")) {
		print_usage(stdout);
		return RAWPMU_OK;
	}
	if (!strcmp(name, "--version")) {
		puts("rawpmu " RAWPMU_VERSION);
		return RAWPMU_OK;
	}
	for (const struct command *c = commands; c->name; c++)
		if (!strcmp(name, c->name))
			return c->run(argc, argv, error);
	return rawpmu_bad_input(
		error, "unknown command '%s'; see 'rawpmu --help'", name);
}

int main(int argc, char **argv)
{
	struct rawpmu_error error = {};
	enum rawpmu_status status;

	if (argc < 2) {
		print_usage(stderr);
		return RAWPMU_BAD_INPUT;
	}
	status = dispatch(argc - 1, argv + 1, &error);
	if (!status && (fflush(stdout) || ferror(stdout)))
		status = rawpmu_fail(&error, "cannot write the output: %m");
	if (status)
		fprintf(stderr, "rawpmu: %s\n", error.message);
	return error.command_status ?: (int)status;
}
