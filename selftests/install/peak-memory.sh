#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: peak-memory.sh COMMAND...
# Prints the peak, in MB, of the resident memory of all processes together while
# the command runs. It is for a PID namespace that holds nothing else.
set -u

"$@" >&2 &
peak=0
while kill -0 $! 2>/dev/null; do
	pages=$(cat /proc/[0-9]*/statm 2>/dev/null | awk '{ sum += $2 } END { print sum }')
	((pages < peak)) || peak=$pages
	sleep 0.02
done
wait $! && echo $((peak * 4096 / 1000000))
