# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The cache of built items, and messages, for the scripts of the test machine.

vm_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=$(realpath -m "${RAWPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rawpmu}")

speaker='test machine'

say() {
	echo "$speaker: $*" >&2
}

die() {
	say "$@"
	exit 1
}

need_packages() {
	"$vm_dir/../install-packages.sh" "$@"
}

# Prints a short hash of the contents of the files.
hash_files() {
	local sum

	sum=$(cat "$@" | sha256sum)
	echo "${sum:0:12}"
}

# cached NAME KEY BUILDER [ARG...]
#
# Sets $item to the directory for this NAME and KEY. If it is not complete,
# BUILDER fills it first, in a subshell that has it as working directory.
# Builders of one NAME never run at the same time.
cached() {
	local name=$1 key=$2
	shift 2

	item=$cache/$name-$key
	[[ ! -e $item/.complete ]] || return 0
	mkdir -p "$cache/locks"
	(
		if ! flock -n 9; then
			say "waiting for another build of $name"
			flock 9
		fi
		[[ ! -e $item/.complete ]] || exit 0
		rm -rf "$item"
		mkdir "$item"
		cd "$item" || exit
		("$@") >&2
		touch .complete
	) 9>"$cache/locks/$name"
}
