/* SPDX-License-Identifier: MIT */
/* Prints the results of the doctor's checks. */
#ifndef RAWPMU_TOOL_DOCTOR_CHECKS_PRINT_H
#define RAWPMU_TOOL_DOCTOR_CHECKS_PRINT_H

#include "checks.h"

/* Prints the report as text or JSON. */
enum rawpmu_status doctor_print(const struct doctor_report *report, bool json,
				FILE *out, struct rawpmu_error *error);
/* Checks this machine, and prints the report as text. */
enum rawpmu_status doctor_check_and_print(int cpu, FILE *out,
					  struct rawpmu_error *error);

#endif
