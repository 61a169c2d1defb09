// SPDX-License-Identifier: MIT
/* A pointer chase through 128 KiB: too much for any L1, and well within any L2. */
#include <stdlib.h>

#define LINES 2048

static struct line {
	_Alignas(64) struct line *next;
} lines[LINES];

struct line *volatile end;

/* Sattolo's shuffle, which makes one cycle through all lines. */
void link_lines(void)
{
	if (lines->next)
		return;
	for (int i = 0; i < LINES; i++)
		lines[i].next = &lines[i];
	for (int i = LINES - 1; i > 0; i--) {
		struct line *other = &lines[rand() % i], *next = other->next;

		other->next = lines[i].next;
		lines[i].next = next;
	}
}

void walk(void)
{
	struct line *line = lines;

	for (int i = 0; i < LINES; i++)
		line = line->next;
	end = line;
}
