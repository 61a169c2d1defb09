/* SPDX-License-Identifier: MIT */
/* What on this machine stops a measurement or adds noise to it. */
#ifndef RAWPMU_TOOL_DOCTOR_CHECKS_H
#define RAWPMU_TOOL_DOCTOR_CHECKS_H

#include <librawpmu.h>

#define RAWPMU_MOST_CHECKS 12

enum rawpmu_health {
	RAWPMU_HEALTH_OK,
	RAWPMU_HEALTH_NOTE, /* adds noise, or rules out some kinds of run */
	RAWPMU_HEALTH_STOP, /* nothing can be measured */
};

struct rawpmu_check {
	const char *name;
	enum rawpmu_health health;
	char finding[256];
	char remedy[256]; /* a command, or else a step; empty if all is well */
};

struct rawpmu_checkup {
	unsigned int cpu;
	struct rawpmu_check checks[RAWPMU_MOST_CHECKS];
	size_t count;
};

/*
 * Changes nothing, and needs no module. /proc, /sys and /dev are looked for
 * under `root`, which is "" but for tests. A negative `cpu` is the default one.
 */
enum rawpmu_status rawpmu_doctor_examine(const char *root, int cpu,
					 struct rawpmu_checkup *checkup,
					 struct rawpmu_error *error);

#endif
