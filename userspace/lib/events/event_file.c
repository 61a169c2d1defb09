// SPDX-License-Identifier: MIT
/*
 * Reads --config FILE: one event per line, with optional label and # comment.
 */
#include "selection.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Tabs, and the no-break spaces of text from a web page, become spaces. */
static void plain_spaces(char *text)
{
	const char *from = text;

	for (; *from; text++, from++) {
		bool no_break = !strncmp(from, NO_BREAK_SPACE, 2);

		from += no_break;
		*text = (char)(no_break || *from == '\t' ? ' ' : *from);
	}
	*text = 0;
}

/*
 * A line such as "cycles branches" or "r01c2 :k" is a mistake, and not an event
 * with a label. Accepting it would put a wrong name on a count.
 */
static bool may_be_label(const char *event, const char *label, uint32_t vendor)
{
	struct rawpmu_error ignored;
	struct rawpmu_spec spec;

	if (rawpmu_spec_parse(&spec, event, vendor, &ignored) ||
	    !strcasecmp(event, label))
		return true;
	if (*spec.name || strchr(".:", *label))
		return false;
	return !rawpmu_spec_is_plainly_raw(label, vendor);
}

static enum rawpmu_status select_line(struct rawpmu_selection *selection,
				      char *line, struct rawpmu_error *error)
{
	char *label;

	/* Not only on the first line: files get joined with cat. */
	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	*strchrnul(line, '#') = 0;
	plain_spaces(line);
	line = rawpmu_text_trim(line);
	if (!*line)
		return RAWPMU_OK;

	label = line + rawpmu_spec_length(line, ", ");
	if (*label == ',')
		return rawpmu_bad_input(
			error, "write one event per line, with no comma");
	if (!*label)
		return rawpmu_select(selection, line, NULL, error);
	*label = 0;
	label = rawpmu_text_trim(label + 1);
	if (strlen(label) > RAWPMU_MAX_SPEC)
		return rawpmu_bad_input(error, "a label has at most %d bytes",
					RAWPMU_MAX_SPEC);
	if (!may_be_label(line, label, selection->target->cpu.vendor))
		return rawpmu_bad_input(
			error,
			"'%s' cannot be a label of '%s'; write one event per line, with no spaces in it, and a comment after '#'",
			label, line);
	return rawpmu_select(selection, line, label, error);
}

static enum rawpmu_status select_lines(struct rawpmu_selection *selection,
				       char *text, const char *path,
				       struct rawpmu_error *error)
{
	size_t before = selection->count + selection->absent_count;

	for (size_t number = 1; *text; number++) {
		char *line = text, *end = text + strcspn(text, "\r\n");

		text = end + (strncmp(end, "\r\n", 2) ? !!*end : 2);
		*end = 0;
		if (select_line(selection, line, error))
			return rawpmu_error_prefix(error, "%s:%zu", path,
						   number);
	}
	if (selection->count + selection->absent_count == before)
		return rawpmu_bad_input(error, "%s has no events", path);
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_select_stream(struct rawpmu_selection *selection,
					FILE *file, const char *path,
					struct rawpmu_error *error)
{
	char *text = malloc(RAWPMU_MAX_EVENT_FILE + 1);
	enum rawpmu_status status;
	size_t size;

	if (!text)
		return rawpmu_no_memory(error);
	size = fread(text, 1, RAWPMU_MAX_EVENT_FILE + 1, file);
	if (ferror(file)) {
		status = rawpmu_bad_input(error, "cannot read %s: %m", path);
	} else if (size > RAWPMU_MAX_EVENT_FILE) {
		status = rawpmu_bad_input(error, "%s is larger than %d MiB",
					  path, RAWPMU_MAX_EVENT_FILE >> 20);
	} else if (memchr(text, 0, size)) {
		status = rawpmu_bad_input(
			error, "%s is UTF-16 or binary; save it as UTF-8",
			path);
	} else {
		text[size] = 0;
		status = select_lines(selection, text, path, error);
	}
	free(text);
	return status;
}

enum rawpmu_status rawpmu_select_file(struct rawpmu_selection *selection,
				      const char *path,
				      struct rawpmu_error *error)
{
	FILE *file = fopen(path, "re");
	enum rawpmu_status status;

	if (!file)
		return rawpmu_bad_input(error, "cannot read %s: %m", path);
	status = rawpmu_select_stream(selection, file, path, error);
	fclose(file);
	return status;
}
