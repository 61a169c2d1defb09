/* SPDX-License-Identifier: MIT */
/* What `run`, `stat` and `record` share: from the command line to the report. */
#ifndef RAWPMU_TOOL_MEASURING_H
#define RAWPMU_TOOL_MEASURING_H

#include <librawpmu.h>

enum option_type {
	OPTION_SWITCH, /* bool */
	OPTION_TEXT, /* const char * */
	OPTION_LIST, /* the same; a repeat adds to it */
	OPTION_NUMBER, /* uint32_t */
	OPTION_TIME, /* uint32_t, in ms */
	OPTION_CHOICE, /* an enum: 1 or 2, for the words of `value`, "one|two" */
};

/* An option that sets a field of the request. A table of them ends with zeros. */
struct request_option {
	const char *name;
	const char *value; /* what --help calls it */
	enum option_type type;
	unsigned int field; /* its offset */
	const char *help;
	char letter;
};

#define FIELD(name) .field = offsetof(struct rawpmu_request, name)

struct measuring {
	const char *synopsis; /* --help, before the options */
	const struct request_option *options; /* besides the common ones */
	const char *epilogue;
	bool takes_command; /* and not a file */
	bool regions;
};

enum rawpmu_status measuring_main(const struct measuring *measuring, int argc,
				  char **argv, struct rawpmu_error *error);

#endif
