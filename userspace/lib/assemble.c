// SPDX-License-Identifier: MIT
/* Runs GNU as. Its files are all in memory, so that none can be left behind. */
#include "code.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "error.h"

#define EXEC_FAILED 127
#define MEMORY_LIMIT (2UL << 30)
#define SHOWN_LINE_LENGTH 200

/* The second line makes the source's own first line "{source}:1". */
#define SOURCE_TAG "{source}"
#define PROLOGUE ".intel_syntax noprefix\n# 1 \"" SOURCE_TAG "\"\n"

static _Noreturn void become_assembler(const int files[3])
{
	const rlim_t size = (rlim_t)RAWPMU_MAX_CODE_MIB << 20;

	for (int fd = 0; fd < 3; fd++)
		if (dup2(files[fd], fd) < 0)
			_exit(EXEC_FAILED);
	/* One digit too many in a .rept must not exhaust the machine. */
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ size, size });
	setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_LIMIT, MEMORY_LIMIT });
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	/* A warning, such as for a truncated constant, means other code. */
	execlp("as", "as", "--64", "--fatal-warnings", "-o", "/proc/self/fd/1",
	       NULL);
	_exit(EXEC_FAILED);
}

static const char *find_line(const char *source, unsigned long number)
{
	while (number-- > 1 && strchr(source, '\n'))
		source = strchr(source, '\n') + 1;
	return source + strspn(source, " \t");
}

/* Shows the first complaint, since the rest often follow from it. */
static enum rawpmu_status explain(int messages, const char *source,
				  const char *name, struct rawpmu_error *error)
{
	char text[sizeof(error->message)] = "";
	char *complaint = text, *tag;
	unsigned long number = 0;
	const char *line;
	int length;

	if (pread(messages, text, sizeof(text) - 1, 0) < 0)
		return rawpmu_fail(error, "cannot read what as said: %m");
	for (tag = text; !number && (tag = strstr(tag, SOURCE_TAG ":")); tag++)
		number = strtoul(tag + strlen(SOURCE_TAG ":"), &complaint, 10);
	if (!number) {
		complaint = strstr(text, "messages:\n");
		complaint = complaint ? strchr(complaint, '\n') + 1 : text;
		return rawpmu_bad_input(error, "%s does not assemble: %.*s",
					name, (int)strcspn(complaint, "\n"),
					complaint);
	}

	line = find_line(source, number);
	length = (int)strcspn(line, "\r\n");
	return rawpmu_bad_input(
		error,
		"%s, line %lu%.*s\n    %.*s\n"
		"Write Intel syntax: ';' separates instructions, and '#' starts a comment.",
		name, number, (int)strcspn(complaint, "\n"), complaint,
		length < SHOWN_LINE_LENGTH ? length : SHOWN_LINE_LENGTH, line);
}

static enum rawpmu_status run_assembler(const int files[3], const char *source,
					const char *name,
					struct rawpmu_error *error)
{
	int outcome;
	pid_t child;

	if (dprintf(files[STDIN_FILENO], PROLOGUE "%s\n", source) < 0 ||
	    lseek(files[STDIN_FILENO], 0, SEEK_SET))
		return rawpmu_fail(error, "cannot store the source: %m");
	child = fork();
	if (!child)
		become_assembler(files);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) < 0)
		return rawpmu_fail(error, "cannot run as: %m");

	if (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGXFSZ)
		return rawpmu_bad_input(
			error, "%s is too large: it gives over %d MiB of code",
			name, RAWPMU_MAX_CODE_MIB);
	if (WIFSIGNALED(outcome))
		return rawpmu_fail(error, "as was ended by a signal: %s",
				   strsignal(WTERMSIG(outcome)));
	if (WEXITSTATUS(outcome) == EXEC_FAILED)
		return rawpmu_fail(
			error,
			"cannot run as, the assembler; install binutils");
	if (WEXITSTATUS(outcome))
		return explain(files[STDERR_FILENO], source, name, error);
	return RAWPMU_OK;
}

/* Above 2, so that the child's dup2() calls cannot clash. */
static int memory_file(void)
{
	int low = memfd_create("rawpmu-as", MFD_CLOEXEC);
	int high;

	if (low < 0 || low > STDERR_FILENO)
		return low;
	high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(low);
	return high;
}

enum rawpmu_status rawpmu_assemble(const char *source, const char *name,
				   struct rawpmu_bytes *bytes,
				   struct rawpmu_error *error)
{
	/* Its standard input, the object, and its messages. */
	const int files[3] = { memory_file(), memory_file(), memory_file() };
	enum rawpmu_status status;

	if (files[0] < 0 || files[1] < 0 || files[2] < 0)
		status = rawpmu_fail(error, "cannot make files for as: %m");
	else
		status = run_assembler(files, source, name, error);
	if (!status)
		status = rawpmu_object_text(files[STDOUT_FILENO], name, bytes,
					    error);
	for (int i = 0; i < 3; i++)
		if (files[i] >= 0)
			close(files[i]);
	return status;
}
