// SPDX-License-Identifier: MIT
#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/error.h"

enum rawpmu_status option_refuse(int option, char **argv,
				 struct rawpmu_error *error)
{
	const char *word = argv[optind - 1];
	const char letter[] = { '-', (char)optopt, 0 };

	if (option == ':')
		return rawpmu_bad_input(error, "%s needs a value", word);
	/* Within a cluster such as -xy, optind has not moved on yet. */
	if (optopt > 0 && optopt < 128 && strncmp(word, "--", 2) != 0)
		word = letter;
	return rawpmu_bad_input(error,
				"unknown option '%s'; see 'rawpmu %s --help'",
				word, argv[0]);
}

enum rawpmu_status option_number(const char *name, const char *text,
				 uint32_t *value, struct rawpmu_error *error)
{
	/* A leading zero does not mean octal. */
	int base = strncasecmp(text, "0x", 2) ? 10 : 16;
	char *end;
	unsigned long long number = strtoull(text, &end, base);

	if (!isdigit((unsigned char)*text) || *end)
		return rawpmu_bad_input(
			error, "%s takes a whole number, not '%s'", name, text);
	if (number > INT32_MAX)
		return rawpmu_bad_input(error, "%s %s is too large", name,
					text);
	*value = (uint32_t)number;
	return RAWPMU_OK;
}

enum rawpmu_status option_milliseconds(const char *name, const char *text,
				       uint32_t *value,
				       struct rawpmu_error *error)
{
	char *unit;
	double time = strtod(text, &unit);

	unit += strspn(unit, " ");
	if (unit == text || !(time >= 0) ||
	    (strcmp(unit, "s") != 0 && strcmp(unit, "ms") != 0))
		return rawpmu_bad_input(
			error,
			"%s takes a time with its unit, such as 2s or 50ms, not '%s'",
			name, text);
	if (*unit == 's')
		time *= 1000;
	if (time > INT32_MAX)
		return rawpmu_bad_input(error, "%s %s is too large", name,
					text);
	*value = (uint32_t)lround(time);
	return RAWPMU_OK;
}

enum rawpmu_status option_append(char **list, const char *text,
				 struct rawpmu_error *error)
{
	char *longer;

	if (asprintf(&longer, "%s%s%s", *list ?: "", *list ? "," : "", text) <
	    0)
		return rawpmu_no_memory(error);
	free(*list);
	*list = longer;
	return RAWPMU_OK;
}
