#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The real DKMS and its real kernel hook, on a made-up kernel whose "build" is a line of make. All
# that they write goes to overlays. selftests/install/packages does the same with Debian's kernels.

bats_require_minimum_version 1.5.0

release=9.9.9-made-up

setup() {
	export MAKEFLAGS='' PATH=$PATH:/usr/sbin
	((EUID == 0)) || skip 'it needs root, for overlays'
	[ -x /etc/kernel/postinst.d/dkms ] || skip 'dkms is not installed'
	[ -z "$(dkms status)" ] || skip "this machine's DKMS has modules of its own"
	layers=$BATS_TEST_TMPDIR
	mkdir -p "$layers"/{upper,work}/{usr,etc,var/lib}
	confined true || skip 'overlays cannot be mounted here'
	confined mkdir -p "/lib/modules/$release/build/include"
}

confined() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'for folder in /usr /etc /var/lib; do
			mount -t overlay -o "lowerdir=$folder,upperdir=$0/upper$folder,workdir=$0/work$folder" none $folder
		done
		mkdir -p "$0/modules" /lib/modules
		mount --bind "$0/modules" /lib/modules
		exec "$@"' "$layers" "$@"
}

kernel_builds_with() {
	printf 'all:\n\t@%s\nclean:\n' "$1" >"$layers/modules/$release/build/Makefile"
}

# As a kernel's package does, but only the hooks that concern DKMS.
install_kernel() {
	confined run-parts --exit-on-error --regex 'dkms|zibs' --arg=$release /etc/kernel/postinst.d
}

@test "a module that does not build fails neither its own install nor a kernel's" {
	kernel_builds_with 'echo "ring.c:1: error: a made-up fault"; false'
	run -0 confined make -s install-module
	[[ $output == *"does not build for Linux $release"*"zibs doctor"* ]]
	confined sh -c 'rm /var/lib/dkms/zibs/*/skip-autoinstall'
	run ! confined /etc/kernel/postinst.d/dkms $release
	install_kernel
	grep -q 'a made-up fault' "$layers"/upper/var/lib/dkms/zibs/*/failed-$release.log

	# shellcheck disable=SC2016 # for make
	kernel_builds_with 'cc -c -x c /dev/null -o $(M)/kmod/zibs.ko'
	install_kernel
	[ -e "$layers/modules/$release/updates/dkms/zibs.ko" ]
	[ -z "$(find "$layers/upper/var" -name 'failed-*')" ]

	confined make -s uninstall-module
	[ -z "$(find "$layers/upper" "$layers/modules" -name '*zibs*')" ]
}

@test "a kernel that lacks an option which the module needs is installed all the same" {
	confined make -s install-module
	kernel_builds_with false
	echo CONFIG_NET=y >"$layers/modules/$release/build/.config"
	install_kernel
	grep -q 'includes a BUILD_EXCLUSIVE directive' "$layers"/upper/var/lib/dkms/zibs/*/failed-$release.log
}

@test "DKMS's settings may use its variables" {
	confined mkdir -p /etc/dkms/framework.conf.d
	# shellcheck disable=SC2016 # for DKMS
	echo 'sign_file=/lib/modules/$kernelver/build/scripts/sign-file' |
		confined tee /etc/dkms/framework.conf.d/sign.conf
	kernel_builds_with false
	confined make -s install-module
	install_kernel
}

@test "uninstall-module leaves a copy and a checkout that lie beside the source" {
	rmdir "$layers/modules/$release/build/include"
	confined make -s install-module
	confined sh -ec 'cd /usr/src; cp -r zibs-[0-9]* zibs-kept; cp -r zibs-kept zibs-main; touch zibs-main/Makefile'
	confined make -s uninstall-module
	[ "$(confined sh -c 'cd /usr/src && echo zibs-*')" = 'zibs-kept zibs-main' ]
}
