#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Why is the same program fast in one launch and slow in the next?
# See docs/cases/slow-launches.md. Run it as root, with the module loaded.
set -eu
here=$(dirname "$0")
out=$(mktemp -d)
# Haswell's names. 'rawpmu events machine_clears' finds those of another CPU.
events=${EVENTS:-uops_executed.core,uops_executed.stall_cycles,uops_retired.stall_cycles,\
int_misc.recovery_cycles,machine_clears.count,machine_clears.memory_ordering}

measure() {
	rawpmu run "$here/work.c" --call work --setup prepare --ring 3 \
		--launches "${LAUNCHES:-30}" -n "${SAMPLES:-10000}" -e "cycles,$events" "$@"
}

measure -o "$out/plain.rawpmu"
measure -o "$out/no-bypass.rawpmu" --no-store-bypass >/dev/null
measure -o "$out/no-aslr.rawpmu" --no-aslr >/dev/null
cd "$out"
rawpmu compare plain.rawpmu no-bypass.rawpmu no-aslr.rawpmu
echo
rawpmu compare --csv plain.rawpmu no-bypass.rawpmu no-aslr.rawpmu 2>/dev/null | awk -F, '
	BEGIN {
		say["gone"] = "the groups of launches vanished"
		say["none"] = "no groups of launches, and the plain run had none either"
		say["new"] = "groups of launches appeared"
		say["changed"] = "the groups of launches remain, in other sizes"
		say["noise"] = "the groups of launches did not surely change"
		say["unknown"] = "the launches could not be judged"
	}
	NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
	$1 == "cycles" && $column["launch_groups"] != "" {
		print $column["file"] ": " say[$column["launch_groups"]] "."
	}'
echo "The samples are in $out."
