// SPDX-License-Identifier: MIT
#include "progress.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "lib/base/seconds.h"

#define QUIET_START_SECONDS 0.3
#define REDRAW_SECONDS 0.1
#define ERASE_LINE "\r\033[K"

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
	interrupted = signal_number;
}

static void draw(uint64_t done, uint64_t total)
{
	static const char bar[] = "##############################";
	const int width = sizeof(bar) - 1;

	if (!total) {
		fputs(ERASE_LINE "waiting for the PMU", stderr);
		return;
	}
	fprintf(stderr,
		ERASE_LINE "[%-*.*s] %" PRIu64 " of %" PRIu64 " samples", width,
		(int)(done * width / total), bar, done, total);
}

static bool report(void *context, uint64_t done, uint64_t total)
{
	struct progress *progress = context;

	/* Draw no bar over the output of a measured command. */
	if (total && progress->for_command) {
		if (progress->drawn)
			fputs(ERASE_LINE, stderr);
		progress->drawn = false;
	} else if (progress->on_terminal &&
		   rawpmu_seconds() >= progress->next_draw) {
		draw(done, total);
		progress->drawn = true;
		progress->next_draw = rawpmu_seconds() + REDRAW_SECONDS;
	}
	return !interrupted;
}

void progress_begin(struct progress *progress, struct rawpmu_request *request)
{
	/* A second Ctrl-C kills, as usual. */
	const struct sigaction action = { .sa_handler = note_interrupt,
					  .sa_flags = SA_RESETHAND };

	*progress = (struct progress){
		.on_terminal = isatty(STDERR_FILENO),
		.for_command = request->command,
		.next_draw = rawpmu_seconds() + QUIET_START_SECONDS,
	};
	request->progress = report;
	request->context = progress;
	sigaction(SIGINT, &action, NULL);
}

void progress_end(struct progress *progress)
{
	signal(SIGINT, SIG_DFL);
	if (progress->drawn)
		fputs(ERASE_LINE, stderr);
}
