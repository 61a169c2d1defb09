// SPDX-License-Identifier: MIT
#include "commands.h"

#include <getopt.h>
#include <stdlib.h>

#include "lib/error.h"
#include "options.h"
#include "output.h"
#include "progress.h"

static const char usage[] =
	"Usage: rawpmu run (--asm ASM | FILE.s | --code FILE.bin) [OPTION]...\n"
	"Run a snippet at ring 0 and count events for one copy of it.\n"
	"\n"
	"  --asm ASM          Intel syntax; ';' or a newline between instructions\n"
	"  --code FILE        bare machine code\n"
	"  --init ASM         runs before each sample, and is not counted\n"
	"  --unroll N         copies of the snippet (100)\n"
	"  --loop N           repeat the copies N times, counting in R15 (no loop)\n"
	"  -e, --events LIST  names, r01c2 or cpu/event=0xc2,umask=1/; may be repeated\n"
	"  --config FILE      more events, one a line\n"
	"  --event-dir DIR    another folder of event lists\n"
	"  -n, --samples N    (1000)\n"
	"  --warmup N         unrecorded samples to take first (10)\n"
	"  --cpu N            (the last CPU that this process may use)\n"
	"  --window KIND      gate, or rdpmc, the default under a hypervisor\n"
	"  --baseline KIND    double, or empty, the default for one copy and no loop\n"
	"  --timeout TIME     for one sample, from 10ms to 5s (1s)\n"
	"  --wait             queue for a busy PMU\n"
	"  --force            take over counters that another tool left running\n"
	"  --json, --csv      print that in place of the table\n"
	"\n"
	"R14, RDI, RSI, RBP and RSP each point to the middle of their own 1 MiB, and\n"
	"all other registers start at zero.\n"
	"\n"
	"Example: the latency of a load\n"
	"  rawpmu run --init 'mov [r14], r14' --asm 'mov r14, [r14]' -e cycles\n";

enum {
	OPT_ASM = 256,
	OPT_BASELINE,
	OPT_CODE,
	OPT_CONFIG,
	OPT_CPU,
	OPT_EVENT_DIR,
	OPT_FORCE,
	OPT_INIT,
	OPT_LOOP,
	OPT_RING,
	OPT_TIMEOUT,
	OPT_UNROLL,
	OPT_WAIT,
	OPT_WARMUP,
	OPT_WINDOW,
};

static const struct option long_options[] = {
	{ "asm", required_argument, NULL, OPT_ASM },
	{ "baseline", required_argument, NULL, OPT_BASELINE },
	{ "code", required_argument, NULL, OPT_CODE },
	{ "config", required_argument, NULL, OPT_CONFIG },
	{ "cpu", required_argument, NULL, OPT_CPU },
	{ "event-dir", required_argument, NULL, OPT_EVENT_DIR },
	{ "events", required_argument, NULL, 'e' },
	{ "force", no_argument, NULL, OPT_FORCE },
	{ "help", no_argument, NULL, 'h' },
	{ "init", required_argument, NULL, OPT_INIT },
	OUTPUT_LONG_OPTIONS,
	{ "loop", required_argument, NULL, OPT_LOOP },
	{ "ring", required_argument, NULL, OPT_RING },
	{ "samples", required_argument, NULL, 'n' },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "unroll", required_argument, NULL, OPT_UNROLL },
	{ "wait", no_argument, NULL, OPT_WAIT },
	{ "warmup", required_argument, NULL, OPT_WARMUP },
	{ "window", required_argument, NULL, OPT_WINDOW },
	{}
};

struct run_options {
	struct rawpmu_request request;
	struct output output;
	char *events;
	bool help;
};

/* A second value would silently drop the first. */
static enum rawpmu_status set_once(const char *name, const char **field,
				   const char *text, struct rawpmu_error *error)
{
	if (*field)
		return rawpmu_bad_input(error, "%s is given twice", name);
	*field = text;
	return RAWPMU_OK;
}

static enum rawpmu_status take_option(int option, char **argv,
				      struct run_options *options,
				      struct rawpmu_error *error)
{
	struct rawpmu_request *request = &options->request;
	enum rawpmu_status status;
	uint32_t number = 0;
	int second;

	switch (option) {
	case 1:
		return set_once("a file to measure",
				&request->body.assembly_file, optarg, error);
	case OPT_ASM:
		return set_once("--asm", &request->body.assembly, optarg,
				error);
	case OPT_CODE:
		return set_once("--code", &request->body.binary_file, optarg,
				error);
	case OPT_INIT:
		return set_once("--init", &request->init.assembly, optarg,
				error);
	case OPT_CONFIG:
		return set_once("--config", &request->event_file, optarg,
				error);
	case OPT_EVENT_DIR:
		return set_once("--event-dir", &request->event_dir, optarg,
				error);
	case 'e':
		return option_append(&options->events, optarg, error);
	case 'n':
		return option_number("-n", optarg, &request->samples, error);
	case OPT_UNROLL:
		return option_number("--unroll", optarg, &request->unroll,
				     error);
	case OPT_LOOP:
		return option_number("--loop", optarg, &request->loop, error);
	case OPT_WARMUP:
		return option_number("--warmup", optarg, &request->warmup,
				     error);
	case OPT_TIMEOUT:
		return option_milliseconds("--timeout", optarg,
					   &request->timeout_ms, error);
	case OPT_CPU:
		status = option_number("--cpu", optarg, &number, error);
		request->cpu = (int)number;
		return status;
	case OPT_RING:
		status = option_number("--ring", optarg, &number, error);
		if (!status && number)
			return rawpmu_bad_input(error,
						"code runs at --ring 0 only");
		return status;
	case OPT_WINDOW:
		status = option_either("--window", optarg, "gate", "rdpmc",
				       &second, error);
		request->window = second ? RAWPMU_WINDOW_RDPMC :
					   RAWPMU_WINDOW_GATE;
		return status;
	case OPT_BASELINE:
		status = option_either("--baseline", optarg, "double", "empty",
				       &second, error);
		request->baseline = second ? RAWPMU_BASELINE_EMPTY :
					     RAWPMU_BASELINE_DOUBLE;
		return status;
	case OPT_WAIT:
		request->wait = true;
		return RAWPMU_OK;
	case OPT_FORCE:
		request->force = true;
		return RAWPMU_OK;
	case 'h':
		options->help = true;
		return RAWPMU_OK;
	default:
		return output_take_option(&options->output, option, argv,
					  error);
	}
}

static enum rawpmu_status measure_and_print(struct run_options *options,
					    struct rawpmu_error *error)
{
	struct rawpmu_result *result;
	struct progress progress;
	enum rawpmu_status status;

	options->request.events = options->events;
	progress_begin(&progress, &options->request);
	status = rawpmu_measure(&options->request, &result, error);
	progress_end(&progress);
	if (status)
		return status;

	status = output_deliver(&options->output, result, error);
	rawpmu_result_free(result);
	return status;
}

enum rawpmu_status command_run(int argc, char **argv,
			       struct rawpmu_error *error)
{
	struct run_options options = { .request = RAWPMU_REQUEST_INIT };
	enum rawpmu_status status = RAWPMU_OK;
	int option;

	while (!status && (option = getopt_long(argc, argv, "-:e:n:o:h",
						long_options, NULL)) != -1)
		status = take_option(option, argv, &options, error);
	/* What follows "--" is a file, whatever it looks like. */
	while (!status && optind < argc)
		status = set_once("a file to measure",
				  &options.request.body.assembly_file,
				  argv[optind++], error);

	if (!status && options.help)
		fputs(usage, stdout);
	else if (!status)
		status = measure_and_print(&options, error);
	free(options.events);
	return status;
}
