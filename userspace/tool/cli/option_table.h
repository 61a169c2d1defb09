/* SPDX-License-Identifier: MIT */
/*
 * Every option of every command. The parser and --help read this table, and
 * shell completion and the man pages read --help.
 */
#ifndef RAWPMU_TOOL_CLI_OPTION_TABLE_H
#define RAWPMU_TOOL_CLI_OPTION_TABLE_H

#include "command.h"
#include "option_types.h"

#define MAX_OPTION_USES 4

/* Some commands that take an option, and what their help says of it. */
struct option_use {
	unsigned int commands; /* enum command_id bits */
	const char *help;
	bool last_wins; /* allows a repeat, even if the type does not */
};

struct option_row {
	const char *name;
	char letter; /* 0 if it has none */
	/* The value's name: "N", "[=N]" if it is optional, or NULL for no value. */
	const char *placeholder;
	const struct option_type *type;
	size_t offset; /* in struct arguments */
	struct option_use uses[MAX_OPTION_USES];
};

/* In the order of the help. */
extern const struct option_row option_table[];
extern const size_t option_count;

/* Returns NULL if the command does not take the option. */
const struct option_use *option_use(const struct option_row *row,
				    const struct command *command);
bool option_value_is_optional(const struct option_row *row);

#endif
