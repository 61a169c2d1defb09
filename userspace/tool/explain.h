/* SPDX-License-Identifier: MIT */
/* The value of a PMU register, in words. */
#ifndef RAWPMU_TOOL_EXPLAIN_H
#define RAWPMU_TOOL_EXPLAIN_H

#include "lib/events/target.h"

typedef void explain_fn(const struct rawpmu_target *target, uint64_t value);

explain_fn explain_selector;
explain_fn explain_fixed_control;
explain_fn explain_global_control;
explain_fn explain_global_status;
explain_fn explain_data_source;

/* One line of an explanation. */
void explain_line(const char *topic, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void explain_reserved(uint64_t bits);

#endif
