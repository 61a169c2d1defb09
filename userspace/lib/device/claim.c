// SPDX-License-Identifier: MIT
#include "claim.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "device.h"
#include "lib/base/error.h"
#include "lib/base/sysfile.h"

#define NMI_WATCHDOG "/proc/sys/kernel/nmi_watchdog"
#define RDPMC_ACCESS(pmu) "/sys/bus/event_source/devices/" pmu "/rdpmc"
#define RDPMC_FOR_ALL "2"
#define RETRY_MS 50
/* How long another rawpmu may hold the lock before it claims the PMU. */
#define HANDOVER_RETRIES 60

static enum rawpmu_status pause_to_retry(const struct rawpmu_request *request,
					 struct rawpmu_error *error)
{
	if (request->progress && !request->progress(request->context, 0, 0))
		return rawpmu_fail(error,
				   "interrupted while waiting for the PMU");
	poll(NULL, 0, RETRY_MS);
	return RAWPMU_OK;
}

/*
 * The lock outlasts the claim until the restorer is done. Otherwise the next
 * owner could get in while the watchdog is paused, and keep it from restarting.
 */
static enum rawpmu_status take_lock(int lock,
				    const struct rawpmu_request *request,
				    struct rawpmu_error *error)
{
	for (int retries = 0; flock(lock, LOCK_EX | LOCK_NB); retries++) {
		struct rawpmu_head owned = { .reason = RAWPMU_REASON_OWNED };
		char owner[16] = "0";

		if (errno != EWOULDBLOCK)
			return rawpmu_fail(error,
					   "cannot lock " RAWPMU_DEVICE ": %m");
		rawpmu_sysfile_read(RAWPMU_SYSFS "owner_pid", owner,
				    sizeof(owner));
		owned.detail = strtoul(owner, NULL, 10);
		if (!request->wait && owned.detail)
			return rawpmu_explain_refusal(&owned, error);
		if (!request->wait && retries == HANDOVER_RETRIES)
			return rawpmu_fail(
				error,
				"the PMU is busy: another rawpmu is first in line; pass --wait to queue");
		if (pause_to_retry(request, error))
			return error->status;
	}
	return RAWPMU_OK;
}

static bool watchdog_is_on(void)
{
	char value[8];

	return rawpmu_sysfile_read(NMI_WATCHDOG, value, sizeof(value)) &&
	       strcmp(value, "0") != 0;
}

static enum rawpmu_status claim_device(struct rawpmu_ownership *ownership,
				       const struct rawpmu_request *request,
				       struct rawpmu_error *error)
{
	struct rawpmu_claim claim = {
		.head.size = sizeof(claim),
		.head.flags = request->force ? RAWPMU_CLAIM_FORCE : 0,
	};
	bool paused = false;

	while (rawpmu_device_call(ownership->device, RAWPMU_IOC_CLAIM,
				  &claim.head, error)) {
		if (claim.head.reason == RAWPMU_REASON_PERF_BUSY && !paused &&
		    watchdog_is_on()) {
			paused = rawpmu_restorer_change(&ownership->restorer,
							NMI_WATCHDOG, "0");
			if (!paused)
				return rawpmu_fail(
					error,
					"cannot pause the NMI watchdog (%m); run 'sysctl kernel.nmi_watchdog=0'");
		} else if (!request->wait ||
			   (claim.head.reason != RAWPMU_REASON_PERF_BUSY &&
			    claim.head.reason != RAWPMU_REASON_OWNED) ||
			   pause_to_retry(request, error)) {
			return error->status;
		}
	}
	ownership->state = claim.state;
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_claim(struct rawpmu_ownership *ownership,
				const struct rawpmu_request *request,
				struct rawpmu_error *error)
{
	*ownership = (struct rawpmu_ownership){ .device = -1 };
	if (rawpmu_device_open(&ownership->restorer.lock, error))
		return error->status;
	if (take_lock(ownership->restorer.lock, request, error) ||
	    rawpmu_device_open(&ownership->device, error) ||
	    claim_device(ownership, request, error)) {
		rawpmu_release(ownership);
		return error->status;
	}
	return RAWPMU_OK;
}

enum rawpmu_status rawpmu_allow_rdpmc(struct rawpmu_ownership *ownership,
				      struct rawpmu_error *error)
{
	/* A hybrid CPU's two PMUs share the one setting. */
	const char *path = access(RDPMC_ACCESS("cpu_core"), F_OK) ?
				   RDPMC_ACCESS("cpu") :
				   RDPMC_ACCESS("cpu_core");

	if (!rawpmu_restorer_change(&ownership->restorer, path, RDPMC_FOR_ALL))
		return rawpmu_fail(
			error,
			"cannot allow RDPMC at ring 3 through %s: %m; that needs root, and the kernel's own PMU driver",
			path);
	return RAWPMU_OK;
}

bool rawpmu_release(struct rawpmu_ownership *ownership)
{
	bool restored;

	if (ownership->device >= 0)
		close(ownership->device);
	restored = rawpmu_restorer_finish(&ownership->restorer);
	close(ownership->restorer.lock);
	return restored;
}
