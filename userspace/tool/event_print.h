/* SPDX-License-Identifier: MIT */
/* Prints events as text, within 80 columns, or as JSON. */
#ifndef RAWPMU_TOOL_EVENT_PRINT_H
#define RAWPMU_TOOL_EVENT_PRINT_H

#include "lib/events/selection.h"

/* "pmc0-3, pmc6, fixed1", or "none". */
const char *counters_text(uint64_t counters, char *text, size_t size);

void event_print_caveats(const struct rawpmu_event *event);
void events_print(const struct rawpmu_selection *selection);
void events_print_passes(const struct rawpmu_selection *selection);
enum rawpmu_status events_print_json(const struct rawpmu_selection *selection,
				     struct rawpmu_error *error);

#endif
