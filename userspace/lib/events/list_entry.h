/* SPDX-License-Identifier: MIT */
/* What the fields of one event in a vendor's JSON mean. */
#ifndef RAWPMU_LIB_EVENTS_LIST_ENTRY_H
#define RAWPMU_LIB_EVENTS_LIST_ENTRY_H

#include <jansson.h>

#include "list.h"

/* "" if the field is absent or is no string. */
const char *rawpmu_entry_text(const json_t *entry, const char *key);

/*
 * Fills in everything but the strings and the unit. Returns NULL, or the key of
 * an invalid field. If the list gives a fixed counter's number but not its
 * code, `fixed` is that number as written and `config` lacks the code.
 */
const char *rawpmu_entry_read(const json_t *entry, uint32_t vendor,
			      struct rawpmu_listed *event);

#endif
