#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154 # /job sets the variables
#
# Process 1 of the guest. It runs the job and reports its status on the second
# serial port. If it fails it exits, and the kernel panics.
set -e

# Shows a directory of the host at the same path. Changes stay in memory.
share() {
	layer=$((layer + 1))
	mkdir -p "/layers/$layer/lower" "/layers/$layer/upper" "/layers/$layer/work" "/guest$1"
	mount -o bind "/host$1" "/layers/$layer/lower"
	chmod "$(stat -c %a "/host$1")" "/layers/$layer/upper"
	mount -t overlay overlay "/guest$1" \
		-o "lowerdir=/layers/$layer/lower,upperdir=/layers/$layer/upper,workdir=/layers/$layer/work"
}

mount_guest() {
	mkdir /host /layers /guest
	mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
	mount -t tmpfs layers /layers
	mount -t tmpfs -o mode=755 root /guest
	cd /guest
	mkdir -p dev proc root run sys tmp var/tmp
	chmod 1777 tmp var/tmp
	ln -s usr/bin usr/sbin usr/lib usr/lib32 usr/lib64 .
	layer=0
	for_each_share share

	mount -t proc proc proc
	mount -t sysfs sysfs sys
	mount -t securityfs securityfs sys/kernel/security
	mount -t debugfs debugfs sys/kernel/debug
	mount -t tracefs tracefs sys/kernel/tracing
	mount -t devtmpfs devtmpfs dev
	mkdir dev/pts dev/shm
	mount -t devpts -o gid=5,mode=620,ptmxmode=666 devpts dev/pts
	mount -t tmpfs shm dev/shm
	ln -s /proc/self/fd dev/fd
	ln -s fd/0 dev/stdin
	ln -s fd/1 dev/stdout
	ln -s fd/2 dev/stderr
}

# The host announces its ports some time after the driver has loaded.
await_port() {
	until [ -e "$1" ]; do
		sleep 0.01
	done
}

run_on_terminal() {
	await_port /dev/vport0p0
	# Opening the console resets its size, so keep it open.
	exec <>/dev/hvc0
	stty rows "$rows" cols "$columns"
	setsid -c /usr/bin/env "$@" >&0 2>&0 || status=$?
}

# The port can be open only once, so the job gets a pipe, where /dev/stdout works.
run_on_pipe() {
	await_port /dev/vport0p1
	mkfifo -m 666 /run/output
	cat /run/output >/dev/vport0p1 &
	setsid /usr/bin/env "$@" </dev/null >/run/output 2>&1 || status=$?
	# Anything left in the background would keep the pipe open.
	killall5 -9 || true
	wait
}

# shellcheck source=/dev/null
. /job

if [ "$1" != in-guest ]; then
	# The shell finds its built-in commands through /proc/self/exe.
	/bin/busybox mount -t proc proc /proc
	while read -r module; do
		insmod "/modules/$module"
	done </modules/order
	mount_guest
	cp /init /job /guest/
	cp /bin/busybox /guest/run/
	exec switch_root /guest /run/busybox sh /init in-guest
fi

rm /init /job
echo on >/sys/module/msr/parameters/allow_writes
hostname test-machine
cd "$directory"
status=0
with_job "$runner"
echo "status $status" >/dev/ttyS1
reboot -nf
