/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For other modules: offer kernel code to `rawpmu run --probe NAME`. A probe is
 * ordinary kernel code and runs unguarded, so a fault in it is an oops and an
 * endless loop a lockup. examples/probe is a whole module.
 */
#ifndef _RAWPMU_PROBE_H
#define _RAWPMU_PROBE_H

#include <linux/types.h>

/**
 * struct rawpmu_probe - a named piece of kernel code to measure
 * @name: up to 63 letters, digits, '-' and '_'
 * @needs_interrupts: run @body with interrupts on. Samples that an interrupt
 *	hit are then flagged, and include its handler.
 * @setup: optional; called before each pass of a run, uncounted. Returns 0, or
 *	a negative errno that ends the run.
 * @body: what is measured. It runs with preemption off and must not sleep.
 * @teardown: optional; called once for each @setup that succeeded
 *
 * @setup and @teardown may sleep, and run on any CPU. No two callbacks run at
 * the same time, and none may register or unregister a probe.
 */
struct rawpmu_probe {
	const char *name;
	bool needs_interrupts;
	int (*setup)(const struct rawpmu_probe *probe);
	void (*body)(const struct rawpmu_probe *probe);
	void (*teardown)(const struct rawpmu_probe *probe);
};

/**
 * rawpmu_probes_register() - offer some probes, all or none
 * @probes: must stay valid and unchanged until they are unregistered
 * @count: how many there are
 *
 * Context: may sleep.
 * Return: 0, -EINVAL for a bad name or no body, -EEXIST or -ENOMEM.
 */
int rawpmu_probes_register(const struct rawpmu_probe *probes,
			   unsigned int count);

/**
 * rawpmu_probes_unregister() - withdraw some probes
 * @probes: as they were registered
 * @count: how many there are
 *
 * A run that uses one ends with an error after its present batch. On return,
 * the probes are torn down and none of their callbacks will run again.
 *
 * Context: may sleep.
 */
void rawpmu_probes_unregister(const struct rawpmu_probe *probes,
			      unsigned int count);

#endif
