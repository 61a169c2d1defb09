# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # cache.sh sets vm_dir and item
#
# Debian's stock kernels, unpacked to look like a kernel's build directory.

# What follows linux-image- and linux-headers- in the name of the meta package.
declare -A kernel_flavours=(
	[6.1]=amd64
	[6.12]=6.12-amd64
	[6.12-rt]=6.12-rt-amd64
)

unpack_kernel() {
	local image headers common kbuild release

	apt_open
	image=$(apt_dependency "linux-image-$1" '^linux-image-')
	release=${image#linux-image-}
	headers=linux-headers-$release
	common=$(apt_dependency "$headers" '^linux-headers-.*-common')
	kbuild=$(apt_dependency "$headers" '^linux-kbuild-')
	apt_unpack . "$image" "$headers" "$common" "$kbuild"
	apt_close

	ln -s "usr/src/$headers" build
	sed -i "s|/usr/src/|$PWD/usr/src/|g" build/Makefile
	mkdir -p build/arch/x86/boot
	mv "boot/vmlinuz-$release" build/arch/x86/boot/bzImage
	mv "$(find . -type d -path "*/lib/modules/$release/kernel" -prune)" build/modules
}

prepare_kernel() {
	[[ -v kernel_flavours[$1] ]] || die "no kernel '$1'; there are: ${!kernel_flavours[*]}"
	# What the headers and kbuild packages depend on.
	need_packages make gcc gcc-12 libelf1 libssl3 pahole zlib1g
	cached "kernel-$1" "$(hash_files "$vm_dir/recipes/kernel.sh")" \
		unpack_kernel "${kernel_flavours[$1]}"
	realpath "$item/build"
}
