#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: readme.sh BUILD
# Runs the README's commands as they are written, in a copy of the checkout: those
# that build, here; the others, in the test machine.
# shellcheck source-path=SCRIPTDIR disable=SC2317,SC2016 # check calls the tests; backticks are Markdown
set -u

here=$(dirname "${BASH_SOURCE[0]}")
source "$here/check.sh"
source "$here/copy-checkout.sh"

build=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS BUILD KERNELS KERNEL SHAPE

commands() {
	sed -n '/^```sh$/,/^```$/p' README.md | sed -e '/^```/d' -e '/^#/d' -e 's/  *# .*//'
}

# As if this machine ran the test machine's kernel, and without changing it.
on_this_machine() {
	KDIR=$(selftests/vm/prepare.sh kernel-6.12)
	export KDIR
	uname() { echo amd64; }
	sudo() { apt-get --simulate "${@:2}"; }
	eval "$1"
}

in_the_test_machine() {
	local table

	{
		echo 'sudo() { "$@"; }'
		commands | grep -vE '^(make|sudo apt)'
	} >script.sh
	selftests/vm/run.sh -- sh -ex script.sh | tee output.txt
	table=$(sed -n '/^Haswell (emulated)/,/^```$/p' README.md | grep -vE '^(```|Warm-up|$)')
	[[ $(wc -l <<<"$table") -gt 5 ]]
	diff /dev/null <(grep -vxFf output.txt <<<"$table")
}

copy_checkout "$build" "$work" || exit
cd "$work" || exit

# `make test` is what runs this.
while read -r command; do
	check on_this_machine "$command"
done < <(commands | grep -E '^(make|sudo apt)' | grep -vx 'make test')
check in_the_test_machine
end_checks
