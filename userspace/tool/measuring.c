// SPDX-License-Identifier: MIT
#include "measuring.h"

#include <getopt.h>
#include <stdlib.h>

#include "lib/base/error.h"
#include "options.h"
#include "output.h"
#include "progress.h"

#define MAX_OPTIONS 64
#define FIRST_OPTION 256
#define HELP_COLUMN 21
/* What getopt_long() returns for a word that is no option. */
#define OPERAND 1

/* clang-format off */
static const struct request_option common_options[] = {
	{ "events", "LIST", OPTION_LIST, FIELD(events),
	  "names, r01c2 or cpu/event=0xc2,umask=1/; may be repeated", 'e' },
	{ "config", "FILE", OPTION_TEXT, FIELD(event_file), "more events, one a line" },
	{ "event-dir", "DIR", OPTION_TEXT, FIELD(event_dir), "another folder of event lists" },
	{ "cpu", "LIST", OPTION_TEXT, FIELD(cpus), "such as 3 or 1,4-7 (the last P-core that may be used)" },
	{ "no-store-bypass", NULL, OPTION_SWITCH, FIELD(no_store_bypass), "turn speculative store bypass off" },
	{ "no-prefetch", NULL, OPTION_SWITCH, FIELD(no_prefetch), "turn the hardware prefetchers off" },
	{ "no-aslr", NULL, OPTION_SWITCH, FIELD(no_aslr), "turn address randomisation off, at ring 3" },
	{ "wait", NULL, OPTION_SWITCH, FIELD(wait), "queue for a busy PMU" },
	{ "force", NULL, OPTION_SWITCH, FIELD(force), "take over counters that another tool left running" },
	{}
};
/* clang-format on */

struct parser {
	const struct request_option *options[MAX_OPTIONS];
	size_t count;
	struct rawpmu_request request;
	struct output output;
	char *list;
	bool help;
};

static void print_help(const struct measuring *measuring,
		       const struct parser *parser)
{
	printf("%s\n", measuring->synopsis);
	for (size_t i = 0; i < parser->count; i++) {
		const struct request_option *option = parser->options[i];
		int width = option->letter ? printf("  -%c, ", option->letter) :
					     printf("  ");

		width += printf("--%s%s%s", option->name,
				option->value ? " " : "", option->value ?: "");
		if (width > HELP_COLUMN - 2)
			printf("\n%*s%s\n", HELP_COLUMN, "", option->help);
		else
			printf("%*s%s\n", HELP_COLUMN - width, "",
			       option->help);
	}
	printf(OUTPUT_USAGE "\n%s", measuring->epilogue);
}

static enum rawpmu_status take_choice(const char *name, const char *words,
				      uint32_t *field,
				      struct rawpmu_error *error)
{
	const char *second = strchr(words, '|') + 1;
	int length = (int)(second - 1 - words);

	if (!strcasecmp(optarg, second))
		*field = 2;
	else if (!strncasecmp(optarg, words, length) && !optarg[length])
		*field = 1;
	else
		return rawpmu_bad_input(error, "%s takes %.*s or %s, not '%s'",
					name, length, words, second, optarg);
	return RAWPMU_OK;
}

static enum rawpmu_status take_option(struct parser *parser, size_t index,
				      struct rawpmu_error *error)
{
	const struct request_option *option = parser->options[index];
	void *field = (char *)&parser->request + option->field;
	char name[32];

	if (option->letter)
		snprintf(name, sizeof(name), "-%c", option->letter);
	else
		snprintf(name, sizeof(name), "--%s", option->name);
	/* A second text would silently drop the first. */
	if (option->type == OPTION_TEXT && *(const char **)field)
		return rawpmu_bad_input(error, "%s is given twice", name);
	switch (option->type) {
	case OPTION_SWITCH:
		*(bool *)field = true;
		break;
	case OPTION_TEXT:
		*(const char **)field = optarg;
		break;
	case OPTION_LIST:
		if (option_append(&parser->list, optarg, error))
			return error->status;
		*(const char **)field = parser->list;
		break;
	case OPTION_NUMBER:
		return option_number(name, optarg, field, error);
	case OPTION_TIME:
		if (option_milliseconds(name, optarg, field, error))
			return error->status;
		return *(uint32_t *)field ?
			       RAWPMU_OK :
			       rawpmu_bad_input(error, "%s %s is too short",
						name, optarg);
	case OPTION_CHOICE:
		return take_choice(name, option->value, field, error);
	}
	return RAWPMU_OK;
}

static enum rawpmu_status take_file(struct parser *parser, const char *path,
				    struct rawpmu_error *error)
{
	if (parser->request.file)
		return rawpmu_bad_input(
			error,
			"a file to measure is given twice: '%s' and '%s'",
			parser->request.file, path);
	parser->request.file = path;
	return RAWPMU_OK;
}

static enum rawpmu_status take_word(struct parser *parser, int option,
				    char **argv, struct rawpmu_error *error)
{
	for (size_t i = 0; i < parser->count; i++)
		if (option ==
		    (parser->options[i]->letter ?: FIRST_OPTION + (int)i))
			return take_option(parser, i, error);
	if (option == OPERAND)
		return take_file(parser, optarg, error);
	parser->help |= option == 'h';
	return option == 'h' ?
		       RAWPMU_OK :
		       output_take_option(&parser->output, option, argv, error);
}

static enum rawpmu_status parse(const struct measuring *measuring,
				struct parser *parser, int argc, char **argv,
				struct rawpmu_error *error)
{
	struct option long_options[MAX_OPTIONS] = { { "help", no_argument, NULL,
						      'h' },
						    OUTPUT_LONG_OPTIONS };
	const struct request_option *tables[] = { measuring->options,
						  common_options };
	/* A command's own options begin with its name. */
	const char *letters = measuring->takes_command ? "+:e:n:o:h" :
							 "-:e:n:o:h";
	struct option *next = long_options;
	int option;

	while (next->name)
		next++;
	for (int i = 0; i < 2; i++) {
		for (const struct request_option *row = tables[i]; row->name;
		     row++) {
			*next++ = (struct option){
				row->name,
				row->value ? required_argument : no_argument,
				NULL,
				row->letter ?: FIRST_OPTION + (int)parser->count
			};
			parser->options[parser->count++] = row;
		}
	}
	while ((option = getopt_long(argc, argv, letters, long_options,
				     NULL)) != -1)
		if (take_word(parser, option, argv, error))
			return error->status;
	if (measuring->takes_command)
		parser->request.command = argv + optind;
	/* What follows "--" is a file, whatever it looks like. */
	while (!measuring->takes_command && optind < argc)
		if (take_file(parser, argv[optind++], error))
			return error->status;
	return RAWPMU_OK;
}

static enum rawpmu_status measure_and_deliver(struct rawpmu_request *request,
					      const struct output *output,
					      struct rawpmu_error *error)
{
	const char *const inputs[] = { request->file, request->binary_file,
				       request->event_file,
				       request->command ? *request->command :
							  NULL };
	struct rawpmu_result *result;
	struct progress progress;
	enum rawpmu_status status;

	if (output_check(output, inputs, sizeof(inputs) / sizeof(*inputs),
			 error))
		return error->status;
	request->keep_code = output->file || output->html_file;
	request->output_to_stderr = output->format != RAWPMU_FORMAT_TABLE;
	request->interval_log = request->output_to_stderr ? stderr : stdout;
	progress_begin(&progress, request);
	status = rawpmu_measure(request, &result, error);
	progress_end(&progress);
	if (status)
		return status;

	if (request->interval_ms)
		fputc('\n', request->interval_log);
	status = output_deliver(output, result, error);
	error->command_status = rawpmu_result_exit_status(result);
	rawpmu_result_free(result);
	return status;
}

enum rawpmu_status measuring_main(const struct measuring *measuring, int argc,
				  char **argv, struct rawpmu_error *error)
{
	struct parser parser = { .request = RAWPMU_REQUEST_INIT };
	enum rawpmu_status status =
		parse(measuring, &parser, argc, argv, error);

	parser.request.regions = measuring->regions;
	parser.request.command_line =
		argv - 1; /* main()'s, with the tool's name */
	if (!status && parser.help)
		print_help(measuring, &parser);
	else if (!status)
		status = measure_and_deliver(&parser.request, &parser.output,
					     error);
	free(parser.list);
	return status;
}
