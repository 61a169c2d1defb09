// SPDX-License-Identifier: MIT
/* A thousand dependent loads, in an order that no prefetcher can guess. */
#ifndef KIB
#define KIB 16 /* a power of two */
#endif

#define LINES (KIB * 1024UL / 64)

static struct line {
	_Alignas(64) struct line *next;
} lines[LINES], *position;

/* This generator visits every line before it repeats. */
void link_lines(void)
{
	if (position)
		return;
	for (unsigned long i = 0; i < LINES; i++)
		lines[i].next = &lines[(i * 1664525 + 1013904223) % LINES];
	position = lines;
}

void chase(void)
{
	struct line *line = position;

	for (int i = 0; i < 1000; i++)
		line = line->next;
	position = line;
}
