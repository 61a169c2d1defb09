// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ownership of the PMU. While a file has the claim, perf is locked out through
 * its own reservation bitmaps, CPUs stay online, and the machine does not
 * suspend.
 */
#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/suspend.h>
#include <asm/nmi.h>

#include "../base/refusal.h"
#include "../base/stats.h"
#include "claim.h"
#include "placeholder.h"
#include "pmu.h"
#include "write_watch.h"

static bool hold;
module_param(hold, bool, 0444);
MODULE_PARM_DESC(hold, "Keep perf off the PMU from load to unload");

static DEFINE_MUTEX(claim_lock);
static enum rawpmu_state state;
static struct file *owner; /* written under cpus_read_lock() too */
static struct pid *owner_pid;
static bool suspending;
static int hotplug_state;

static unsigned int general_counters(void)
{
	return fls(rawpmu_load_caps.info.general_mask);
}

static void release_counters(unsigned int count)
{
	while (count--) {
		release_perfctr_nmi(rawpmu_backend->reserve_counter_msr +
				    count);
		release_evntsel_nmi(rawpmu_backend->reserve_select_msr + count);
	}
}

/*
 * The bitmaps record no owner, so a failure must release only the bits that
 * this call set.
 */
static bool reserve_counters(void)
{
	u32 select = rawpmu_backend->reserve_select_msr;
	unsigned int i;

	for (i = 0; i < general_counters(); i++) {
		if (!reserve_evntsel_nmi(select + i))
			goto err_counters;
		if (!reserve_perfctr_nmi(rawpmu_backend->reserve_counter_msr +
					 i))
			goto err_select;
	}
	return true;

err_select:
	release_evntsel_nmi(select + i);
err_counters:
	release_counters(i);
	return false;
}

/*
 * Where perf uses addresses that the bitmaps do not cover, the reservation
 * succeeds but has no effect. So try to create a perf event. Returns a state or
 * a negative errno.
 */
static int prove_exclusion(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
	};
	struct perf_event *event;

	cpus_read_lock();
	event = perf_event_create_kernel_counter(
		&attr, cpumask_first(cpu_online_mask), NULL, NULL, NULL);
	cpus_read_unlock();
	if (!IS_ERR(event)) {
		perf_event_release_kernel(event);
		return RAWPMU_STATE_ADVISORY;
	}
	switch (PTR_ERR(event)) {
	case -EBUSY:
	case -ENOENT: /* perf has no driver for this PMU */
		return RAWPMU_STATE_EXCLUSIVE;
	case -ENOMEM:
		return -ENOMEM;
	default:
		return RAWPMU_STATE_ADVISORY;
	}
}

static void let_perf_in(void)
{
	rawpmu_placeholders_remove();
	release_counters(general_counters());
	WRITE_ONCE(state, RAWPMU_STATE_FREE);
}

static int lock_perf_out(void)
{
	int proof, err;

	if (!reserve_counters())
		return -EBUSY;
	proof = prove_exclusion();
	err = proof == RAWPMU_STATE_ADVISORY ? rawpmu_placeholders_place() :
					       min(proof, 0);
	if (err)
		let_perf_in();
	else
		WRITE_ONCE(state, proof);
	return err;
}

/* With hold=1, CPUs may have come and gone since the load. */
static int keep_perf_out(void)
{
	return state == RAWPMU_STATE_ADVISORY ? rawpmu_placeholders_place() : 0;
}

static void set_owner(struct file *file)
{
	cpus_read_lock();
	WRITE_ONCE(owner, file);
	cpus_read_unlock();
	put_pid(owner_pid);
	owner_pid = file ? get_task_pid(current, PIDTYPE_TGID) : NULL;
}

static int take_unowned(struct file *file, struct rawpmu_head *head)
{
	int err;

	if (suspending)
		return rawpmu_refuse(head, RAWPMU_REASON_SUSPENDING, 0);
	err = hold ? keep_perf_out() : lock_perf_out();
	if (err == -EBUSY)
		return rawpmu_refuse(head, RAWPMU_REASON_PERF_BUSY, 0);
	if (err)
		return err;

	rawpmu_pmu_begin_claim(head->flags & RAWPMU_CLAIM_FORCE,
			       state == RAWPMU_STATE_EXCLUSIVE);
	err = rawpmu_write_watch_start();
	if (err) {
		if (!hold)
			let_perf_in();
		return err;
	}
	set_owner(file);
	rawpmu_stat_add(RAWPMU_STAT_CLAIMS, 1);
	return 0;
}

int rawpmu_claim_take(struct file *file, struct rawpmu_claim *claim)
{
	struct rawpmu_head *head = &claim->head;
	int err = 0;

	if (!rawpmu_is_zero(head, &claim->reserved, sizeof(claim->reserved)))
		return -EINVAL;

	mutex_lock(&claim_lock);
	if (!owner)
		err = take_unowned(file, head);
	else if (owner != file)
		err = rawpmu_refuse(head, RAWPMU_REASON_OWNED,
				    pid_vnr(owner_pid));
	claim->state = state;
	mutex_unlock(&claim_lock);
	return err;
}

void rawpmu_claim_release(void)
{
	mutex_lock(&claim_lock);
	rawpmu_write_watch_stop();
	set_owner(NULL);
	if (!hold)
		let_perf_in();
	mutex_unlock(&claim_lock);
}

bool rawpmu_claim_is_owner(const struct file *file)
{
	return READ_ONCE(owner) == file;
}

enum rawpmu_state rawpmu_claim_state(void)
{
	return READ_ONCE(state);
}

pid_t rawpmu_claim_owner_pid(void)
{
	pid_t pid;

	mutex_lock(&claim_lock);
	pid = pid_vnr(owner_pid);
	mutex_unlock(&claim_lock);
	return pid;
}

/* Any CPU may be counting, or running the time-out's timer. */
static int veto_offline(unsigned int cpu)
{
	if (!READ_ONCE(owner))
		return 0;
	pr_notice_ratelimited("CPU %u stays online while the PMU is claimed\n",
			      cpu);
	return -EBUSY;
}

/* Nothing would restore the counters on resume. */
static int veto_suspend(struct notifier_block *block, unsigned long action,
			void *unused)
{
	bool going_down = action == PM_SUSPEND_PREPARE ||
			  action == PM_HIBERNATION_PREPARE ||
			  action == PM_RESTORE_PREPARE;
	int err = 0;

	mutex_lock(&claim_lock);
	if (going_down && owner) {
		pr_notice("no suspend while pid %d has claimed the PMU\n",
			  pid_nr(owner_pid));
		err = -EBUSY;
	} else {
		suspending = going_down;
	}
	mutex_unlock(&claim_lock);
	return notifier_from_errno(err);
}

static struct notifier_block suspend_notifier = {
	.notifier_call = veto_suspend,
};

int __init rawpmu_claim_init(void)
{
	int err;

	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "rawpmu:online",
					  rawpmu_pmu_discover, veto_offline);
	if (hotplug_state < 0)
		return hotplug_state;
	err = register_pm_notifier(&suspend_notifier);
	if (err)
		goto err_hotplug;
	err = hold ? lock_perf_out() : 0;
	if (err == -EBUSY)
		pr_err("hold=1: perf is using the PMU; if that is the NMI watchdog, run 'sysctl kernel.nmi_watchdog=0'\n");
	if (err)
		goto err_suspend;
	return 0;

err_suspend:
	unregister_pm_notifier(&suspend_notifier);
err_hotplug:
	cpuhp_remove_state_nocalls(hotplug_state);
	return err;
}

void rawpmu_claim_exit(void)
{
	if (hold)
		let_perf_in();
	unregister_pm_notifier(&suspend_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	rawpmu_write_watch_exit();
}
