#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: event-lists.sh fetch|refresh BUILD [SOURCE]
# Indexes the event lists of the folder SOURCE into BUILD/events. Without a SOURCE,
# "fetch" downloads Debian's lists, and "refresh" stays offline and uses the last source.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
shopt -s inherit_errexit

action=$1 build=$2 from=${3:-}
indexer=$build/index-events to=$build/events record=$build/events.source
in_linux=tools/perf/pmu-events/arch/x86

# The tests need other parts of the same package, so one download serves both.
fetch() (
	here=$(dirname "${BASH_SOURCE[0]}")
	source "$here/../selftests/vm/cache.sh"
	source "$here/../selftests/vm/recipes/apt.sh"
	source "$here/../selftests/vm/recipes/linux-source.sh"
	speaker=rawpmu

	if [[ ! -e $cache/linux-tarball-${linux_source##*-}/.complete ]]; then
		command -v apt-get >/dev/null ||
			die "'make events' fetches Debian's $linux_source, and there is no apt here;" \
				"give it EVENT_SOURCE=LINUX/$in_linux, from any Linux tree"
		say "fetching the event lists: Debian's package $linux_source (about 150 MB)," \
			"from your apt mirror into $cache"
	fi
	linux=$(prepare_linux_source)
	echo "$linux/$in_linux"
)

is_current() {
	[[ $to/mapfile.csv -nt $indexer && -e $record && $from == "$(<"$record")" &&
		-z $(find -H "$from" -newer "$to/mapfile.csv") ]]
}

if [[ -z $from && $action == fetch ]]; then
	from=$(fetch)
elif [[ -z $from ]]; then
	[[ ! -e $record ]] || from=$(<"$record")
	if [[ -z $from || ! -r $from/mapfile.csv ]]; then
		[[ -e $to/mapfile.csv ]] ||
			echo "No event lists yet, so only generic and raw events work. 'make events' fetches them."
		exit 0
	fi
fi
if [[ ! -r $from/mapfile.csv ]]; then
	echo "rawpmu: $from has no mapfile.csv; EVENT_SOURCE should be LINUX/$in_linux" >&2
	exit 1
fi
! is_current || exit 0

# The old indexes stay until the new ones are whole.
echo "  INDEX   $to"
rm -rf "$to.new"
mkdir "$to.new"
"$indexer" "$from" "$to.new"
cp "$from/mapfile.csv" "$to.new"
rm -rf "$to"
mv "$to.new" "$to"
echo "$from" >"$record"
