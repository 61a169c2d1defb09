// SPDX-License-Identifier: MIT
#include "commands.h"
#include "lib/base/error.h"
#include "measuring.h"

static enum rawpmu_status run_main(struct arguments *args,
				   struct rawpmu_error *error)
{
	if (args->operand_count > 1)
		return rawpmu_bad_input(
			error,
			"a file to measure is given twice: '%s' and '%s'",
			args->operands[0], args->operands[1]);
	args->request.file = args->operands[0];
	return measure_and_deliver(&args->request, &args->output, error);
}

const struct command command_run = {
	.name = "run",
	.id = CMD_RUN,
	.operands = OPERANDS_ANYWHERE,
	.purpose = "measure a snippet, a C function or a kernel probe",
	.synopsis =
		"Usage: rawpmu run (--asm ASM | FILE.s | --code FILE.bin) [OPTION]...\n"
		"  or:  rawpmu run (FILE.c | FILE.o) --call FN [OPTION]...\n"
		"  or:  rawpmu run --probe NAME [OPTION]...\n"
		"Run code many times, and count events for one copy or call of it.\n",
	.epilogue =
		"In a snippet, R14, RDI, RSI, RBP and RSP each point into memory of their own,\n"
		"with 512 KiB on both sides. All other registers start at zero.\n"
		"\n"
		"Example: the latency of a load\n"
		"  rawpmu run --init 'mov [r14], r14' --asm 'mov r14, [r14]' -e cycles\n",
	.run = run_main,
};
