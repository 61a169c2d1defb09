// SPDX-License-Identifier: MIT
#include "output.h"

#include <string.h>

#include "lib/error.h"
#include "options.h"

static enum rawpmu_status set_format(struct output *output,
				     enum rawpmu_format format,
				     struct rawpmu_error *error)
{
	if (output->format && output->format != format)
		return rawpmu_bad_input(error,
					"give --json or --csv, not both");
	output->format = format;
	return RAWPMU_OK;
}

enum rawpmu_status output_take_option(struct output *output, int option,
				      char **argv, struct rawpmu_error *error)
{
	switch (option) {
	case OPT_JSON:
		return set_format(output, RAWPMU_FORMAT_JSON, error);
	case OPT_CSV:
		return set_format(output, RAWPMU_FORMAT_CSV, error);
	default:
		return option_refuse(option, argv, error);
	}
}

enum rawpmu_status output_check(const struct output *output,
				const char *const *inputs, size_t input_count,
				struct rawpmu_error *error)
{
	for (size_t i = 0; output->file && i < input_count; i++)
		if (inputs[i] && !strcmp(inputs[i], output->file))
			return rawpmu_bad_input(
				error, "%s is an input of this command",
				inputs[i]);
	return RAWPMU_OK;
}

enum rawpmu_status output_deliver(const struct output *output,
				  const struct rawpmu_result *result,
				  struct rawpmu_error *error)
{
	enum rawpmu_status status =
		rawpmu_result_print(result, output->format, stdout, error);
	const char *warning;

	for (size_t i = 0; (warning = rawpmu_result_warning(result, i)); i++)
		fprintf(stderr, "rawpmu: warning: %s\n", warning);
	return status;
}
