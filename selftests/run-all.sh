#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: run-all.sh BUILD KERNEL...
# Runs the unit tests here, and the rest in the test machine: on every shape, or on $SHAPES.
# $RT_KERNEL, if set, gets a single machine. With $WHOLE set, no machine leaves out a suite.
set -euo pipefail

build=$1
shift
logs=$build/test-logs
vm=selftests/vm/run.sh

main_kernel=${*: -1}
# It has the most that PREEMPT_RT could upset: IBT, two core types and placeholders.
rt_shape=lunarlake
# QEMU runs REP a step at a time, so clearing pages by the byte takes a fifth of a run.
fast_clearing='clearcpuid=erms init_on_alloc=0'

# tests_for SHAPE KERNEL
#
# The system tests are slow, so they get Haswell and the two shapes that are least like it.
# The kernel's version matters little to the model, or to how the tool treats a shape.
tests_for() {
	case $1,$2,${WHOLE:+whole} in
	nopmu,*) echo vm nopmu ;;
	*,whole | haswell,* | lunarlake,"$main_kernel", | zen2,"$main_kernel",)
		echo vm guest system lockdown
		;;
	*,"$main_kernel", | *,"${RT_KERNEL:-}",) echo vm guest ;;
	*) echo vm/linux_test.c "$(cd selftests && grep -L '"tool.h"' guest/*_test.c | xargs)" ;;
	esac
}

# run_logged NAME COMMAND...
run_logged() {
	local name=$1 log=$logs/$1.tap start=$SECONDS totals
	shift

	"$@" >"$log" 2>&1 || echo "not ok 0 $name exited with $?" >>"$log"
	totals=$(selftests/tally.sh <"$log" | tail -n 1) ||
		grep -vE '^(ok |#  RUN |# +OK )' "$log" || true
	printf '%-20s %4d s   %s\n' "$name" $((SECONDS - start)) "${totals//,/;}"
}

start_job() {
	while (($(jobs -rp | wc -l) >= $(nproc))); do
		wait -n
	done
	run_logged "$@" &
}

# start_machine SHAPE KERNEL
start_machine() {
	local tests limit=1800

	[[ $2 != debug ]] || limit=10800
	read -ra tests < <(tests_for "$@")
	start_job "$1-$2" $vm --shape "$1" --kernel "$2" --append "$fast_clearing" --timeout $limit -- \
		selftests/with-module.sh "$build" selftests/run-programs.sh "${tests[@]}"
}

rm -rf "$logs"
mkdir -p "$logs"
selftests/vm/prepare.sh qemu >/dev/null
echo "Each machine's TAP goes to $logs. The PMU is emulated."

# The longest first, so that no core is left idle at the end.
shapes=$(xargs -n 1 <<<"${SHAPES:-$($vm --list-shapes)}" |
	sed -E 's/^(haswell|lunarlake|zen2)$/ &/' | LC_ALL=C sort)
for shape in $shapes; do
	for kernel; do
		start_machine "$shape" "$kernel"
	done
	[[ $shape != "$rt_shape" || -z ${RT_KERNEL:-} ]] || start_machine "$shape" "$RT_KERNEL"
done
start_job readme selftests/install/readme.sh "$build"
start_job unit env RAWPMU_BUILD="$build" RAWPMU="$build/rawpmu" selftests/run-programs.sh unit
start_job install selftests/install/quick.sh "$build"
start_job offline selftests/install/offline.sh "$build"
wait

cat "$logs"/*.tap | selftests/tally.sh | tail -n 1
