/* SPDX-License-Identifier: MIT */
/* Parses a command's options and operands, as the option table describes them. */
#ifndef RAWPMU_TOOL_CLI_PARSE_H
#define RAWPMU_TOOL_CLI_PARSE_H

#include "command.h"

/*
 * `argv` is main()'s, so argv[1] is the command's name. Parsing stops at --help.
 * Call arguments_free() afterwards, even after a failure.
 */
enum rawpmu_status arguments_parse(struct arguments *args,
				   const struct command *command, int argc,
				   char **argv, struct rawpmu_error *error);
void arguments_free(struct arguments *args);

#endif
