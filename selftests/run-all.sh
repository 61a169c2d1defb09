#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: run-all.sh BUILD KERNEL...
# Runs the unit tests here, and the rest in the test machine: on every shape, or on $SHAPES.
set -euo pipefail

build=$1
shift
logs=$build/test-logs
vm=selftests/vm/run.sh

# The system tests are slow, and little in them depends on the PMU's generation.
folders_for() {
	case $1 in
	haswell) echo vm guest system lockdown ;;
	nopmu) echo vm nopmu ;;
	*) echo vm guest ;;
	esac
}

# run_logged NAME COMMAND...
run_logged() {
	local name=$1 log=$logs/$1.tap start=$SECONDS totals
	shift

	"$@" >"$log" 2>&1 || echo "not ok 0 $name exited with $?" >>"$log"
	totals=$(selftests/tally.sh <"$log" | tail -n 1) ||
		grep -vE '^(ok |#  RUN |# +OK )' "$log" || true
	printf '%-16s %4d s   %s\n' "$name" $((SECONDS - start)) "${totals//,/;}"
}

start_job() {
	while (($(jobs -rp | wc -l) >= $(nproc))); do
		wait -n
	done
	run_logged "$@" &
}

rm -rf "$logs"
mkdir -p "$logs"
selftests/vm/prepare.sh qemu >/dev/null
echo "Each machine's TAP goes to $logs. The PMU is emulated."

for shape in ${SHAPES:-$($vm --list-shapes)}; do
	read -ra folders < <(folders_for "$shape")
	for kernel; do
		start_job "$shape-$kernel" $vm --kernel "$kernel" --shape "$shape" --timeout 1800 -- \
			selftests/with-module.sh "$build" selftests/run-programs.sh "${folders[@]}"
	done
done
start_job unit env RAWPMU_BUILD="$build" RAWPMU="$build/rawpmu" selftests/run-programs.sh unit
start_job install selftests/install/quick.sh "$build"
wait

cat "$logs"/*.tap | selftests/tally.sh | tail -n 1
