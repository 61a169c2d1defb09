/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_FAULT_H
#define RAWPMU_LIB_FAULT_H

#include <librawpmu.h>

/* One line for a SAMPLE call that ended in a fault or a time-out. */
enum rawpmu_status rawpmu_explain_fault(const struct rawpmu_sampling *sampling,
					struct rawpmu_error *error);

#endif
