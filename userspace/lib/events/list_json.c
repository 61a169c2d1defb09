// SPDX-License-Identifier: MIT
/* The one reader of vendors' lists, in Intel's layout and in Linux's. */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "list_entry.h"

struct reader {
	uint32_t vendor;
	/* These are memory streams, which grow and remember a failure. */
	FILE *events, *strings;
	struct rawpmu_error *error;
};

static uint32_t add_string(struct reader *reader, const char *text)
{
	long offset = ftell(reader->strings);

	if (!*text)
		return 0;
	fwrite(text, 1, strlen(text) + 1, reader->strings);
	return (uint32_t)offset;
}

/* jansson keeps no line numbers, so search for the name. 1 if not found. */
static size_t line_of_event(const char *path, const char *name)
{
	size_t size = 0, number = 0, found = 0;
	FILE *file = fopen(path, "re");
	char *line = NULL, quoted[256];

	snprintf(quoted, sizeof(quoted), "\"%s\"", name);
	while (file && !found && getline(&line, &size, file) >= 0) {
		number++;
		if (strstr(line, quoted))
			found = number;
	}
	free(line);
	if (file)
		fclose(file);
	return found ?: 1;
}

/* Returns RAWPMU_UNITS for an uncore unit. */
static enum rawpmu_unit unit_of(const json_t *entry)
{
	const char *name = rawpmu_entry_text(entry, "Unit");
	enum rawpmu_unit unit = RAWPMU_UNIT_ANY;

	while (*name && unit < RAWPMU_UNITS &&
	       strcmp(name, rawpmu_unit_names[unit]) != 0)
		unit++;
	return unit;
}

static enum rawpmu_status add_event(struct reader *reader, const char *path,
				    const json_t *entry)
{
	const char *summary = rawpmu_entry_text(entry, "BriefDescription");
	const char *details = rawpmu_entry_text(entry, "PublicDescription");
	const char *errata = rawpmu_entry_text(entry, "Errata");
	const char *name = rawpmu_entry_text(entry, "EventName");
	struct rawpmu_listed event;
	const char *bad_key = rawpmu_entry_read(entry, reader->vendor, &event);

	if (bad_key)
		return rawpmu_bad_input(
			reader->error,
			"%s:%zu: event \"%s\" has a bad %s, \"%s\"", path,
			line_of_event(path, name), name, bad_key,
			rawpmu_entry_text(entry, bad_key));

	event.unit = unit_of(entry);
	event.name = add_string(reader, name);
	event.summary = add_string(reader, *summary ? summary : details);
	if (*summary && strcmp(summary, details) != 0)
		event.details = add_string(reader, details);
	/* Intel has two ways to write "none". */
	if (strcmp(errata, "null") != 0 && strcmp(errata, "0") != 0)
		event.errata = add_string(reader, errata);
	fwrite(&event, sizeof(event), 1, reader->events);
	return RAWPMU_OK;
}

static enum rawpmu_status read_file(struct reader *reader, const char *path)
{
	enum rawpmu_status status = RAWPMU_OK;
	FILE *file = fopen(path, "re");
	json_t *root, *entries;
	json_error_t syntax;

	if (!file)
		return rawpmu_bad_input(reader->error, "cannot read %s: %m",
					path);
	root = json_loadf(file, 0, &syntax);
	fclose(file);
	if (!root)
		return rawpmu_bad_input(reader->error,
					"%s:%d: damaged JSON: %s", path,
					syntax.line, syntax.text);

	entries = json_object_get(root, "Events") ?: root;
	if (!json_is_array(entries))
		status = rawpmu_bad_input(reader->error,
					  "%s:1: not a list of events", path);
	for (size_t i = 0; !status && i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);

		/* Linux mixes in metrics and uncore events. */
		if (json_object_get(entry, "EventName") &&
		    unit_of(entry) != RAWPMU_UNITS)
			status = add_event(reader, path, entry);
	}
	json_decref(root);
	return status;
}

static int may_hold_core_events(const struct dirent *file)
{
	return !fnmatch("*.json", file->d_name, FNM_PERIOD) &&
	       !strstr(file->d_name, "uncore") &&
	       !strstr(file->d_name, "metric");
}

static enum rawpmu_status read_path(struct reader *reader, const char *path)
{
	enum rawpmu_status status = RAWPMU_OK;
	struct dirent **files;
	int count = scandir(path, &files, may_hold_core_events, alphasort);

	if (count < 0)
		return read_file(reader, path);
	for (int i = 0; i < count; i++) {
		char file[PATH_MAX + NAME_MAX + 1];

		snprintf(file, sizeof(file), "%s/%s", path, files[i]->d_name);
		status = status ?: read_file(reader, file);
		free(files[i]);
	}
	free(files);
	return status;
}

/*
 * The lists of Nehalem, Westmere and Bonnell give fixed events no codes, and
 * number the fixed counters from 1.
 */
static void code_fixed_events(struct rawpmu_listed *events, size_t count)
{
	int first = 1;

	for (size_t i = 0; i < count; i++)
		if (events[i].fixed == 0)
			first = 0;
	for (struct rawpmu_listed *event = events; count--; event++) {
		if (event->fixed == RAWPMU_NOT_FIXED ||
		    (event->config & RAWPMU_SELECT_UMASK))
			continue;
		event->fixed = (int16_t)(event->fixed - first);
		event->config |= rawpmu_fixed_code(event->fixed);
	}
}

static int compare_events(const void *left, const void *right, void *strings)
{
	const struct rawpmu_listed *a = left, *b = right;

	if (a->unit != b->unit)
		return a->unit - b->unit;
	return strcmp((char *)strings + a->name, (char *)strings + b->name);
}

static void finish_list(struct rawpmu_list *list, size_t events_size)
{
	struct rawpmu_listed *events = list->heap[0];
	char *strings = list->heap[1];

	list->events = events;
	list->count = events_size / sizeof(*events);
	list->strings = strings;
	for (size_t i = 0; i < list->count; i++)
		rawpmu_text_lower(strings + events[i].name);
	code_fixed_events(events, list->count);
	qsort_r(events, list->count, sizeof(*events), compare_events, strings);
}

static bool close_stream(FILE *stream)
{
	bool failed = !stream || ferror(stream);

	return !(stream && fclose(stream)) && !failed;
}

enum rawpmu_status rawpmu_list_read_json(struct rawpmu_list *list,
					 const char *path, uint32_t vendor,
					 struct rawpmu_error *error)
{
	struct reader reader = { .vendor = vendor, .error = error };
	char *events = NULL, *strings = NULL;
	enum rawpmu_status status = RAWPMU_OK;
	size_t events_size = 0;
	bool complete;

	*list = (struct rawpmu_list){};
	reader.events = open_memstream(&events, &events_size);
	reader.strings = open_memstream(&strings, &list->strings_size);
	if (reader.events && reader.strings) {
		fputc(0, reader.strings); /* offset 0 is the empty string */
		status = read_path(&reader, path);
	}
	complete = close_stream(reader.events);
	complete &= close_stream(reader.strings);
	list->heap[0] = events;
	list->heap[1] = strings;

	if (!status && !complete)
		status = rawpmu_no_memory(error);
	if (!status && !events_size)
		status = rawpmu_bad_input(error, "%s has no core events", path);
	if (status)
		rawpmu_list_free(list);
	else
		finish_list(list, events_size);
	return status;
}
