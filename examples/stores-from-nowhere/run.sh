#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Why does while (1) {} do millions of stores?
# See docs/cases/stores-from-nowhere.md. Run it as root, with the module loaded.
set -eu
here=$(dirname "$0")
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
# From Skylake on, the name is mem_inst_retired.all_stores.
stores=${EVENTS:-mem_uops_retired.all_stores}

cc -O2 "$here/forever.c" -o "$out/forever"
rawpmu stat --duration "${DURATION:-9s}" -e "instructions,$stores" -- "$out/forever"
rawpmu run --asm 'jmp 1f; 1:' -e "instructions,$stores"
rawpmu selftest | tail -n 1
