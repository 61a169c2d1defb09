// SPDX-License-Identifier: MIT
/* rawpmu run: the ways to give it code, and the formats that it prints. */
#include "fixture.h"
#include "tool.h"

#define TWO_ADDS "add rax, rbx; add rbx, rax"
#define TEXT_FILE(text) temporary_file(text, sizeof(text) - 1)

static double instructions(json_t *report)
{
	return number_at(event_named(report, "instructions"), "median");
}

PMU_TEST(the_table_is_aligned_and_shows_the_clock)
{
	static const char intel[] =
		"event         counter   min  median  +-95%  mean   p99  p99.9   max\n"
		"instructions  fixed0   2.00    2.00   0.00  2.00  2.00   2.00  2.00\n"
		"cycles        fixed1   2.00    2.00   0.00  2.00  2.00   2.00  2.00\n"
		"branches      pmc0     0.00    0.00   0.00  0.00  0.00   0.00  0.00\n"
		"r82d0         pmc1     0.00    0.00   0.00  0.00  0.00   0.00  0.00\n";
	static const char amd[] =
		"event         counter   min  median  +-95%  mean   p99  p99.9   max\n"
		"instructions  pmc0     2.00    2.00   0.00  2.00  2.00   2.00  2.00\n"
		"cycles        pmc1     2.00    2.00   0.00  2.00  2.00   2.00  2.00\n"
		"branches      pmc2     0.00    0.00   0.00  0.00  0.00   0.00  0.00\n"
		"r0229         pmc3     0.00    0.00   0.00  0.00  0.00   0.00  0.00\n";
	const char *table = is_amd() ? amd : intel;
	struct process run = tool("run", "--asm", TWO_ADDS, "-e",
				  is_amd() ?
					  "instructions,cycles,branches,r0229" :
					  "instructions,cycles,branches,r82d0");

	ASSERT_EQ(0, run.status);
	EXPECT_CONTAINS(run.out, "Effective clock ");
	NEEDS_TEST_MACHINE("the figures are the model's");
	EXPECT_CONTAINS(run.out, "emulated");
	EXPECT_CONTAINS(run.out, table);
}

PMU_TEST(source_files_count_the_same_however_they_were_saved)
{
	const char *const files[] = {
		TEXT_FILE("nop\nnop\nnop\n"),
		TEXT_FILE("\xef\xbb\xbfnop\r\n\r\n\tNOP # caf\xc3\xa9\r\nnop"),
		TEXT_FILE(
			".intel_syntax noprefix\n.text\n.globl f\nf: nop; nop\n"
			"jmp g\n.globl g\ng:\n"),
	};

	for (size_t i = 0; i < LENGTH(files); i++)
		EXPECT_ABOUT(3, instructions(tool_json("run", files[i])));
}

PMU_TEST(machine_code_needs_no_assembler)
{
	setenv("PATH", "/nonexistent", 1);
	EXPECT_ABOUT(2, instructions(tool_json("run", "--code",
					       TEXT_FILE("\x90\x48\x01\xd8"))));
}

PMU_TEST(figures_are_per_copy_whatever_the_harness)
{
	EXPECT_ABOUT(2,
		     instructions(tool_json("run", "--asm", TWO_ADDS,
					    "--unroll", "7", "--loop", "13")));
	EXPECT_ABOUT(2, instructions(tool_json("run", "--asm", TWO_ADDS,
					       "--window", "rdpmc")));
	/* One copy and no loop has the empty baseline. */
	EXPECT_ABOUT(20, instructions(tool_json("run", "--init", "mov ecx, 10",
						"--asm", "2: dec ecx; jnz 2b",
						"--unroll", "1")));
	/* The empty baseline does not subtract the loop's two instructions. */
	EXPECT_ABOUT(2.5, instructions(tool_json("run", "--asm", TWO_ADDS,
						 "--unroll", "4", "--loop", "9",
						 "--baseline", "empty")));
}

PMU_TEST(statistics_come_from_the_samples)
{
	/* Every 50th sample has 200 more instructions. Warm-up takes some of them, by chance. */
	json_t *event = event_named(
		tool_json("run", "--unroll", "1", "-n", "5000", "--init",
			  "inc dword ptr [r14]; mov eax, [r14]; mov ebx, 50;"
			  "div ebx; mov ecx, 1; test edx, edx; jnz 2f;"
			  "mov ecx, 101; 2:",
			  "--asm", "2: dec ecx; jnz 2b"),
		"instructions");

	EXPECT_ABOUT(2, number_at(event, "min"));
	EXPECT_ABOUT(2, number_at(event, "median"));
	EXPECT_ABOUT(202, number_at(event, "p99"));
	EXPECT_ABOUT(202, number_at(event, "max"));
}

PMU_TEST(csv_keeps_labels_as_text)
{
	/* On AMD, instructions and cycles come first. */
	const char *row = is_amd() ? "\n\"'=1+\"\"x\"\",y\",pmc2,0x4300c4,0," :
				     "\n\"'=1+\"\"x\"\",y\",pmc0,0x4300c4,0,";
	struct process run = tool("run", "--asm", "nop", "--csv", "--config",
				  TEXT_FILE("C4.00 =1+\"x\",y\n"));

	ASSERT_EQ(0, run.status);
	EXPECT_CONTAINS(run.out, "name,counter,selector,pass,samples,overhead,"
				 "min,median,p99,max,");
	EXPECT_CONTAINS(run.out, row);
}

PMU_TEST(a_count_that_must_be_zero_comes_with_a_warning)
{
	struct process run = tool("run", "--asm", "nop", "-e", "branches:u");

	EXPECT_EQ(0, run.status);
	EXPECT_CONTAINS(run.err, "counts ring 3 only");
}

TEST_HARNESS_MAIN
