/* SPDX-License-Identifier: MIT */
/* Linux's harness, with time for a test under the sanitizers on a busy host. */
#include_next "kselftest_harness.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300
