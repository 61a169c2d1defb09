// SPDX-License-Identifier: MIT
#include "activity.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/seconds.h"

/* These rows repeat another row, are not interrupts, or are not per CPU. */
#define NOT_INTERRUPTS " PMI: TLB: MCP: RTR: ERR: MIS:"

/* The columns of a CPU's line in /proc/stat. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IO_WAIT,
	IRQ,
	SOFT_IRQ,
	STEAL,
	COLUMNS
};

static void add_row(const char *heading, char *row,
		    struct rawpmu_activity *activity)
{
	char *label = row + strspn(row, " "), *next = strchr(label, ':');

	if (!next || (isalpha((unsigned char)*label) &&
		      memmem(NOT_INTERRUPTS, sizeof(NOT_INTERRUPTS), label,
			     next + 1 - label)))
		return;
	for (next++; (heading = strstr(heading, "CPU")); heading++) {
		unsigned long cpu = strtoul(heading + strlen("CPU"), NULL, 10);

		activity->interrupts[cpu % RAWPMU_MAX_CPUS] +=
			strtoul(next, &next, 10);
	}
}

static bool read_interrupts(struct rawpmu_activity *activity)
{
	FILE *file = fopen("/proc/interrupts", "re");
	size_t heading_size = 0, row_size = 0;
	char *heading = NULL, *row = NULL;

	if (!file)
		return false;
	if (getline(&heading, &heading_size, file) > 0)
		while (getline(&row, &row_size, file) > 0)
			add_row(heading, row, activity);
	free(heading);
	free(row);
	fclose(file);
	return true;
}

/*
 * Task time is the clock minus idle time. Linux measures idle time exactly, but
 * only samples the busy columns at each tick.
 */
static bool read_task_time(const struct rawpmu_cpus *cpus,
			   struct rawpmu_activity *activity)
{
	const double now = rawpmu_seconds(),
		     tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
	FILE *file = fopen("/proc/stat", "re");
	char line[256], *next;

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
		if (!isdigit((unsigned char)line[3]) ||
		    !rawpmu_cpus_have(cpus, strtoul(line + 3, &next, 10)))
			continue;
		activity->task_seconds += now;
		for (int column = 0; column < COLUMNS; column++) {
			double seconds =
				(double)strtoull(next, &next, 10) * tick;

			if (column == IDLE || column == IO_WAIT ||
			    column == STEAL)
				activity->task_seconds -= seconds;
		}
	}
	fclose(file);
	return true;
}

enum rawpmu_status rawpmu_activity_read(const struct rawpmu_cpus *cpus,
					struct rawpmu_activity *activity,
					struct rawpmu_error *error)
{
	memset(activity, 0, sizeof(*activity));
	if (!read_interrupts(activity) || !read_task_time(cpus, activity))
		return rawpmu_fail(
			error,
			"cannot read /proc/interrupts and /proc/stat: %m");
	return RAWPMU_OK;
}
