#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: with-module.sh BUILD COMMAND...
# Runs a command with rawpmu.ko loaded into the running kernel, and the tool on PATH.
set -euo pipefail

export RAWPMU_BUILD RAWPMU RAWPMU_KO=$PWD/rawpmu.ko
RAWPMU_BUILD=$(cd "$1" && pwd)
RAWPMU=$RAWPMU_BUILD/rawpmu
PATH=$RAWPMU_BUILD:$PATH
shift

if [[ -v RAWPMU_VM_KERNEL ]]; then
	RAWPMU_KO=$RAWPMU_BUILD/linux-$RAWPMU_VM_KERNEL/rawpmu.ko
else
	trap '[[ ! -d /sys/kernel/rawpmu ]] || rmmod rawpmu' EXIT
fi
[[ ${RAWPMU_VM_SHAPE:-} == nopmu ]] || insmod "$RAWPMU_KO"
"$@"
