// SPDX-License-Identifier: GPL-2.0-only
/*
 * Offers some kernel primitives as probes:
 *
 *	make && sudo insmod rawpmu_example.ko
 *	sudo rawpmu run --probe raw-spinlock
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <rawpmu_probe.h>

static DEFINE_RAW_SPINLOCK(lock);
static int __rcu *shared;
static int seen;

static void lock_and_unlock(const struct rawpmu_probe *probe)
{
	raw_spin_lock(&lock);
	raw_spin_unlock(&lock);
}

/* The unlock enables interrupts, so they must have been on. */
static void lock_and_unlock_irq(const struct rawpmu_probe *probe)
{
	raw_spin_lock_irq(&lock);
	raw_spin_unlock_irq(&lock);
}

static int publish(const struct rawpmu_probe *probe)
{
	int *value = kzalloc(sizeof(*value), GFP_KERNEL);

	rcu_assign_pointer(shared, value);
	return value ? 0 : -ENOMEM;
}

static void read_under_rcu(const struct rawpmu_probe *probe)
{
	rcu_read_lock();
	WRITE_ONCE(seen, *rcu_dereference(shared));
	rcu_read_unlock();
}

/* The only reader is the body, and that has finished. */
static void withdraw(const struct rawpmu_probe *probe)
{
	kfree(rcu_replace_pointer(shared, NULL, true));
}

static void read_time(const struct rawpmu_probe *probe)
{
	ktime_get();
}

static const struct rawpmu_probe probes[] = {
	{ .name = "raw-spinlock", .body = lock_and_unlock },
	{ .name = "raw-spinlock-irq",
	  .body = lock_and_unlock_irq,
	  .needs_interrupts = true },
	{ .name = "rcu-read",
	  .setup = publish,
	  .body = read_under_rcu,
	  .teardown = withdraw },
	{ .name = "ktime-get", .body = read_time },
};

static int __init example_init(void)
{
	return rawpmu_probes_register(probes, ARRAY_SIZE(probes));
}

static void __exit example_exit(void)
{
	rawpmu_probes_unregister(probes, ARRAY_SIZE(probes));
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("Example probes for rawpmu");
MODULE_LICENSE("GPL");
