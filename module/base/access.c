// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks the caller's rights. Each call is checked, because lockdown can be
 * raised and a descriptor passed on at any time. CAP_SYS_RAWIO is checked at
 * open as well.
 */
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/security.h>

#include "access.h"
#include "refusal.h"

int rawpmu_may_count(struct rawpmu_head *head)
{
	/*
	 * Counts reveal what the kernel does, which only lockdown's
	 * confidentiality mode forbids.
	 */
	if (security_locked_down(LOCKDOWN_PERF))
		return rawpmu_refuse(head, RAWPMU_REASON_LOCKDOWN, 0);
	return 0;
}

/* Uploaded code is as powerful as an unsigned module, so the same rules apply. */
int rawpmu_may_run_code(struct rawpmu_head *head)
{
	if (!capable(CAP_SYS_RAWIO))
		return rawpmu_refuse(head, RAWPMU_REASON_CAPABILITY,
				     CAP_SYS_RAWIO);
	if (!capable(CAP_SYS_MODULE))
		return rawpmu_refuse(head, RAWPMU_REASON_CAPABILITY,
				     CAP_SYS_MODULE);
	if (security_locked_down(LOCKDOWN_MODULE_SIGNATURE))
		return rawpmu_refuse(head, RAWPMU_REASON_LOCKDOWN, 0);
	if (is_module_sig_enforced())
		return rawpmu_refuse(head, RAWPMU_REASON_SIGNATURES, 0);
	return 0;
}
