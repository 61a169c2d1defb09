# SPDX-License-Identifier: MIT
# shellcheck shell=bash

# copy_checkout BUILD FOLDER
#
# The copy gets the objects that are already built, to save a minute, but no event lists.
copy_checkout() {
	local part

	mkdir -p "$2/build"
	tar -c --format=posix --exclude=.git --exclude=./build --exclude="./$1" . | tar -x -C "$2"
	for part in userspace module examples linux-6.12; do
		[[ ! -e $1/$part ]] || cp -a "$1/$part" "$2/build"
	done
}
