# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # run-all.sh sets the variables
#
# Each program's output is kept in $logs/MACHINE/PROGRAM.tap. The cache keeps the times,
# and the output of those that passed, under the hash of their inputs.

passes=$cache/passed-tests
recorded_times=$cache/test-times
declare -A hashes

open_results() {
	mkdir -p "$passes"
	find "$passes" -type f -mtime +30 -delete
	touch "$recorded_times" "$work/started"
}

# hash_inputs MACHINE PROGRAM
hash_inputs() {
	hashes[$1 $2]=$(describe_inputs "$1" "$2" | digest)
	mkdir -p "$logs/$1/${2%/*}"
}

# recall_pass MACHINE PROGRAM
recall_pass() {
	local pass=$passes/${hashes[$1 $2]}

	[[ -e $pass ]] && cp "$pass" "$logs/$1/$2.tap" && cat "$pass" >>"$logs/$1+unchanged.tap"
}

# After an edit or a rebuild, the hashes may not describe what the programs read.
inputs_are_untouched() {
	[[ -z $(find . "$build" \( -name .git -o -samefile "$logs" \) -prune -o \
		! -type d -cnewer "$work/started" -print -quit) ]]
}

# keep_results LOG STATUS MACHINE PROGRAM...
#
# A kernel fault or a sanitizer's report fails the whole job, so no program of it has passed.
keep_results() {
	local log=$1 status=$2 machine=$3 untouched=false program tap pass

	! inputs_are_untouched || untouched=true
	for program in "${@:4}"; do
		tap=$logs/$machine/$program.tap pass=$passes/${hashes[$machine $program]}
		sed -n "\|^# selftests/$program\$|,\|^# selftests/$program took |p" "$log" >"$tap"
		if ((status)) || grep -q '^not ok ' "$tap" || ! has_ended "$tap"; then
			rm -f "$pass"
		elif $untouched; then
			cp "$tap" "$pass.$$" && mv "$pass.$$" "$pass"
		fi
	done
}

has_ended() {
	grep -qs '^ok \|^not ok ' "$1" && grep -q '^# selftests/.* took ' "$1"
}

# check_all_ran PLAN
check_all_ran() {
	local machine program

	while read -r machine program; do
		has_ended "$logs/$machine/$program.tap" || echo "not ok 0 $program gave no result on $machine"
	done <"$1"
}

# Writes lines of "SECONDS MACHINE PROGRAM", the slowest first.
record_times() {
	awk '/^# selftests\/.* took / {
		n = split(FILENAME, path, "/")
		print $4, path[n - 2], substr($2, length("selftests/") + 1)
	}' /dev/null "$logs"/*/*/*.tap | LC_ALL=C sort -rn >"$logs/times"
	awk '!seen[$2, $3]++' "$logs/times" "$recorded_times" >"$recorded_times.$$"
	mv "$recorded_times.$$" "$recorded_times"
}
