/* SPDX-License-Identifier: MIT */
/* A command's --help. Shell completion and the man pages depend on its layout. */
#ifndef RAWPMU_TOOL_CLI_HELP_H
#define RAWPMU_TOOL_CLI_HELP_H

#include "command.h"

void help_print(const struct command *command);

#endif
