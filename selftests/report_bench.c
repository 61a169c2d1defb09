// SPDX-License-Identifier: MIT
/* The speed of `rawpmu report`, on the host. docs/performance.md has the method. */
#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "made_up.h"
#include "must.h"
#include "tool.h"

#define TRIES 5
#define MEGABYTE 1e6

struct cost {
	double seconds, memory, file;
};

/* The hard case: every counter is noisy, with groups, a far tail and voids. */
static void fill(struct draw *draw)
{
	const double slow = drand48() < 0.3;

	draw->instructions = 25000 + 3 * drand48();
	draw->cycles = 16000 + 1500 * slow + 200 * (drand48() + drand48());
	for (int i = 0; i < 4; i++)
		draw->events[i] = (1 + slow) * drand48() * (10 << 5 * i);
	if (drand48() < 0.001) {
		draw->flags = drand48() < 0.1 ? RAWPMU_SAMPLE_NMI :
						RAWPMU_SAMPLE_KERNEL_RAN;
		draw->cycles += 1e6 * drand48();
	}
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void try_report(const char *path, struct cost *cost)
{
	struct rusage usage;
	pid_t pid = fork();
	int status;

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		execl(tool_path(), "rawpmu", "report", path, NULL);
		_exit(EXIT_FAILURE);
	}
	must(wait4(pid, &status, 0, &usage) == pid && !status);
	cost->seconds = fmin(cost->seconds, seconds_of(usage.ru_utime) +
						    seconds_of(usage.ru_stime));
	cost->memory =
		fmax(cost->memory, (double)usage.ru_maxrss * 1024 / MEGABYTE);
}

static const char *make_file(size_t samples, struct cost *cost)
{
	struct rawpmu_result *result = made_up(
		fill, samples / 10, 10, 3, .events = { "a", "b", "c", "d" });
	const char *path = saved(result);
	struct stat file;

	rawpmu_result_free(result);
	must(!stat(path, &file));
	*cost = (struct cost){ INFINITY, 0, (double)file.st_size / MEGABYTE };
	return path;
}

static bool meets(const char *what, double figure, double target)
{
	printf("  %-54s %12.2f  at most %.0f%s\n", what, figure, target,
	       figure > target ? ": MISSED" : "");
	return figure <= target;
}

int main(void)
{
	struct cost less, more;
	const char *small = make_file(1000000, &less);
	const char *large = make_file(10000000, &more);
	bool met = true;

	for (int try = 0; try < TRIES; try++) {
		try_report(small, &less);
		try_report(large, &more);
	}
	printf("rawpmu report, 10 million noisy samples of 7 counters, in a file of %.0f MB\n",
	       more.file);
	met &= meets("seconds of one core", more.seconds, 3);
	met &= meets("MB of memory beyond the file's size",
		     more.memory - more.file, 200);
	met &= meets("times the seconds of 1 million",
		     more.seconds / less.seconds, 12);
	met &= meets("times the memory of 1 million", more.memory / less.memory,
		     12);
	return !met;
}
