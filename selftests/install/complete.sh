#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: complete.sh LINE
# Prints what the installed completion offers at the end of the line.

# shellcheck source=/dev/null
source /usr/share/bash-completion/bash_completion
__load_completion rawpmu || exit

COMP_LINE=$1 COMP_POINT=${#1}
read -ra COMP_WORDS <<<"${1//=/ = }"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_rawpmu rawpmu "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" 2>/dev/null
printf '%s\n' "${COMPREPLY[@]}" | sort | paste -s -d ' '
