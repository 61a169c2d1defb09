// SPDX-License-Identifier: MIT
#include "descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/sysfile.h"

struct walk {
	int signal_number; /* or 0 */
	unsigned int runnable;
};

static void visit_threads(pid_t pid, bool is_ancestor, struct walk *walk);

static bool is_runnable(pid_t pid, long thread)
{
	char path[64], stat[64];
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%d/task/%ld/stat", pid, thread);
	if (!rawpmu_sysfile_read(path, stat, sizeof(stat)))
		return false;
	name_end = strrchr(stat, ')');
	return name_end && !strncmp(name_end, ") R", 3);
}

static void visit_children(pid_t pid, long thread, struct walk *walk)
{
	char path[64], *word = NULL;
	size_t size = 0;
	FILE *list;

	snprintf(path, sizeof(path), "/proc/%d/task/%ld/children", pid, thread);
	list = fopen(path, "re");
	if (!list)
		return;
	while (getdelim(&word, &size, ' ', list) > 0) {
		pid_t child = (pid_t)strtol(word, NULL, 10);

		if (child <= 0)
			continue;
		/* Visit its children first: a dead process lists none. */
		visit_threads(child, false, walk);
		if (walk->signal_number)
			kill(child, walk->signal_number);
	}
	free(word);
	fclose(list);
}

static void visit_threads(pid_t pid, bool is_ancestor, struct walk *walk)
{
	const struct dirent *entry;
	char path[32];
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return;
	while ((entry = readdir(threads))) {
		long thread = strtol(entry->d_name, NULL, 10);

		if (!thread)
			continue;
		walk->runnable += !is_ancestor && is_runnable(pid, thread);
		visit_children(pid, thread, walk);
	}
	closedir(threads);
}

void rawpmu_descendants_signal(pid_t ancestor, int signal_number)
{
	visit_threads(ancestor, true,
		      &(struct walk){ .signal_number = signal_number });
}

unsigned int rawpmu_descendants_runnable(pid_t ancestor)
{
	struct walk walk = {};

	visit_threads(ancestor, true, &walk);
	return walk.runnable;
}
