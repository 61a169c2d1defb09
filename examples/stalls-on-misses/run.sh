#!/bin/sh
# SPDX-License-Identifier: MIT
#
# How can there be stalls on L2 misses, with no misses and no L1 stalls?
# See docs/cases/stalls-on-misses.md. Run it as root, with the module loaded.
set -eu
here=$(dirname "$0")
# Ivy Bridge's and Haswell's names.
events=${EVENTS:-cycle_activity.stalls_l1d_pending,cycle_activity.stalls_l2_pending,\
cycle_activity.stalls_ldm_pending,mem_load_uops_retired.l1_miss,mem_load_uops_retired.l2_miss}

rawpmu events 'cycle_activity.stalls_*'
rawpmu run "$here/chase.c" --call chase --setup link_lines --vary KIB=16,128,2048 \
	-n "${SAMPLES:-1000}" -e "cycles,$events"
