/* SPDX-License-Identifier: MIT */
/* What the tests of the event layer share. */
#ifndef SELFTESTS_EVENT_SUPPORT_H
#define SELFTESTS_EVENT_SUPPORT_H

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "lib/events/place.h"
#include "lib/events/plan.h"
#include "lib/events/selection.h"

#define FIXTURES "selftests/unit/event_fixtures"

/* The folder that `make events` has filled, beside the tool. */
static inline const char *built_lists(void)
{
	const char *tool = getenv("RAWPMU") ?: "build/rawpmu";
	static char dir[PATH_MAX];

	snprintf(dir, sizeof(dir), "%.*sevents", (int)(basename(tool) - tool),
		 tool);
	return dir;
}

static inline void open_choice(struct rawpmu_target *target,
			       struct rawpmu_model_choice choice)
{
	struct rawpmu_error error;

	choice.dir = choice.dir ?: built_lists();
	if (rawpmu_target_open_model(target, &choice, &error))
		errx(1, "%s", error.message);
}

static inline void open_model(struct rawpmu_target *target, const char *name)
{
	open_choice(target, (struct rawpmu_model_choice){ .name = name });
}

/* Resolves and places a list. Returns "", or the error. */
static inline const char *plan_list(struct rawpmu_selection *selection,
				    const struct rawpmu_target *target,
				    const char *list)
{
	static struct rawpmu_error error;

	*selection = (struct rawpmu_selection){ .target = target };
	if (rawpmu_select_list(selection, list, &error) ||
	    rawpmu_selection_place(selection, &error))
		return error.message;
	return "";
}

static inline bool has_caveat(char *const *caveats, const char *words)
{
	for (; caveats && *caveats; caveats++)
		if (strstr(*caveats, words))
			return true;
	return false;
}

#define EXPECT_HAS(text, words)                               \
	do {                                                  \
		const char *seen = (text);                    \
		EXPECT_TRUE(strstr(seen, words))              \
		TH_LOG("'%s' is not in '%s'", (words), seen); \
	} while (0)

#endif
