# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # cache.sh sets vm_dir and item
#
# The parts of Linux's source that the build, the tests and the lint use.

linux_source=linux-source-6.12
linux_source_parts=(
	.clang-format
	scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
	tools/perf/pmu-events/arch/x86
	tools/testing/selftests/{kselftest.h,kselftest_harness.h,kselftest,run_kselftest.sh,lib.mk}
)

download_linux_tarball() {
	apt_open
	apt_unpack apt/root "$linux_source"
	mv "apt/root/usr/src/$linux_source.tar.xz" .
	apt_close
}

extract_linux_source() {
	need_packages xz-utils
	say "extracting from $linux_source"
	tar -xf "$1" -I 'xz -T0' --no-same-owner --strip-components=1 \
		"${linux_source_parts[@]/#/$linux_source/}"
}

prepare_linux_tarball() {
	cached linux-tarball "${linux_source##*-}" download_linux_tarball
	echo "$item/$linux_source.tar.xz"
}

prepare_linux_source() {
	local tarball

	tarball=$(prepare_linux_tarball)
	cached linux-source "$(hash_files "$vm_dir/recipes/linux-source.sh")" \
		extract_linux_source "$tarball"
	echo "$item"
}
