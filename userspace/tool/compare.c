// SPDX-License-Identifier: MIT
#include "commands.h"

#include <stdlib.h>

#include "lib/base/error.h"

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

static enum rawpmu_status compare_main(struct arguments *args,
				       struct rawpmu_error *error)
{
	if (args->operand_count < 2)
		return rawpmu_bad_input(
			error,
			"compare takes two or more result files, as written by -o FILE");
	return compare(args->operands, args->operand_count, args->output.format,
		       error);
}

const struct command command_compare = {
	.name = "compare",
	.id = CMD_COMPARE,
	.operands = OPERANDS_ANYWHERE,
	.purpose = "tell real changes between results from noise",
	.synopsis =
		"Usage: rawpmu compare FILE FILE... [OPTION]...\n"
		"Compare results that were saved with -o. The first file is the baseline.\n",
	.epilogue =
		"Each event's median gets its change, a margin at 99% confidence, and a verdict:\n"
		"changed, noise, same, or unknown for a single sample. Warnings tell where\n"
		"machines or settings differ. It needs no module and no root.\n"
		"\n"
		"Example: does -O3 help?\n"
		"  rawpmu run sum.c --call sum --cflags -O2 -o o2.rawpmu\n"
		"  rawpmu run sum.c --call sum --cflags -O3 -o o3.rawpmu\n"
		"  rawpmu compare o2.rawpmu o3.rawpmu\n",
	.run = compare_main,
};
