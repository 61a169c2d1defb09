/* SPDX-License-Identifier: MIT */
/*
 * librawpmu: measure code through /dev/rawpmu.
 *
 *	struct rawpmu_request request = RAWPMU_REQUEST_INIT;
 *	struct rawpmu_result *result;
 *	struct rawpmu_error error;
 *
 *	request.assembly = "add rax, rbx";
 *	if (rawpmu_measure(&request, &result, &error))
 *		errx(error.status, "%s", error.message);
 *	rawpmu_result_print(result, RAWPMU_FORMAT_TABLE, stdout, &error);
 *	rawpmu_result_free(result);
 *
 * A function that takes an error returns RAWPMU_OK, or else the status that it
 * has stored there beside a message.
 */
#ifndef LIBRAWPMU_H
#define LIBRAWPMU_H

#include <librawpmu/request.h>
#include <librawpmu/result.h>

#endif
