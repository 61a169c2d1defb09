# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# TAP for tests in shell. The caller must not use `set -e`.

checks=0

# check FUNCTION [ARG...]
#
# Passes if each command in it does, and adds its output to $log. Bash ignores
# `set -e` below an `if` or `||`, so keep this out of those and look at $?.
check() {
	local output status

	output=$(
		exec 2>&1 </dev/null
		set -eE -o pipefail
		shopt -s inherit_errexit
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO failed: $BASH_COMMAND" >&2' ERR
		"$@"
	)
	status=$?
	printf '== %s\n%s\n' "$*" "$output" >>"${log:-/dev/null}"
	if ((status == 0)); then
		sed -n 's/^note: /# /p' <<<"$output"
		echo "ok $((++checks)) $*"
	else
		tail -n 40 <<<"$output" | sed 's/^/# /'
		echo "not ok $((++checks)) $*"
	fi
	return $status
}

# The plan comes last.
end_checks() {
	echo "1..$checks"
}

# says REGEX COMMAND...: it succeeds, and a line of its output matches.
says() {
	local output

	output=$("${@:2}" 2>&1) && grep -qE -e "$1" <<<"$output" && return
	printf '%s\nexpected success and: %s\n' "$output" "$1"
	return 1
}

# refuses REGEX COMMAND...: it fails, and a line of its output matches.
refuses() {
	local output

	! output=$("${@:2}" 2>&1) && grep -qE -e "$1" <<<"$output" && return
	printf '%s\nexpected failure and: %s\n' "$output" "$1"
	return 1
}
