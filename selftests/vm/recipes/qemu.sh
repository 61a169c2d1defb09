# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # cache.sh sets vm_dir and item
#
# QEMU 7.2 with the PMU model. All checkouts share one build tree, so a change
# to the model recompiles little, and each version keeps its own binary.

qemu_build_packages=(gcc libc6-dev make meson ninja-build pkgconf python3 patch dpkg-dev rsync
	libglib2.0-dev libpixman-1-dev zlib1g-dev libfdt-dev libattr1-dev libcap-ng-dev)
qemu_options=(--target-list=x86_64-softmmu --without-default-features --enable-tcg
	--enable-fdt=system --enable-virtfs --enable-attr --enable-cap-ng --disable-debug-info
	--disable-docs --disable-tools --disable-install-blobs --disable-werror
	--disable-qom-cast-debug --disable-stack-protector --disable-pie --extra-ldflags=-no-pie
	--with-git-submodules=ignore --meson=meson)

configure_qemu() {
	need_packages "${qemu_build_packages[@]}"
	if [[ -n ${QEMU_SRC:-} ]]; then
		cp -a "$QEMU_SRC/." source
	else
		apt_open
		apt_unpack_source source qemu
		apt_close
	fi
	[[ $(<source/VERSION) == 7.2.* ]] || die "the model needs QEMU 7.2, not $(<source/VERSION)"
	cp -a source/target/i386 pristine-i386

	say "configuring QEMU"
	mkdir build
	if ! (cd build && ../source/configure "${qemu_options[@]}") >configure.log 2>&1; then
		tail -n 20 configure.log
		die "could not configure QEMU; see $PWD/configure.log"
	fi
}

# Passes on one in a hundred of ninja's lines of progress.
show_progress() {
	local line

	while IFS= read -r line; do
		if [[ $line =~ ^\[[0-9]+00/[0-9]+\] ]]; then
			say "building QEMU: ${BASH_REMATCH[0]}"
		fi
	done
}

# build_qemu MODEL_FILE...
build_qemu() {
	cached qemu-tree "$(hash_files - <<<"${qemu_options[*]} ${QEMU_SRC:-}")" configure_qemu
	need_packages "${qemu_build_packages[@]}"

	mkdir target
	cp -a "$item/pristine-i386" target/i386
	patch -s -p1 --no-backup-if-mismatch <"$vm_dir/qemu.patch"
	mkdir target/i386/model
	cp "$@" target/i386/model/
	# Unchanged files keep their times, so ninja leaves them alone.
	rsync -r --checksum --delete target/i386/ "$item/source/target/i386/"
	rm -r target

	say "building QEMU with the PMU model (minutes the first time)"
	if ! ninja -C "$item/build" -j "$(nproc)" qemu-system-x86_64 | tee build.log | show_progress; then
		tail -n 40 build.log | cut -c -200
		die "could not build QEMU; see $PWD/build.log"
	fi
	cp "$item/build/qemu-system-x86_64" .
}

prepare_qemu() {
	local model=("$vm_dir"/model/* "$vm_dir/model_control.h")

	cached qemu "$(hash_files "${model[@]}" "$vm_dir/qemu.patch" "$vm_dir/recipes/qemu.sh")" \
		build_qemu "${model[@]}"
	echo "$item/qemu-system-x86_64"
}
