// SPDX-License-Identifier: MIT
/* Suggestions for a name that is not known. */
#include "event.h"

#include <stdlib.h>
#include <string.h>

#define SUGGESTIONS 3

struct suggestion {
	const char *name;
	size_t distance;
};

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/*
 * Returns the Levenshtein distance. `typed` has at most RAWPMU_MAX_SPEC bytes.
 */
static size_t edit_distance(const char *typed, const char *name)
{
	size_t row[RAWPMU_MAX_SPEC + 1],
		length = strnlen(typed, RAWPMU_MAX_SPEC);

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *name; name++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replace = diagonal + (typed[i - 1] != *name);

			diagonal = row[i];
			row[i] = least(replace, least(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

static void consider(struct suggestion *best, const char *typed,
		     const char *name)
{
	const struct suggestion *worst = &best[SUGGESTIONS - 1];
	size_t gap = labs((long)strlen(name) - (long)strlen(typed));
	struct suggestion next = { name, 0 };

	/* If the user typed only part of a name, the rest costs little. */
	if (strstr(name, typed))
		next.distance = 1 + gap / 16;
	else if (!worst->name || gap < worst->distance)
		next.distance = edit_distance(typed, name);
	else
		return;
	for (int i = 0; i < SUGGESTIONS; i++) {
		struct suggestion other = best[i];

		if (other.name && other.distance <= next.distance)
			continue;
		best[i] = next;
		next = other;
		if (!next.name)
			break;
	}
}

void rawpmu_nearest_names(const struct rawpmu_list *list, const char *name,
			  char *text, size_t size)
{
	struct suggestion best[SUGGESTIONS] = {};

	for (const struct rawpmu_generic *g = rawpmu_generics; g->name; g++)
		if (!g->refusal)
			consider(best, name, g->name);
	for (const struct rawpmu_listed *event = list->events;
	     event != rawpmu_list_end(list); event++)
		consider(best, name, rawpmu_list_text(list, event->name));

	*text = 0;
	for (int i = 0; i < SUGGESTIONS && best[i].name; i++) {
		size_t used = strlen(text);

		snprintf(text + used, size - used, "%s%s", i ? ", " : "",
			 best[i].name);
	}
}
