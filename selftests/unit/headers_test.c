// SPDX-License-Identifier: MIT
/* The public headers: their layout, and the compilers that must take them. */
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

/* Limits may rise. module/abi.h checks the layout of the structs. */
TEST(the_abi_keeps_its_released_constants)
{
	static const char script[] =
		"constants() { cc -E -dD -P -xc \"$1\" | "
		"grep -E '^#define RAWPMU_|RAWPMU_\\w+ = ' | "
		"grep -vE '^#define RAWPMU_(MAX|MIN)_' | sort; }; "
		"for header in selftests/released/*/rawpmu.h; do "
		"constants $header | grep -q RAWPMU_IOC_INFO || exit; "
		"comm -23 <(constants $header) <(constants uapi/rawpmu.h); done";
	struct process changed = process_run(WORDS("bash", "-c", script));

	EXPECT_EQ(0, changed.status);
	EXPECT_STREQ("", changed.out);
}

TEST(the_region_table_grows_only_at_its_end)
{
	EXPECT_EQ(7912, offsetof(struct rawpmu_region_table, period));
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
