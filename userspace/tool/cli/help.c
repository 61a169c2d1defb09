// SPDX-License-Identifier: MIT
#include "help.h"

#include <string.h>

#include "option_table.h"
#include "tool/wrap.h"

#define HELP_COLUMN 21
/* Programs that read the help find the end of an option by these spaces. */
#define MIN_GAP 2

static void print_option(const struct option_row *row, const char *help)
{
	const bool spaced = row->placeholder && !option_value_is_optional(row);
	char letter[8] = "", usage[80], lead[HELP_COLUMN + 1];

	if (row->letter)
		snprintf(letter, sizeof(letter), "-%c, ", row->letter);
	snprintf(usage, sizeof(usage), "  %s--%s%s%s", letter, row->name,
		 spaced ? " " : "", row->placeholder ?: "");
	if (strlen(usage) > HELP_COLUMN - MIN_GAP) {
		puts(usage);
		*usage = '\0';
	}
	snprintf(lead, sizeof(lead), "%-*.*s", HELP_COLUMN, HELP_COLUMN, usage);
	print_wrapped(lead, help);
}

void help_print(const struct command *command)
{
	printf("%s\n", command->synopsis);
	for (size_t i = 0; i < option_count; i++) {
		const struct option_use *use =
			option_use(&option_table[i], command);

		if (use)
			print_option(&option_table[i], use->help);
	}
	printf("\n%s", command->epilogue);
}
