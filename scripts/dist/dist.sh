# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2034 # for the scripts that source this, from the top of the checkout
#
# What a portable zibs is built from: an old C library to link against, and current libraries to
# link in. All come from Debian's archive into the cache, and nothing is installed.

# shellcheck source=selftests/vm/debian.sh
. selftests/vm/debian.sh
# shellcheck source=dkms.conf
. ./dkms.conf

build=$(realpath -m --relative-base=. "${BUILD:-build}")
name=zibs-$PACKAGE_VERSION-x86_64
multiarch=usr/lib/x86_64-linux-gnu

# RHEL 8's. Debian 11 has 2.31, the oldest in the archive; check-symbols makes up the difference.
oldest_glibc=2.28
old_suite=bullseye
# For elfutils 0.192, which reads zstd-compressed sections and .dwp files.
new_suite=trixie

# Every library in the command; GLib is in GIO's package.
# Debian has no static ISA-L, libzip or Zydis, so these are compiled here.
static_packages=(libbz2-dev libdw-dev libelf-dev libgio-2.0-dev libiberty-dev libisal-dev
	libjson-c-dev liblzma-dev libncurses-dev libnl-3-dev libnl-genl-3-dev libpcre2-dev
	libprotobuf-c-dev libsysprof-capture-4-dev libtraceevent-dev libxxhash-dev libzip-dev libzstd-dev
	libzycore-dev libzydis-dev zlib1g-dev)
static_libraries=(bz2 dw elf glib-2.0 iberty isal json-c lzma ncursesw tinfo nl-3 nl-genl-3 pcre2-8
	protobuf-c sysprof-capture-4 traceevent xxhash zip zstd Zydis z)

# The shared libraries are libzibs.so's, which the RPMs hold.
unpack_old_libc() {
	local link

	debian_unpack $old_suite . libc6 libc6-dev linux-libc-dev \
		libnl-3-200 libnl-genl-3-200 libxxhash0 libzstd1
	find . -lname '/*' | while read -r link; do
		ln -sfr "$PWD$(readlink "$link")" "$link"
	done
}

# Sets $sysroot.
use_old_libc() {
	cached old-libc unpack_old_libc
	sysroot=$ZIBS_CACHE/old-libc
}

# sources_of PACKAGE...: prints lines of SOURCE_PACKAGE=VERSION.
sources_of() {
	debian_apt_cache $new_suite show --no-all-versions "$@" | awk '
		$1 == "Package:" { source = $2; version = "" }
		$1 == "Source:" { source = $2; version = $3; gsub(/[()]/, "", version) }
		$1 == "Version:" { own = $2 }
		!NF { print source "=" (version ? version : own) }' | sort -u
}

# Of the checkout, what a build needs. Arguments are for tar.
tar_sources() {
	tar -c --exclude='*.o' --exclude='*.ko' --exclude='*.mod.c' --exclude='.*.cmd' "$@" \
		Makefile Kbuild dkms.conf ./*.md Documentation debian examples kmod lib rpm scripts tools \
		selftests/vm/debian.sh
}
