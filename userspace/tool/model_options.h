/* SPDX-License-Identifier: MIT */
/* The options that choose a CPU model, for commands that need no module. */
#ifndef RAWPMU_TOOL_MODEL_OPTIONS_H
#define RAWPMU_TOOL_MODEL_OPTIONS_H

#include <getopt.h>

#include "lib/events/target.h"

enum {
	OPT_MODEL = 256,
	OPT_E_CORE,
	OPT_EVENT_DIR,
	OPT_AFTER_MODEL, /* the first that a command may use */
};

#define MODEL_OPTIONS_HELP                                                            \
	"  --model NAME       another CPU than this one: haswell, tigerlake...\n"     \
	"  --e-core           the E-cores of a hybrid CPU, in place of its P-cores\n" \
	"  --event-dir DIR    Linux's pmu-events/arch/x86, or an intel/perfmon checkout\n"

/* Refuses any other option. */
enum rawpmu_status model_option_take(int option, char **argv,
				     struct rawpmu_model_choice *choice,
				     struct rawpmu_error *error);

#endif
