// SPDX-License-Identifier: MIT
/*
 * Finds the listed events that are closest to an encoding. An event on the
 * wrong counter miscounts silently, so an unlisted encoding gets the
 * constraints of its closest match.
 */
#include "event.h"

#include <string.h>

/* Most events that Intel restricts can use the first four counters. */
#define FIRST_FOUR 0xfU

static uint64_t allowed_counters(const struct rawpmu_target *target,
				 const struct rawpmu_listed *listed)
{
	const struct rawpmu_info *cpu = &target->cpu;

	if (listed && listed->fixed != RAWPMU_NOT_FIXED)
		return RAWPMU_FIXED_COUNTER(listed->fixed);
	/*
	 * Where SMT halves the counters, more than four means that it is off.
	 */
	if (listed && listed->counters)
		return cpu->general_mask & ~FIRST_FOUR ?
			       listed->counters_without_smt :
			       listed->counters;
	return cpu->vendor == RAWPMU_VENDOR_AMD ? RAWPMU_GENERAL_COUNTERS :
						  FIRST_FOUR;
}

static bool has_word(const char *words, const char *word, size_t length)
{
	while (*words) {
		size_t other = strcspn(words, ", ");

		if (other == length && !memcmp(words, word, length))
			return true;
		words += other + strspn(words + other, ", ");
	}
	return false;
}

static void add_errata(struct rawpmu_event *event, const char *errata)
{
	while (*errata) {
		size_t length = strcspn(errata, ", ");
		size_t used = strlen(event->errata);

		if (length && !has_word(event->errata, errata, length))
			snprintf(event->errata + used,
				 sizeof(event->errata) - used, "%s%.*s",
				 used ? ", " : "", (int)length, errata);
		errata += length + strspn(errata + length, ", ");
	}
}

void rawpmu_event_adopt(struct rawpmu_event *event,
			const struct rawpmu_target *target,
			const struct rawpmu_listed *listed)
{
	event->listed = listed;
	event->match = RAWPMU_MATCH_EQUAL;
	event->summary = rawpmu_list_text(&target->list, listed->summary);
	event->flags = listed->flags;
	event->need.counters = allowed_counters(target, listed);
	event->need.extra = listed->extra;
	add_errata(event, rawpmu_list_text(&target->list, listed->errata));
}

/* An offcore event has a code for each register, and either names it. */
static uint64_t nearer_config(const struct rawpmu_listed *listed,
			      uint64_t config)
{
	const uint64_t source = RAWPMU_SELECT_EVENT | RAWPMU_SELECT_UMASKS;

	if (listed->second_config &&
	    !((listed->second_config ^ config) & source))
		return listed->second_config;
	return listed->config;
}

static enum rawpmu_match match_of(const struct rawpmu_listed *listed,
				  const struct rawpmu_need *need,
				  uint64_t code_mask)
{
	uint64_t difference =
		(nearer_config(listed, need->config) ^ need->config) &
		~RAWPMU_SELECT_CONTROLS;

	if (difference & code_mask)
		return RAWPMU_MATCH_NONE;
	if (difference & RAWPMU_SELECT_UMASKS)
		return listed->fixed == RAWPMU_NOT_FIXED ? RAWPMU_MATCH_CODE :
							   RAWPMU_MATCH_NONE;
	if (listed->extra_value != need->extra_value)
		return RAWPMU_MATCH_UMASK;
	return difference ? RAWPMU_MATCH_SOURCE : RAWPMU_MATCH_EQUAL;
}

/* Returns what both allow, or `first` if they have nothing in common. */
static uint64_t narrow(uint64_t first, uint64_t second)
{
	return first & second ?: first;
}

static void merge(struct rawpmu_event *event,
		  const struct rawpmu_target *target,
		  const struct rawpmu_listed *listed)
{
	uint64_t counters = allowed_counters(target, listed);
	struct rawpmu_need *need = &event->need;

	/* These are aliases, so any counter that one of them allows will do. */
	if (event->match == RAWPMU_MATCH_EQUAL) {
		need->counters |= counters;
		need->extra |= listed->extra;
	} else {
		need->counters = narrow(need->counters, counters);
		need->extra = narrow(need->extra, listed->extra);
	}
	event->flags = (event->flags & listed->flags) |
		       ((event->flags | listed->flags) & RAWPMU_LISTED_ALONE);
}

void rawpmu_event_adopt_matches(struct rawpmu_event *event,
				const struct rawpmu_target *target)
{
	uint64_t code_mask = rawpmu_event_code_mask(target->cpu.vendor);
	struct rawpmu_need *need = &event->need;

	need->counters = allowed_counters(target, NULL);
	for (const struct rawpmu_listed *listed = target->list.events;
	     listed != rawpmu_list_end(&target->list); listed++) {
		enum rawpmu_match match = match_of(listed, need, code_mask);

		if (match == RAWPMU_MATCH_NONE || match < event->match)
			continue;
		if (match > event->match) {
			*event->errata = 0;
			rawpmu_event_adopt(event, target, listed);
			event->match = match;
		} else {
			merge(event, target, listed);
			add_errata(event, rawpmu_list_text(&target->list,
							   listed->errata));
		}
	}
	if (event->match != RAWPMU_MATCH_EQUAL)
		event->summary = "";
	/* Another umask is another event, with registers of its own. */
	if (event->match == RAWPMU_MATCH_CODE) {
		event->flags = 0;
		need->extra = 0;
	}
}
