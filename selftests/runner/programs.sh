# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# A test program is named by its source, below selftests/: guest/fault_test.c.

# list_programs FOLDER|PROGRAM...
list_programs() {
	local name sources

	for name; do
		sources=("selftests/$name")
		[[ ! -d selftests/$name ]] || sources=("selftests/$name"/*_test.c)
		printf '%s\n' "${sources[@]#selftests/}"
	done
}

# is_self_contained BUILD PROGRAM
#
# A program for the test machine that does not include tool.h, even indirectly, uses
# only the modules and the system. The compiler's list of headers shows that.
is_self_contained() {
	local headers=$1/selftests/${2%.c}.d

	[[ $2 != unit/* && -e $headers && $(<"$headers") != */tool.h* ]]
}
