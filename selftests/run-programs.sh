#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: run-programs.sh FOLDER|SOURCE...
# Runs these tests of selftests/, here. Each prints its own TAP.
set -uo pipefail

tap=$(mktemp)
trap 'rm -f "$tap"' EXIT

for name; do
	sources=("selftests/$name")
	[[ ! -d selftests/$name ]] || sources=("selftests/$name"/*_test.c)
	for source in "${sources[@]}"; do
		echo "# $source"
		"$RAWPMU_BUILD/${source%.c}" | tee "$tap" && continue
		status=$?
		# One that dies early has said nothing of its own failure.
		grep -q '^not ok ' "$tap" || echo "not ok 0 $source exited with $status"
	done
done
