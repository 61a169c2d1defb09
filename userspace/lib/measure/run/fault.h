/* SPDX-License-Identifier: MIT */
/* One line for code that faulted or ran out of time, in either ring. */
#ifndef RAWPMU_LIB_MEASURE_RUN_FAULT_H
#define RAWPMU_LIB_MEASURE_RUN_FAULT_H

#include <librawpmu.h>

struct rawpmu_accident {
	struct rawpmu_fault fault; /* an area that does not exist is 0 */
	uint32_t timeout_ms; /* 0 for a fault */
	bool at_ring_3;
	size_t image_size; /* of linked code at fault.code */
	char function[96]; /* "name+0x1f", or "" */
};

enum rawpmu_status
rawpmu_explain_accident(const struct rawpmu_accident *accident,
			struct rawpmu_error *error);

#endif
