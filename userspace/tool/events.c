// SPDX-License-Identifier: MIT
#include "commands.h"

#include <string.h>

#include "event_print.h"
#include "lib/base/error.h"
#include "model_options.h"

static const char usage[] =
	"Usage: rawpmu events [OPTION]... [EVENT | WORD]...\n"
	"Show each event's encoding, counters and caveats, and the passes that they take.\n"
	"\n"
	"EVENT is anything that 'rawpmu run -e' takes. Any other word is searched for in\n"
	"names and descriptions. With neither, all events are shown.\n"
	"\n" MODEL_OPTIONS_HELP
	"  --no-smt           as with SMT switched off in the firmware\n"
	"  --search           search for each word, even if it is an event's name\n"
	"  --config FILE      more events, one a line\n"
	"  --json             print that in place of the text\n"
	"\n"
	"Example: why these stall events take two passes\n"
	"  rawpmu events --model ivybridge 'cycle_activity.*_pending'\n";

enum {
	OPT_CONFIG = OPT_AFTER_MODEL,
	OPT_JSON,
	OPT_NO_SMT,
	OPT_SEARCH,
};

static const struct option long_options[] = {
	{ "config", required_argument, NULL, OPT_CONFIG },
	{ "e-core", no_argument, NULL, OPT_E_CORE },
	{ "event-dir", required_argument, NULL, OPT_EVENT_DIR },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "model", required_argument, NULL, OPT_MODEL },
	{ "no-smt", no_argument, NULL, OPT_NO_SMT },
	{ "search", no_argument, NULL, OPT_SEARCH },
	{},
};

struct events_options {
	struct rawpmu_model_choice model;
	const char *config;
	char **words; /* ends with NULL */
	bool json, search, help;
	bool browsing; /* some events were found, and not asked for by name */
};

static bool mentions(const struct rawpmu_list *list,
		     const struct rawpmu_listed *event, const char *word)
{
	return strcasestr(rawpmu_list_text(list, event->name), word) ||
	       strcasestr(rawpmu_list_text(list, event->summary), word) ||
	       strcasestr(rawpmu_list_text(list, event->details), word);
}

static bool is_selected(const struct rawpmu_selection *selection, size_t count,
			const struct rawpmu_listed *event)
{
	for (size_t i = 0; i < count; i++)
		if (selection->events[i].listed == event)
			return true;
	return false;
}

/* RAWPMU_OK with *found false if nothing mentions the word. */
static enum rawpmu_status search(struct rawpmu_selection *selection,
				 const char *word, bool *found,
				 struct rawpmu_error *error)
{
	const struct rawpmu_list *list = &selection->target->list;
	size_t before = selection->count;

	*found = false;
	for (const struct rawpmu_listed *event = list->events;
	     event != rawpmu_list_end(list); event++) {
		if (!mentions(list, event, word))
			continue;
		*found = true;
		if (!is_selected(selection, before, event) &&
		    rawpmu_select_listed(selection, event, error))
			return error->status;
	}
	return RAWPMU_OK;
}

/* A word, and not a list, a wildcard, a raw event or a known name. */
static bool is_search_word(const struct rawpmu_target *target, const char *word)
{
	struct rawpmu_error ignored;
	struct rawpmu_spec spec;

	return !strpbrk(word, ",:/*?[") &&
	       !rawpmu_spec_parse(&spec, word, target->cpu.vendor, &ignored) &&
	       !rawpmu_spec_is_plainly_raw(word, target->cpu.vendor) &&
	       !rawpmu_generic_find(spec.name) &&
	       !rawpmu_list_find(&target->list, spec.name);
}

static enum rawpmu_status select_word(struct rawpmu_selection *selection,
				      struct events_options *options,
				      const char *word,
				      struct rawpmu_error *error)
{
	const struct rawpmu_target *target = selection->target;
	bool found = false;

	if ((options->search || is_search_word(target, word)) &&
	    search(selection, word, &found, error))
		return error->status;
	options->browsing |= found;
	if (found)
		return RAWPMU_OK;
	if (options->search && !target->list.count)
		return rawpmu_fail(error, "%s", target->no_list.message);
	if (options->search)
		return rawpmu_bad_input(error, "no event of %s mentions '%s'",
					target->model, word);
	return rawpmu_select_list(selection, word, error);
}

static enum rawpmu_status select_all(struct rawpmu_selection *selection,
				     struct rawpmu_error *error)
{
	if (selection->target->list.count)
		return rawpmu_select(selection, "*", NULL, error);

	fprintf(stderr, "rawpmu: warning: %s\n",
		selection->target->no_list.message);
	for (const struct rawpmu_generic *g = rawpmu_generics; g->name; g++)
		if (rawpmu_select(selection, g->name, NULL, error) ==
		    RAWPMU_FAILED)
			return RAWPMU_FAILED;
	return RAWPMU_OK;
}

static enum rawpmu_status show(struct rawpmu_selection *selection,
			       struct events_options *options,
			       struct rawpmu_error *error)
{
	size_t refused = 0;

	if (!*options->words && !options->config) {
		options->browsing = true;
		if (select_all(selection, error))
			return error->status;
	}
	for (char **word = options->words; *word; word++)
		if (select_word(selection, options, *word, error))
			return error->status;
	if ((options->config &&
	     rawpmu_select_file(selection, options->config, error)) ||
	    rawpmu_selection_place(selection, error))
		return error->status;
	if (options->json)
		return events_print_json(selection, error);

	events_print(selection);
	for (size_t i = 0; i < selection->count; i++)
		refused += !!selection->events[i].refusal;
	printf("\n%s: %zu event%s", selection->target->model, selection->count,
	       selection->count == 1 ? "" : "s");
	if (refused)
		printf(", %zu refused", refused);
	if (refused < selection->count)
		printf(", %zu pass%s", selection->pass_count,
		       selection->pass_count == 1 ? "" : "es");
	putchar('\n');
	if (!options->browsing && refused < selection->count)
		events_print_passes(selection);
	return RAWPMU_OK;
}

static enum rawpmu_status take_option(int option, char **argv,
				      struct events_options *options,
				      struct rawpmu_error *error)
{
	if (option == OPT_CONFIG && options->config)
		return rawpmu_bad_input(error, "--config is given twice");
	if (option == OPT_CONFIG)
		options->config = optarg;
	else if (option == OPT_JSON)
		options->json = true;
	else if (option == OPT_NO_SMT)
		options->model.no_smt = true;
	else if (option == OPT_SEARCH)
		options->search = true;
	else if (option == 'h')
		options->help = true;
	else
		return model_option_take(option, argv, &options->model, error);
	return RAWPMU_OK;
}

enum rawpmu_status command_events(int argc, char **argv,
				  struct rawpmu_error *error)
{
	struct rawpmu_target target;
	struct rawpmu_selection selection = { .target = &target,
					      .keep_refused = true };
	struct events_options options = {};
	enum rawpmu_status status;
	int option;

	while ((option = getopt_long(argc, argv, ":h", long_options, NULL)) !=
	       -1)
		if (take_option(option, argv, &options, error))
			return error->status;
	if (options.help) {
		fputs(usage, stdout);
		return RAWPMU_OK;
	}
	options.words = argv + optind;

	if (rawpmu_target_open_model(&target, &options.model, error))
		return error->status;
	status = show(&selection, &options, error);
	rawpmu_selection_free(&selection);
	rawpmu_target_close(&target);
	return status;
}
