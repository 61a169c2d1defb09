// SPDX-License-Identifier: MIT
#include "known_counts.h"

#include <math.h>
#include <stdlib.h>

#include "lib/events/event.h"
#include "workload.h"

/* Errata on some CPUs add a few instructions or branches. */
#define EXACT_SLACK 0.002
/* The clock may change between two workloads, so a ratio gets more tries. */
#define RATIO_SLACK 0.04
#define RATIO_TRIES 6
#define FIXED_CYCLES 1
#define ANSWER "%4u  %-34s %8.*f %8.*f  "

enum method {
	EXACT, /* a thousand more turns add this much */
	OTHER_RING, /* told to count only the other ring, it stands still */
	AGREEING, /* with the median of all counters of that event */
	IN_PROPORTION, /* to cycles, whatever the code is */
};

static const struct question {
	const char *event;
	enum method method;
	double answer;
	const char *title;
} questions[] = {
	{ "instructions", EXACT, RAWPMU_LOOP_INSTRUCTIONS, "instructions" },
	{ "branches", EXACT, RAWPMU_LOOP_TURNS, "branches" },
	{ "instructions", OTHER_RING, 0, "the other ring's instructions" },
	{ "cycles", AGREEING, 1, "cycles, over all counters' median" },
	{ "ref-cycles", IN_PROPORTION, 1,
	  "ref-cycles a cycle, loop over spin" },
	{ "slots", IN_PROPORTION, 1, "slots a cycle, loop over spin" },
	{}
};

struct examination {
	int device;
	const struct rawpmu_info *cpu;
	FILE *out;
	uint64_t asked, wrong; /* bit i: general counter i; bit 32 + i: fixed */
};

static void add_counter(struct rawpmu_counter_set *set, unsigned int bit,
			uint64_t selector, bool user)
{
	struct rawpmu_counter *counter = &set->counters[set->count++];

	counter->index = bit % 32;
	if (bit < 32) {
		counter->config =
			(selector &
			 ~(RAWPMU_SELECT_USER | RAWPMU_SELECT_KERNEL)) |
			(user ? RAWPMU_SELECT_USER : RAWPMU_SELECT_KERNEL);
	} else {
		counter->kind = RAWPMU_COUNTER_FIXED;
		counter->config = user ? RAWPMU_FIXED_USER :
					 RAWPMU_FIXED_KERNEL;
	}
}

static unsigned int bit_of(const struct rawpmu_counter *counter)
{
	return counter->index +
	       (counter->kind == RAWPMU_COUNTER_FIXED ? 32 : 0);
}

/* Every counter that can count the event. For a proportion, cycles come first. */
static struct rawpmu_counter_set
choose_counters(const struct question *question, const struct rawpmu_info *cpu,
		unsigned int ring)
{
	const struct rawpmu_generic *generic =
		rawpmu_generic_find(question->event);
	const struct rawpmu_need general =
		rawpmu_generic_on_general(generic, cpu);
	const bool user = (ring == 3) != (question->method == OTHER_RING);
	uint64_t bits = rawpmu_generic_on_fixed(generic, cpu).counters;
	struct rawpmu_counter_set set = {};

	if (question->method != IN_PROPORTION)
		bits |= general.counters;
	else if (bits && (cpu->fixed_mask & 1 << FIXED_CYCLES))
		add_counter(&set, 32 + FIXED_CYCLES, 0, user);
	else
		bits = 0;
	for (unsigned int bit = 0; bit < 64 && set.count < RAWPMU_MAX_COUNTERS;
	     bit++)
		if (bits >> bit & 1)
			add_counter(&set, bit, general.config, user);
	return set;
}

static int compare_doubles(const void *one, const void *other)
{
	return (*(const double *)one > *(const double *)other) -
	       (*(const double *)one < *(const double *)other);
}

static double median_count(const uint64_t *counts, uint32_t count)
{
	double sorted[RAWPMU_MAX_COUNTERS];

	for (uint32_t i = 0; i < count; i++)
		sorted[i] = (double)counts[i];
	qsort(sorted, count, sizeof(*sorted), compare_doubles);
	return sorted[count / 2];
}

static double answer_of(const struct question *question,
			const struct rawpmu_workload_counts *counts,
			uint32_t slot, uint32_t slots)
{
	const uint64_t *loop = counts->of[RAWPMU_WORKLOAD_LONG_LOOP],
		       *spin = counts->of[RAWPMU_WORKLOAD_SPIN];

	if (question->method == AGREEING)
		return (double)loop[slot] / median_count(loop, slots);
	if (question->method == IN_PROPORTION)
		return (double)loop[slot] / (double)loop[0] /
		       ((double)spin[slot] / (double)spin[0]);
	if (question->method == OTHER_RING)
		return (double)counts->of[RAWPMU_WORKLOAD_LOOP][slot];
	return (double)counts->of[RAWPMU_WORKLOAD_LOOP_TWICE][slot] -
	       (double)counts->of[RAWPMU_WORKLOAD_LOOP][slot];
}

static bool is_right(const struct question *question, double answer)
{
	return fabs(answer - question->answer) <=
	       question->answer *
		       (question->method == EXACT ? EXACT_SLACK : RATIO_SLACK);
}

static void print_counter(unsigned int bit, FILE *out)
{
	fprintf(out, " %s%u", bit < 32 ? "pmc" : "fixed", bit % 32);
}

/* Right answers share a line, which shows the furthest off. */
static void print_answers(const struct examination *exam,
			  const struct question *question, unsigned int ring,
			  const struct rawpmu_counter_set *set, uint32_t first,
			  const double *answers)
{
	const int decimals = question->method == AGREEING ||
					     question->method == IN_PROPORTION ?
				     2 :
				     0;
	double furthest = question->answer;
	unsigned int right = 0;

	for (uint32_t i = first; i < set->count; i++) {
		if (is_right(question, answers[i])) {
			right++;
			if (fabs(answers[i] - question->answer) >
			    fabs(furthest - question->answer))
				furthest = answers[i];
			continue;
		}
		fprintf(exam->out, ANSWER "WRONG on", ring, question->title,
			decimals, question->answer, decimals, answers[i]);
		print_counter(bit_of(&set->counters[i]), exam->out);
		fputc('\n', exam->out);
	}
	if (right)
		fprintf(exam->out, ANSWER "ok on %u %s\n", ring,
			question->title, decimals, question->answer, decimals,
			furthest, right, right == 1 ? "counter" : "counters");
}

static enum rawpmu_status ask(struct examination *exam,
			      const struct question *question,
			      unsigned int ring, struct rawpmu_error *error)
{
	const struct rawpmu_counter_set set =
		choose_counters(question, exam->cpu, ring);
	const uint32_t first = question->method == IN_PROPORTION;
	int tries = question->method == IN_PROPORTION ? RATIO_TRIES : 1;
	struct rawpmu_workload_counts counts;
	double answers[RAWPMU_MAX_COUNTERS];
	uint64_t wrong;

	if (!set.count)
		return RAWPMU_OK;
	do {
		if (rawpmu_workloads_count(exam->device, exam->cpu, ring, &set,
					   &counts, error))
			return error->status;
		wrong = 0;
		for (uint32_t i = first; i < set.count; i++) {
			answers[i] = answer_of(question, &counts, i, set.count);
			exam->asked |= 1ULL << bit_of(&set.counters[i]);
			wrong |= (uint64_t)!is_right(question, answers[i])
				 << bit_of(&set.counters[i]);
		}
	} while (wrong && --tries);
	exam->wrong |= wrong;
	print_answers(exam, question, ring, &set, first, answers);
	return RAWPMU_OK;
}

static void print_counters(const char *title, uint64_t bits, FILE *out)
{
	if (!bits)
		return;
	fputs(title, out);
	for (unsigned int bit = 0; bit < 64; bit++)
		if (bits >> bit & 1)
			print_counter(bit, out);
	fputc('\n', out);
}

enum rawpmu_status rawpmu_answers_check(int device,
					const struct rawpmu_info *cpu,
					FILE *out, unsigned int *wrong,
					struct rawpmu_error *error)
{
	struct examination exam = { .device = device, .cpu = cpu, .out = out };

	fprintf(out, "ring  %-34s %8s %8s\n", "count", "expected", "seen");
	for (unsigned int ring = 0; ring <= 3; ring += 3)
		for (const struct question *question = questions;
		     question->event; question++)
			if (ask(&exam, question, ring, error))
				return error->status;
	print_counters("Not tested, for want of a known answer:",
		       (cpu->general_mask | (uint64_t)cpu->fixed_mask << 32) &
			       ~exam.asked,
		       out);
	print_counters("Counting wrongly:", exam.wrong, out);
	*wrong += __builtin_popcountll(exam.wrong);
	return RAWPMU_OK;
}
