/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_BASE_JSON_TEXT_H
#define RAWPMU_LIB_BASE_JSON_TEXT_H

#include <jansson.h>

/* Returns a JSON string without any invalid UTF-8, or JSON null for NULL. */
json_t *rawpmu_json_text(const char *bytes);

#endif
