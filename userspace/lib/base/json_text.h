/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_LIB_BASE_JSON_TEXT_H
#define RAWPMU_LIB_BASE_JSON_TEXT_H

#include <jansson.h>

/* A JSON string of users' bytes, less any that are not UTF-8; null for NULL. */
json_t *rawpmu_json_text(const char *bytes);

#endif
