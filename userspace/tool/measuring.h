/* SPDX-License-Identifier: MIT */
/* What `run`, `stat` and `record` share: from the request to the report. */
#ifndef RAWPMU_TOOL_MEASURING_H
#define RAWPMU_TOOL_MEASURING_H

#include "output.h"

enum rawpmu_status measure_and_deliver(struct rawpmu_request *request,
				       const struct output *output,
				       struct rawpmu_error *error);

#endif
