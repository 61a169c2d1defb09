# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # cache.sh sets vm_dir and item
#
# What QEMU boots, made from a kernel's build directory: "kernel" and "initramfs".

boot_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay msr)

decompress() {
	case $(od -An -tx1 -N2 "$1") in
	' fd 37') xz -dc --single-stream "$1" ;;
	' 28 b5') zstd -dcq "$1" ;;
	' 1f 8b') gzip -dc "$1" ;;
	*) cat "$1" ;;
	esac
}

read_number() {
	od -An -tu"$3" -j"$2" -N"$3" "$1"
}

# An emulated CPU takes seconds to decompress a kernel, so do it here if the
# result can be entered directly. The offsets are those of the x86 boot protocol.
unpack_image() {
	local image=$1/arch/x86/boot/bzImage setup_sectors offset length

	setup_sectors=$(read_number "$image" 0x1f1 1)
	offset=$(((setup_sectors + 1) * 512 + $(read_number "$image" 0x248 4)))
	length=$(read_number "$image" 0x24c 4)
	if grep -qs '^CONFIG_PVH=y' "$1/.config" &&
		grep -qE '^CONFIG_KERNEL_(XZ|ZSTD)=y' "$1/.config"; then
		# The last four bytes give the size, and are not part of the stream.
		dd if="$image" of=payload iflag=skip_bytes,count_bytes bs=1M status=none \
			skip="$offset" count=$((length - 4))
		decompress payload >kernel
		rm payload
	else
		cp "$image" kernel
	fi
}

# Adds a module after those that it needs. One that has no file is taken to be built in.
add_module() {
	local name=${1//-/_} file dependency

	[[ ! -e root/modules/$name.ko ]] || return 0
	file=$(grep -m1 -E "/${name//_/[-_]}\.ko(\.[a-z]+)?$" module-files) || return 0
	decompress "$file" >"root/modules/$name.ko"
	for dependency in $(PATH=$PATH:/usr/sbin modinfo -F depends "root/modules/$name.ko" | tr , ' '); do
		add_module "$dependency"
	done
	echo "$name.ko" >>root/modules/order
}

# Installing it would replace the host's own busybox and rebuild its initramfs.
download_busybox() {
	apt_open
	apt_unpack . busybox-static
	apt_close
}

build_boot_files() {
	local module

	need_packages cpio kmod xz-utils zstd
	cached busybox static download_busybox
	say "making the boot files for ${1##*/}"
	unpack_image "$1"

	mkdir -p root/{bin,modules,proc}
	cp "$item/bin/busybox" root/bin/
	install -m 755 "$vm_dir/init.sh" root/init
	: >root/modules/order
	find "$1/" -name '*.ko*' >module-files
	for module in "${boot_modules[@]}"; do
		add_module "$module"
	done
	(cd root && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
	rm -r root module-files
}

# prepare_boot KERNEL_DIRECTORY
prepare_boot() {
	local image=$1/arch/x86/boot/bzImage identity

	[[ -f $image ]] || die "$1 is not a built kernel: it has no arch/x86/boot/bzImage"
	identity=$(stat -c '%n %s %y' "$image")
	cached boot "$(hash_files - "$vm_dir"/{init.sh,recipes/boot.sh} <<<"$identity")" \
		build_boot_files "$1"
	echo "$item"
}
