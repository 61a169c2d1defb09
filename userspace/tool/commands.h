/* SPDX-License-Identifier: MIT */
#ifndef RAWPMU_TOOL_COMMANDS_H
#define RAWPMU_TOOL_COMMANDS_H

#include <librawpmu.h>

/* argv[0] is the command's name. main() prints the error of a failure. */
typedef enum rawpmu_status command_fn(int argc, char **argv,
				      struct rawpmu_error *error);

command_fn command_compare;
command_fn command_decode;
command_fn command_doctor;
command_fn command_events;
command_fn command_record;
command_fn command_report;
command_fn command_run;
command_fn command_selftest;
command_fn command_stat;

#endif
