/* SPDX-License-Identifier: MIT */
/* The formats of a report, and the words that they share. */
#ifndef RAWPMU_LIB_REPORT_REPORT_H
#define RAWPMU_LIB_REPORT_REPORT_H

#include "lib/result.h"

struct rawpmu_counter_label {
	char text[16]; /* "fixed0", "pmc2" */
};

struct rawpmu_counter_label
rawpmu_report_counter(const struct rawpmu_counter *counter);
const char *rawpmu_report_window(const struct rawpmu_result *result);

void rawpmu_report_table(const struct rawpmu_result *result, FILE *out);
void rawpmu_report_csv(const struct rawpmu_result *result, FILE *out);
enum rawpmu_status rawpmu_report_json(const struct rawpmu_result *result,
				      FILE *out, struct rawpmu_error *error);

#endif
