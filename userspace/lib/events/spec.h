/* SPDX-License-Identifier: MIT */
/* The spellings of one event. Nothing here looks at a list. */
#ifndef RAWPMU_LIB_EVENTS_SPEC_H
#define RAWPMU_LIB_EVENTS_SPEC_H

#include "list.h"

#define RAWPMU_MAX_SPEC 255 /* bytes of one event, or of its label */
#define RAWPMU_ANY_COUNTER (-1)

struct rawpmu_spec {
	char name[RAWPMU_MAX_SPEC + 1]; /* lower case; "" for a raw event */
	char label[RAWPMU_MAX_SPEC + 1]; /* from perf's name= */
	uint64_t config;
	uint64_t given; /* the bits of config that the text has set or cleared */
	uint64_t rings; /* from :u and :k */
	uint64_t extra_value;
	unsigned int extra; /* the RAWPMU_EXTRA_* that the value may be for */
	enum rawpmu_unit unit;
	int counter;
	bool alone;
};

/* The message does not repeat the text. */
enum rawpmu_status rawpmu_spec_parse(struct rawpmu_spec *spec, const char *text,
				     uint32_t vendor,
				     struct rawpmu_error *error);

/* True of "r01c2", and not of "read", though that too parses as event 0xead. */
bool rawpmu_spec_is_plainly_raw(const char *text, uint32_t vendor);

/* The length up to the first of `stops` that is not between perf's slashes. */
size_t rawpmu_spec_length(const char *text, const char *stops);

#endif
