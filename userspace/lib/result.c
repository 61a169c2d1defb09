// SPDX-License-Identifier: MIT
#include "result.h"

#include <stdarg.h>
#include <stdlib.h>

#include "error.h"

const struct rawpmu_summary *
rawpmu_result_event(const struct rawpmu_result *result, size_t index)
{
	return index < result->plan.event_count ? &result->summaries[index] :
						  NULL;
}

const char *rawpmu_result_warning(const struct rawpmu_result *result,
				  size_t index)
{
	return index < result->warning_count ? result->warnings[index] : NULL;
}

enum rawpmu_status rawpmu_result_warn(struct rawpmu_result *result,
				      struct rawpmu_error *error,
				      const char *format, ...)
{
	char **warnings = reallocarray(
		result->warnings, result->warning_count + 1, sizeof(*warnings));
	va_list args;
	int length;

	if (!warnings)
		return rawpmu_no_memory(error);
	result->warnings = warnings;
	va_start(args, format);
	length = vasprintf(&warnings[result->warning_count], format, args);
	va_end(args);
	if (length < 0)
		return rawpmu_no_memory(error);
	result->warning_count++;
	return RAWPMU_OK;
}

void rawpmu_result_free(struct rawpmu_result *result)
{
	if (!result)
		return;
	for (size_t i = 0; result->passes && i < result->plan.pass_count; i++)
		for (int role = 0; role < RAWPMU_ROLES; role++)
			free(result->passes[i].series[role].samples);
	for (size_t i = 0; i < result->warning_count; i++)
		free(result->warnings[i]);
	free(result->warnings);
	free(result->summaries);
	free(result->passes);
	rawpmu_plan_free(&result->plan);
	free(result);
}
