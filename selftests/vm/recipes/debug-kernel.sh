# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # cache.sh sets vm_dir and item
#
# A small kernel with KASAN, UBSAN, lockdep, kmemleak and fault injection.

build_debug_kernel() {
	local dropped

	say "building the debug kernel, which takes about 20 CPU-minutes"
	tar -xf "$1" -I 'xz -T0' --no-same-owner --strip-components=1
	# The make that called us has variables and jobs of its own.
	unset MAKEFLAGS MFLAGS MAKELEVEL
	make -s KCONFIG_ALLCONFIG="$vm_dir/debug.config" allnoconfig
	if dropped=$(grep '^CONFIG' "$vm_dir/debug.config" | grep -vxFf .config); then
		die "the debug kernel lacks $dropped"
	fi
	make -s -j"$(nproc)" bzImage modules
}

prepare_debug_kernel() {
	local tarball

	need_packages make gcc bc bison flex libelf-dev libssl-dev xz-utils
	tarball=$(prepare_linux_tarball)
	cached kernel-debug "$(hash_files "$vm_dir"/{debug.config,recipes/debug-kernel.sh})" \
		build_debug_kernel "$tarball"
	echo "$item"
}
