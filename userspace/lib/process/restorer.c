// SPDX-License-Identifier: MIT
#include "restorer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/sysfile.h"

#define MAX_SETTINGS 8
#define RELEASE_POLL_MS 5
#define FINISH_TIMEOUT_MS 10000

struct setting {
	const char *path; /* also valid in the restorer, which is a fork */
	char value[24];
};

/*
 * Close inherited descriptors: one of them may hold the PMU claim, or be a pipe
 * whose reader waits for it to close.
 */
static void close_all_but(int one, int other)
{
	int low = one < other ? one : other;
	int high = one < other ? other : one;

	if (low > 0)
		close_range(0, low - 1, 0);
	close_range(low + 1, high - 1, 0);
	close_range(high + 1, ~0U, 0);
}

/*
 * Waits until the PMU is released. A dying owner may close our socket before
 * its claim, and the watchdog silently fails to start while the PMU is claimed.
 */
static void await_release(void)
{
	char owner[16];

	while (rawpmu_sysfile_read(RAWPMU_SYSFS "owner_pid", owner,
				   sizeof(owner)) &&
	       strcmp(owner, "0") != 0)
		poll(NULL, 0, RELEASE_POLL_MS);
}

static _Noreturn void run_restorer(int socket, int lock)
{
	struct setting settings[MAX_SETTINGS];
	bool restored = true;
	size_t count = 0;

	close_all_but(socket, lock);
	while (count < MAX_SETTINGS &&
	       recv(socket, &settings[count], sizeof(*settings), 0) > 0)
		count++;
	await_release();
	while (count--)
		restored &= rawpmu_sysfile_write(settings[count].path,
						 settings[count].value);
	/*
	 * Close the device before answering, so that rmmod can follow at once.
	 */
	close(lock);
	send(socket, &restored, sizeof(restored), MSG_NOSIGNAL);
	_exit(0);
}

/*
 * The restorer blocks signals and takes its own session and name, so that what
 * kills the owner misses it. The double fork leaves the caller no child to
 * reap.
 */
static _Noreturn void detach_and_restore(int socket, int lock)
{
	pid_t restorer;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "pmu-guardian");
	restorer = fork();
	if (!restorer)
		run_restorer(socket, lock);
	_exit(restorer < 0);
}

static bool start(struct rawpmu_restorer *restorer)
{
	int ends[2];
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	child = fork();
	if (!child)
		detach_and_restore(ends[1], restorer->lock);
	close(ends[1]);
	if (child < 0) {
		close(ends[0]);
		return false;
	}
	/* If the second fork failed, the first send() reports it. */
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	restorer->socket = ends[0];
	restorer->started = true;
	return true;
}

bool rawpmu_restorer_change(struct rawpmu_restorer *restorer, const char *path,
			    const char *value)
{
	struct setting old = { .path = path };

	/* Send the old value first, in case we die right after the write. */
	return rawpmu_sysfile_read(path, old.value, sizeof(old.value)) &&
	       (restorer->started || start(restorer)) &&
	       send(restorer->socket, &old, sizeof(old), MSG_NOSIGNAL) > 0 &&
	       rawpmu_sysfile_write(path, value);
}

bool rawpmu_restorer_finish(struct rawpmu_restorer *restorer)
{
	struct pollfd answer = { .fd = restorer->socket, .events = POLLIN };
	bool restored = false;

	if (!restorer->started)
		return true;
	shutdown(restorer->socket, SHUT_WR);
	if (TEMP_FAILURE_RETRY(poll(&answer, 1, FINISH_TIMEOUT_MS)) > 0)
		recv(restorer->socket, &restored, sizeof(restored), 0);
	close(restorer->socket);
	restorer->started = false;
	return restored;
}
