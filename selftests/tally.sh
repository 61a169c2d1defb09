#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Copies TAP, adds the totals, and fails unless something passed and nothing failed.
exec awk '
	{ print; fflush() }
	/^not ok / { failed++ }
	/^ok / { if (/# SKIP/) skipped++; else passed++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		exit failed || !passed
	}'
