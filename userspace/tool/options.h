/* SPDX-License-Identifier: MIT */
/* Option values and usage errors, alike for all commands. */
#ifndef RAWPMU_TOOL_OPTIONS_H
#define RAWPMU_TOOL_OPTIONS_H

#include <librawpmu.h>

/* For the ':' and '?' of getopt_long(), whose option string starts with ':'. */
enum rawpmu_status option_refuse(int option, char **argv,
				 struct rawpmu_error *error);

enum rawpmu_status option_number(const char *name, const char *text,
				 uint32_t *value, struct rawpmu_error *error);
enum rawpmu_status option_milliseconds(const char *name, const char *text,
				       uint32_t *value,
				       struct rawpmu_error *error);
/* Adds `text` to a comma-separated list on the heap. */
enum rawpmu_status option_append(char **list, const char *text,
				 struct rawpmu_error *error);

#endif
