// SPDX-License-Identifier: MIT
#include "report.h"

#include "lib/error.h"

struct rawpmu_counter_label
rawpmu_report_counter(const struct rawpmu_counter *counter)
{
	struct rawpmu_counter_label label;

	snprintf(label.text, sizeof(label.text), "%s%u",
		 counter->kind == RAWPMU_COUNTER_FIXED ? "fixed" : "pmc",
		 counter->index);
	return label;
}

const char *rawpmu_report_window(const struct rawpmu_result *result)
{
	return result->window == RAWPMU_WINDOW_GATE ? "gate" : "rdpmc";
}

enum rawpmu_status rawpmu_result_print(const struct rawpmu_result *result,
				       enum rawpmu_format format, FILE *out,
				       struct rawpmu_error *error)
{
	switch (format) {
	case RAWPMU_FORMAT_TABLE:
		rawpmu_report_table(result, out);
		break;
	case RAWPMU_FORMAT_CSV:
		rawpmu_report_csv(result, out);
		break;
	case RAWPMU_FORMAT_JSON:
		if (rawpmu_report_json(result, out, error))
			return error->status;
		break;
	default:
		return rawpmu_bad_input(error, "unknown format %d", format);
	}
	if (fflush(out) || ferror(out))
		return rawpmu_fail(error, "cannot write the report: %m");
	return RAWPMU_OK;
}
