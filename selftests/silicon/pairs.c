// SPDX-License-Identifier: MIT
/* How often `compare` finds a change that is not there, and one that is. */
#include "made_up.h"
#include "must.h"
#include "silicon.h"

/* 33 cycles where a multiplication takes 3, and then one more. */
#define CHAIN ".rept 11; imul rax, rax; .endr"
#define LONGER_CHAIN CHAIN "; add rax, rbx"

static bool says_changed(json_t *node)
{
	const char *verdict =
		json_string_value(json_object_get(node, "verdict")) ?: "";
	bool changed = !strcmp(verdict, "changed") ||
		       !strcmp(verdict, "gone") || !strcmp(verdict, "new");
	const char *key;
	json_t *value;
	size_t i;

	json_array_foreach(node, i, value)
		changed |= says_changed(value);
	json_object_foreach(node, key, value)
		changed |= says_changed(value);
	return changed;
}

static bool found_slower(json_t *comparison)
{
	json_t *cell = json_array_get(
		json_object_get(event_named(comparison, "cycles"), "results"),
		1);

	return !strcmp(text_at(cell, "verdict"), "changed") &&
	       number_at(cell, "difference") > 0;
}

/* `slower` is other code that takes 3% longer, or NULL. */
static void try_pairs(const char *name, unsigned int pairs,
		      const char *const *code, const char *const *slower)
{
	const char *a = scratch_path("a"), *b = scratch_path("b");
	unsigned int changed = 0, found = 0, noisy = 0;

	for (unsigned int i = 0; i < pairs; i++) {
		noisy += run_timed(a, code).noisy;
		noisy += run_timed(b, code).noisy;
		changed += says_changed(tool_json("compare", a, b));
		if (!slower)
			continue;
		run_timed(a, slower);
		found += found_slower(tool_json("compare", b, a));
	}
	printf("%u pairs of runs of %s\n", pairs, name);
	show_at_most("with any claim of a change", changed, 0.05 * pairs);
	if (slower)
		show_at_least("in which a true 3% is found", found,
			      0.9 * pairs);
	show("runs that said 'too noisy', in %", 50.0 * noisy / pairs);
}

void bench_pairs(unsigned int pairs)
{
	const char *walk = scratch_path("walk.o");

	must(!process_run(WORDS("cc", "-O2", "-fPIC", "-c",
				"selftests/subjects/walk.c", "-o", walk))
		      .status);
	try_pairs("a chain", pairs, WORDS("--asm", CHAIN),
		  WORDS("--asm", LONGER_CHAIN));
	try_pairs("a store and reload", pairs,
		  WORDS("--asm", "mov [r14], rax; mov rax, [r14]"), NULL);
	try_pairs("a walk through L2", pairs,
		  WORDS(walk, "--call", "walk", "--setup", "link_lines"), NULL);
}
