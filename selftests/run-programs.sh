#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: run-programs.sh FOLDER...
# Runs the tests of these folders of selftests/, here. Each prints its own TAP.
set -uo pipefail

for folder; do
	for source in "selftests/$folder"/*_test.c; do
		echo "# $source"
		# One that dies early has said nothing of its own failure.
		"$RAWPMU_BUILD/${source%.c}" || echo "not ok 0 $source exited with $?"
	done
done
