/* SPDX-License-Identifier: MIT */
/* Prints the results of the doctor's checks. */
#ifndef RAWPMU_TOOL_DOCTOR_CHECKS_PRINT_H
#define RAWPMU_TOOL_DOCTOR_CHECKS_PRINT_H

#include "checks.h"

/* As text or JSON. */
enum rawpmu_status rawpmu_checkup_print(const struct rawpmu_checkup *checkup,
					bool json, FILE *out,
					struct rawpmu_error *error);
/* Both steps, as text. */
enum rawpmu_status rawpmu_doctor_print(int cpu, FILE *out,
				       struct rawpmu_error *error);

#endif
