/* SPDX-License-Identifier: MIT */
/* The events that the user asked for, in order. */
#ifndef RAWPMU_LIB_EVENTS_SELECTION_H
#define RAWPMU_LIB_EVENTS_SELECTION_H

#include "event.h"

#define RAWPMU_MAX_EVENTS 4096
#define RAWPMU_MAX_EVENT_FILE (1 << 20) /* bytes */

/* Counters to avoid: Skylake's "Performance Monitoring Impact of TSX Memory Ordering". */
#define RAWPMU_TSX_COUNTER 3

static inline uint64_t rawpmu_last_resort(const struct rawpmu_info *cpu)
{
	return cpu->cpu_flags & RAWPMU_CPU_TSX_FORCE_ABORT ?
		       1U << RAWPMU_TSX_COUNTER :
		       0;
}

/* Start from zeros and a target. */
struct rawpmu_selection {
	const struct rawpmu_target *target;
	bool keep_refused; /* of a wildcard's matches; else they are left out */
	bool skip_absent; /* what only another core type has goes in `absent` */
	char **absent; /* ends with NULL; NULL until the first */
	size_t absent_count;
	uint64_t reserved; /* counters that only events with no other may have */
	struct rawpmu_event *events;
	size_t count, capacity;
	struct rawpmu_pass *passes; /* once placed */
	size_t pass_count;
};

/* One event or wildcard. `label` may be NULL. */
enum rawpmu_status rawpmu_select(struct rawpmu_selection *selection,
				 const char *text, const char *label,
				 struct rawpmu_error *error);
/* Comma-separated. */
enum rawpmu_status rawpmu_select_list(struct rawpmu_selection *selection,
				      const char *list,
				      struct rawpmu_error *error);
/* Adds it even if it is refused. */
enum rawpmu_status rawpmu_select_listed(struct rawpmu_selection *selection,
					const struct rawpmu_listed *listed,
					struct rawpmu_error *error);
enum rawpmu_status rawpmu_select_file(struct rawpmu_selection *selection,
				      const char *path,
				      struct rawpmu_error *error);
/* The same for a file that is open; `path` is for messages. */
enum rawpmu_status rawpmu_select_stream(struct rawpmu_selection *selection,
					FILE *file, const char *path,
					struct rawpmu_error *error);

/* Gives each event that is not refused its position. */
enum rawpmu_status rawpmu_selection_place(struct rawpmu_selection *selection,
					  struct rawpmu_error *error);
/*
 * The same with no common events, for commands: the first pass gets all that fits, in
 * the order asked for. With `split`, an event's rings get a counter each.
 */
enum rawpmu_status
rawpmu_selection_first_fit(struct rawpmu_selection *selection, bool split,
			   struct rawpmu_error *error);
/* Once placed. */
enum rawpmu_status
rawpmu_selection_warn_of_tsx(struct rawpmu_selection *selection,
			     struct rawpmu_error *error);
void rawpmu_selection_free(struct rawpmu_selection *selection);

static inline const struct rawpmu_counter *
rawpmu_selection_counter(const struct rawpmu_selection *selection,
			 const struct rawpmu_event *event)
{
	return &selection->passes[event->position.pass]
			.set.counters[event->position.slot];
}

/* Puts "PREFIX: " before the message, and returns the status. */
enum rawpmu_status rawpmu_error_prefix(struct rawpmu_error *error,
				       const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
