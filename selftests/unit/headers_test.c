// SPDX-License-Identifier: MIT
/* The public headers: their layout, and the compilers that must take them. */
#include <rawpmu.h>
#include <rawpmu_region.h>

#include "kselftest_harness.h"
#include "tool.h"

#define STRICTLY "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-Iuapi"

static bool compiles(const char *const *words)
{
	struct process compiler = process_run(words);

	printf("%s", compiler.err);
	return !compiler.status;
}

/* With no padding in either, fixed-width fields have the same offsets. */
TEST(the_abi_has_no_padding_for_64_or_32_bits)
{
	EXPECT_TRUE(compiles(
		WORDS("cc", STRICTLY, "-Wpadded", "-xc", "uapi/rawpmu.h")));
	EXPECT_TRUE(compiles(WORDS("cc", STRICTLY, "-Wpadded", "-m32",
				   "-I/usr/include/x86_64-linux-gnu", "-xc",
				   "uapi/rawpmu.h")));
}

TEST(the_abi_keeps_its_sizes)
{
	EXPECT_EQ(0xc010be03, RAWPMU_IOC_SAMPLE);
	EXPECT_EQ(144, sizeof(struct rawpmu_info));
	EXPECT_EQ(24, sizeof(struct rawpmu_claim));
	EXPECT_EQ(1248, sizeof(struct rawpmu_prepare));
	EXPECT_EQ(40, sizeof(struct rawpmu_room));
	EXPECT_EQ(24, sizeof(struct rawpmu_sample));
	EXPECT_EQ(128, sizeof(struct rawpmu_sampling));
	EXPECT_EQ(808, sizeof(struct rawpmu_start));
	EXPECT_EQ(40, sizeof(struct rawpmu_read));
	EXPECT_EQ(272, sizeof(struct rawpmu_snapshot));
	EXPECT_EQ(1056, sizeof(struct rawpmu_registers));
	EXPECT_EQ(7912, sizeof(struct rawpmu_region_table));
}

TEST(the_library_is_for_c_and_cplusplus)
{
	static const char program[] =
		"#include <librawpmu.h>\n"
		"int main(void) { struct rawpmu_request request = RAWPMU_REQUEST_INIT; return request.wait; }\n";
	const char *path = temporary_file(program, strlen(program));

	EXPECT_TRUE(compiles(WORDS("cc", STRICTLY, "-Iuserspace/include",
				   "-std=c99", "-xc", path)));
	EXPECT_TRUE(compiles(WORDS("c++", STRICTLY, "-Iuserspace/include",
				   "-std=c++11", "-xc++", path)));
}

TEST_HARNESS_MAIN
