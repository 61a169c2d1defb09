/* SPDX-License-Identifier: MIT */
/*
 * Building JSON. Each function gives NULL if memory ran out or it was given
 * NULL, as json_pack() does, so one check at the end covers them all.
 */
#ifndef RAWPMU_LIB_BASE_JSON_VALUE_H
#define RAWPMU_LIB_BASE_JSON_VALUE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "json_text.h"

/* Returns JSON null for NaN. */
json_t *rawpmu_json_real(double value);
json_t *rawpmu_json_count(bool known, uint64_t value);
/* Returns a new reference, or JSON null for NULL. */
json_t *rawpmu_json_share(json_t *value);

/* These take over both references, and return the container. */
json_t *rawpmu_json_append(json_t *array, json_t *item);
json_t *rawpmu_json_set(json_t *object, const char *key, json_t *value);

/* Prints an indented document and drops its reference. False for NULL. */
bool rawpmu_json_print(json_t *document, FILE *out);

#endif
