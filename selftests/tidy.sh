#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: tidy.sh FILE COMPILER_FLAG...
# Runs clang-tidy, unless the cache knows that it has passed the very same input.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
shopt -s inherit_errexit

source "$(dirname "${BASH_SOURCE[0]}")/vm/cache.sh"

file=$1
shift

describe_input() {
	echo "$file $*"
	clang-tidy --version
	clang-tidy --dump-config "$file" --
	# The file itself, and every header that it includes.
	cc -M -MT '' "$@" "$file" | tr -d ':\134' | xargs cat
}

key=$(describe_input "$@" | sha256sum)
verdict=$cache/tidy/${key%% *}
[[ ! -e $verdict ]] || exit 0
clang-tidy --quiet "$file" -- "$@" 2>&1 | sed '/ generated\.$/d'
mkdir -p "$cache/tidy"
touch "$verdict"
