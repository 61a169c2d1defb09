// SPDX-License-Identifier: MIT
#include "progress.h"

#include <inttypes.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define QUIET_START_MS 300
#define REDRAW_MS 100
#define ERASE_LINE "\r\033[K"

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
	interrupted = signal_number;
}

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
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

	if (progress->on_terminal && now_ms() >= progress->next_draw_ms) {
		draw(done, total);
		progress->drawn = true;
		progress->next_draw_ms = now_ms() + REDRAW_MS;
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
		.next_draw_ms = now_ms() + QUIET_START_MS,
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
