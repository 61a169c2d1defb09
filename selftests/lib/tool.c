// SPDX-License-Identifier: MIT
#include "tool.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "machine.h"

const char *tool_path(void)
{
	return getenv("RAWPMU") ?: "build/rawpmu";
}

struct process process_start(const char *const *words, void (*setup)(void))
{
	struct process process = { .out_fd = memfd_create("out", MFD_CLOEXEC),
				   .err_fd = memfd_create("err", MFD_CLOEXEC) };

	must(process.out_fd >= 0 && process.err_fd >= 0);
	process.pid = fork();
	must(process.pid >= 0);
	if (process.pid)
		return process;

	/* A failed test must not leave the process running. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setpgid(0, 0);
	dup2(process.out_fd, STDOUT_FILENO);
	dup2(process.err_fd, STDERR_FILENO);
	if (setup)
		setup();
	execvp(words[0], (char *const *)words);
	perror(words[0]);
	_exit(127);
}

static const char *take_text(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *text = calloc(size + 1, 1);

	must(text && pread(fd, text, size, 0) == size);
	close(fd);
	return text;
}

void process_wait(struct process *process)
{
	int outcome;

	must(waitpid(process->pid, &outcome, 0) == process->pid);
	process->status = WIFEXITED(outcome) ? WEXITSTATUS(outcome) :
					       128 + WTERMSIG(outcome);
	process->out = take_text(process->out_fd);
	process->err = take_text(process->err_fd);
}

struct process process_run(const char *const *words)
{
	struct process process = process_start(words, NULL);

	process_wait(&process);
	return process;
}

json_t *process_json(struct process process)
{
	json_t *json = json_loads(process.out, 0, NULL);

	if (process.status || !json)
		printf("# exit status %d: %s\n", process.status, process.err);
	must(!process.status && json);
	return json;
}

bool process_refused(struct process process, int status,
		     const char *const *parts)
{
	bool refused = process.status == status && !*process.out;

	for (; *parts; parts++)
		refused = refused && strstr(process.err, *parts);
	if (!refused)
		printf("# exit status %d: %s%s\n", process.status, process.out,
		       process.err);
	return refused;
}

struct process tool_start_long_run(void (*setup)(void))
{
	long long samples = sysfs_number("stats/samples");
	struct process run = process_start(
		TOOL_WORDS("run", "--asm", "nop", "--loop", "1000", "-n",
			   "5000000", "--warmup", "10", "-e", "instructions",
			   "--cpu", measured_cpu_text(), "--json"),
		setup);

	/* Wait until the run is past its first baselines and into the body. */
	must_become(sysfs_number("stats/samples") > samples + 200);
	return run;
}

json_t *event_named(json_t *report, const char *name)
{
	json_t *event;
	size_t i;

	json_array_foreach(json_object_get(report, "events"), i, event)
		if (!strcmp(text_at(event, "name"), name))
			return event;
	printf("# no event '%s' in the report\n", name);
	exit(EXIT_FAILURE);
}

double number_at(json_t *object, const char *key)
{
	must(json_is_number(json_object_get(object, key)));
	return json_number_value(json_object_get(object, key));
}

const char *text_at(json_t *object, const char *key)
{
	must(json_is_string(json_object_get(object, key)));
	return json_string_value(json_object_get(object, key));
}

const char *temporary_file(const void *contents, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	char *path;

	must(fd >= 0 && write(fd, contents, size) == (ssize_t)size);
	must(asprintf(&path, "/proc/%d/fd/%d", getpid(), fd) > 0);
	return path;
}
