// SPDX-License-Identifier: MIT
#include "commands.h"

#include <getopt.h>

#include "lib/base/error.h"
#include "output.h"

static const char usage[] =
	"Usage: rawpmu report FILE [OPTION]...\n"
	"Show a result that was kept with -o. It needs no module and no root.\n"
	"\n" OUTPUT_USAGE "\n"
	"Example: a page with the distribution and the samples over time\n"
	"  rawpmu run --asm 'imul rax, rax' -o imul.rawpmu\n"
	"  rawpmu report imul.rawpmu --html imul.html\n";

static const struct option long_options[] = { { "help", no_argument, NULL,
						'h' },
					      OUTPUT_LONG_OPTIONS,
					      {} };

enum rawpmu_status command_report(int argc, char **argv,
				  struct rawpmu_error *error)
{
	struct output output = {};
	struct rawpmu_result *result;
	enum rawpmu_status status;
	const char *file;
	int option;

	while ((option = getopt_long(argc, argv, ":o:h", long_options, NULL)) !=
	       -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return RAWPMU_OK;
		}
		if (output_take_option(&output, option, argv, error))
			return error->status;
	}
	if (argc - optind != 1)
		return rawpmu_bad_input(
			error, "report takes one result file%s",
			optind < argc ? "; 'rawpmu compare' takes several" :
					", as written by -o FILE");
	file = argv[optind];
	if (output_check(&output, &file, 1, error) ||
	    rawpmu_result_load(file, &result, error))
		return error->status;
	status = output_deliver(&output, result, error);
	rawpmu_result_free(result);
	return status;
}
