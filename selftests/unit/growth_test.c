// SPDX-License-Identifier: MIT
/* Programs of other releases, and modules of earlier ones, against today's library. */
#include "kselftest_harness.h"
#include "lib/device/module_features.h"
#include "lib/measure/request.h"
#include "made_up.h"
#include "subjects.h"

#define old_client(...) \
	process_run(WORDS(built_subject("client-0.1.0"), __VA_ARGS__))

TEST(no_released_member_has_moved)
{
	struct process old = old_client("layout");

	EXPECT_GT(strlen(old.out), 200);
	EXPECT_STREQ(old.out,
		     process_run(WORDS(built_subject("client"), "layout")).out);
}

TEST(a_program_built_from_the_released_headers_works)
{
	EXPECT_STREQ(
		"instructions 93.0, change 0.0\n",
		old_client("load",
			   "selftests/unit/result_fixtures/1-function.rawpmu")
			.out);
	/* The request reaches the assembler, which needs no module. */
	EXPECT_TRUE(process_refused(old_client("measure", "nonsense"), 2,
				    WORDS("nonsense")));
}

TEST(a_longer_request_is_taken_unless_it_sets_what_we_lack)
{
	struct {
		struct rawpmu_request request;
		uint64_t later;
	} theirs = { RAWPMU_REQUEST_INIT };
	struct rawpmu_request ours;
	struct rawpmu_error error;

	theirs.request.size = sizeof(theirs);
	theirs.request.loop = 7;
	EXPECT_EQ(RAWPMU_OK,
		  rawpmu_request_adopt(&ours, &theirs.request, &error));
	EXPECT_EQ(7, ours.loop);
	EXPECT_EQ(sizeof(ours), ours.size);

	theirs.later = 1ULL << 63;
	EXPECT_EQ(RAWPMU_BAD_INPUT,
		  rawpmu_request_adopt(&ours, &theirs.request, &error));
	EXPECT_TRUE(says(error.message, "does not have"));

	theirs.request.size = offsetof(struct rawpmu_request, context);
	EXPECT_EQ(RAWPMU_BAD_INPUT,
		  rawpmu_request_adopt(&ours, &theirs.request, &error));
	EXPECT_TRUE(says(error.message, "RAWPMU_REQUEST_INIT"));
}

TEST(a_module_is_not_asked_for_what_it_lacks)
{
	const struct rawpmu_info info = { .features = ~RAWPMU_FEATURE_IMAGE };
	struct rawpmu_request request = RAWPMU_REQUEST_INIT;
	struct rawpmu_error error;

	request.ring = 0;
	EXPECT_EQ(RAWPMU_OK,
		  rawpmu_features_require(
			  &info, rawpmu_request_features(&request), &error));
	request.function = "f";
	EXPECT_EQ(RAWPMU_FAILED,
		  rawpmu_features_require(
			  &info, rawpmu_request_features(&request), &error));
	EXPECT_TRUE(says(error.message, "cannot load a C function"));
	request.ring = 3;
	EXPECT_EQ(RAWPMU_OK,
		  rawpmu_features_require(
			  &info, rawpmu_request_features(&request), &error));
}

TEST_HARNESS_MAIN
