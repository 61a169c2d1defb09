// SPDX-License-Identifier: MIT
#include "commands.h"

#include <getopt.h>
#include <stdlib.h>

#include "lib/base/error.h"
#include "output.h"

static const char usage[] =
	"Usage: rawpmu compare FILE FILE... [--json | --csv]\n"
	"Set results that were kept with -o against the first of them.\n"
	"\n"
	"Each event's median gets its change, a margin at 99% confidence, and a verdict:\n"
	"changed, noise, same, or unknown for a single sample. Warnings tell where\n"
	"machines or settings differ. It needs no module and no root.\n"
	"\n"
	"Example: does -O3 help?\n"
	"  rawpmu run sum.c --call sum --cflags -O2 -o o2.rawpmu\n"
	"  rawpmu run sum.c --call sum --cflags -O3 -o o3.rawpmu\n"
	"  rawpmu compare o2.rawpmu o3.rawpmu\n";

static const struct option long_options[] = {
	{ "csv", no_argument, NULL, OPT_CSV },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, OPT_JSON },
	{}
};

static enum rawpmu_status compare(char **files, size_t count,
				  enum rawpmu_format format,
				  struct rawpmu_error *error)
{
	struct rawpmu_named_result *results = calloc(count, sizeof(*results));
	enum rawpmu_status status = RAWPMU_OK;

	if (!results)
		return rawpmu_no_memory(error);
	for (size_t i = 0; i < count && !status; i++) {
		struct rawpmu_result *result;

		status = rawpmu_result_load(files[i], &result, error);
		results[i] = (struct rawpmu_named_result){ files[i], result };
	}
	if (!status)
		status = rawpmu_compare_print(results, count, format, stdout,
					      stderr, error);
	for (size_t i = 0; i < count; i++)
		rawpmu_result_free((struct rawpmu_result *)results[i].result);
	free(results);
	return status;
}

enum rawpmu_status command_compare(int argc, char **argv,
				   struct rawpmu_error *error)
{
	struct output output = {};
	int option;

	while ((option = getopt_long(argc, argv, ":h", long_options, NULL)) !=
	       -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return RAWPMU_OK;
		}
		if (output_take_option(&output, option, argv, error))
			return error->status;
	}
	if (argc - optind < 2)
		return rawpmu_bad_input(
			error,
			"compare takes two or more result files, as written by -o FILE");
	return compare(argv + optind, argc - optind, output.format, error);
}
