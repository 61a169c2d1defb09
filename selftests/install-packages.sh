#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: install-packages.sh PACKAGE...
# Installs those of the Debian packages that are missing.
set -euo pipefail

(($#)) || exit 0
if ! command -v dpkg-query >/dev/null; then
	echo "This is not Debian; assuming the equivalents of: $*" >&2
	exit 0
fi

find_missing() {
	local installed package

	installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
	missing=()
	for package; do
		[[ $'\n'$installed == *$'\n'"$package installed"* ]] || missing+=("$package")
	done
}

find_missing "$@"
((${#missing[@]})) || exit 0

# apt-get update fails rather than waits when another one runs, as under make -j.
exec {lock}</var/lib/dpkg
flock "$lock"
find_missing "$@"
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0)
((EUID == 0)) || apt=(sudo "${apt[@]}")

echo "Installing ${missing[*]}" >&2
# One unreachable third-party source should not stop the installation.
"${apt[@]}" update >&2 {lock}<&- || true
if ! output=$("${apt[@]}" install -y --no-install-recommends "${missing[@]}" 2>&1 </dev/null {lock}<&-); then
	printf '%s\nCould not install %s\n' "$output" "${missing[*]}" >&2
	exit 1
fi
