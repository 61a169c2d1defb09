/* SPDX-License-Identifier: MIT */
/* How calls fail. */
#ifndef LIBRAWPMU_ERROR_H
#define LIBRAWPMU_ERROR_H

/* These are the tool's exit statuses too. */
enum rawpmu_status {
	RAWPMU_OK = 0,
	RAWPMU_FAILED = 1, /* the machine or the library could not do it */
	RAWPMU_BAD_INPUT = 2,
	RAWPMU_CODE_FAILED = 3, /* the code faulted or ran out of time */
	RAWPMU_WORSE = 4, /* a comparison found a rise above its limit */
};

struct rawpmu_error {
	enum rawpmu_status status;
	int command_status; /* of a measured command that failed too, or 0 */
	char message[1016]; /* the cause and the remedy; no final newline */
};

#endif
