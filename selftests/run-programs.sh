#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: run-programs.sh FOLDER|SOURCE...
# Runs these tests of selftests/, here. Each prints its own TAP, between a line with its
# name and a line with its time. $RAWPMU_BUILD is the build folder.
# shellcheck source-path=SCRIPTDIR
set -uo pipefail

source "${BASH_SOURCE[0]%/*}/runner/programs.sh"

tap=$(mktemp)
trap 'rm -f "$tap"' EXIT

run_program() {
	local binary=$RAWPMU_BUILD/selftests/${1%.c}

	if [[ $1 == *.sh ]]; then
		"selftests/$1" "$RAWPMU_BUILD"
	elif is_self_contained "$RAWPMU_BUILD" "$1"; then
		# Its hash leaves out the tool and the checkout, so it must not come to use them.
		env -C / -u RAWPMU -u RAWPMU_BUILD PATH="${PATH#"$RAWPMU_BUILD:"}" "$binary"
	else
		"$binary"
	fi
}

for program in $(list_programs "$@"); do
	start=${EPOCHREALTIME//[.,]/}
	echo "# selftests/$program"
	run_program "$program" | tee "$tap" || {
		status=$?
		# A program that dies early has not reported its own failure.
		grep -q '^not ok ' "$tap" || echo "not ok 0 selftests/$program exited with $status"
	}
	tenths=$(((${EPOCHREALTIME//[.,]/} - start) / 100000))
	echo "# selftests/$program took $((tenths / 10)).$((tenths % 10)) s"
done
