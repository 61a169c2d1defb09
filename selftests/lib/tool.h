/* SPDX-License-Identifier: MIT */
/* Runs the tool, which $RAWPMU names, or any other program. */
#ifndef SELFTESTS_TOOL_H
#define SELFTESTS_TOOL_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

struct process {
	pid_t pid;
	int out_fd, err_fd;
	/* These are set once it has ended. The texts are never freed. */
	int status; /* or 128 plus the signal */
	const char *out, *err;
};

/* The counter that the tool gives a first event `instructions`. */
#define MSR_TOOLS_INSTRUCTIONS \
	(is_amd() ? MSR_COUNTER(0) : MSR_FIXED_COUNTER(0))

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TOOL_WORDS(...) WORDS(tool_path(), __VA_ARGS__)

/* tool("run", "--asm", "nop").status */
#define tool(...) process_run(TOOL_WORDS(__VA_ARGS__))
/* Adds --json, and fails the test unless the tool succeeds. */
#define tool_json(...) process_json(tool(__VA_ARGS__, "--json"))

const char *tool_path(void);

/* The process gets its own group. `setup` runs in the child, if given. */
struct process process_start(const char *const *words, void (*setup)(void));
void process_wait(struct process *process);
struct process process_run(const char *const *words);
json_t *process_json(struct process process);
/* True if it exited with `status`, printed no result and said all `parts`. */
bool process_refused(struct process process, int status,
		     const char *const *parts);

/* Starts a long run on the measured CPU, and returns once it takes samples. */
struct process tool_start_long_run(void (*setup)(void));

/* These fail the test if there is no such thing. */
json_t *event_named(json_t *report, const char *name);
double number_at(json_t *object, const char *key);
const char *text_at(json_t *object, const char *key);

/* Returns the path of a new file, which lasts as long as this process. */
const char *temporary_file(const void *contents, size_t size);

#endif
