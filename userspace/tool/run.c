// SPDX-License-Identifier: MIT
#include "commands.h"
#include "measuring.h"

/* clang-format off */
static const struct request_option options[] = {
	{ "asm", "ASM", OPTION_TEXT, FIELD(assembly), "Intel syntax; ';' or a newline between instructions" },
	{ "code", "FILE", OPTION_TEXT, FIELD(binary_file), "bare machine code" },
	{ "init", "ASM", OPTION_TEXT, FIELD(init), "runs before each sample, and is not counted" },
	{ "call", "FN", OPTION_TEXT, FIELD(function), "the function in FILE.c or FILE.o; it takes no arguments" },
	{ "setup", "FN", OPTION_TEXT, FIELD(setup_function), "is called before each sample, and is not counted" },
	{ "cflags", "FLAGS", OPTION_TEXT, FIELD(cflags), "for the compiler, after -O2" },
	{ "probe", "NAME", OPTION_TEXT, FIELD(probe), "kernel code, as listed in /sys/kernel/rawpmu/probes" },
	{ "ring", "0|3", OPTION_NUMBER, FIELD(ring), "3 is a child process, which has libc (0)" },
	{ "unroll", "N", OPTION_NUMBER, FIELD(unroll), "copies or calls (100 for a snippet with no partner, or 1)" },
	{ "loop", "N", OPTION_NUMBER, FIELD(loop), "repeat the copies N times, counting in R15 (no loop)" },
	{ "samples", "N", OPTION_NUMBER, FIELD(samples), "in each launch (1000)", 'n' },
	{ "launches", "N", OPTION_NUMBER, FIELD(launches), "start the process afresh N times, at ring 3 (1)" },
	{ "warmup", "N", OPTION_NUMBER, FIELD(warmup), "unrecorded samples (until the clock is steady, or 1 s)" },
	{ "window", "gate|rdpmc", OPTION_CHOICE, FIELD(window), "(gate; rdpmc at ring 3 or under a hypervisor)" },
	{ "baseline", "double|empty", OPTION_CHOICE, FIELD(baseline), "(double; empty for one copy and no loop)" },
	{ "timeout", "TIME", OPTION_TIME, FIELD(timeout_ms), "for one sample, from 10ms to 5s (1s)" },
	{ "partner", "CPU", OPTION_NUMBER, FIELD(partner_cpu), "another CPU, which takes a turn before each sample" },
	{ "partner-asm", "ASM", OPTION_TEXT, FIELD(partner_assembly), "what it runs, on the same data areas" },
	{ "vary", "NAME=A,B,C", OPTION_TEXT, FIELD(vary), "sweep an assembler symbol or a C macro" },
	{ "code-offset", "N", OPTION_NUMBER, FIELD(code_offset), "put the code N bytes past a 64-byte boundary (0)" },
	{}
};
/* clang-format on */

static const struct measuring run = {
	.synopsis =
		"Usage: rawpmu run (--asm ASM | FILE.s | --code FILE.bin) [OPTION]...\n"
		"  or:  rawpmu run (FILE.c | FILE.o) --call FN [OPTION]...\n"
		"  or:  rawpmu run --probe NAME [OPTION]...\n"
		"Run code many times, and count events for one copy or call of it.\n",
	.options = options,
	.epilogue =
		"In a snippet, R14, RDI, RSI, RBP and RSP each point to the middle of their own\n"
		"1 MiB, and all other registers start at zero.\n"
		"\n"
		"Example: the latency of a load\n"
		"  rawpmu run --init 'mov [r14], r14' --asm 'mov r14, [r14]' -e cycles\n",
};

enum rawpmu_status command_run(int argc, char **argv,
			       struct rawpmu_error *error)
{
	return measuring_main(&run, argc, argv, error);
}
