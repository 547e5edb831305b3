# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# From the source to a report, as a user goes. For a guest with --dkms; with --no-module it also
# compiles in the guest, which takes minutes.
. selftests/vm/figures.sh

# shellcheck source=dkms.conf
version=$(. "$top/dkms.conf" && echo "$PACKAGE_VERSION")
read -r release </proc/sys/kernel/osrelease

installs() {
	run 1 modprobe zibs
	# DKMS runs depmod, which would read thousands of Debian's modules.
	rm "/lib/modules/$release/kernel"
	mkdir "/usr/src/zibs-$version"
	cp -r "$top"/{dkms.conf,Kbuild,kmod} "/usr/src/zibs-$version"
	[[ ! $ZIBS_VM_DKMS_TREE ]] || cp -a "$ZIBS_VM_DKMS_TREE/zibs" /var/lib/dkms
	dkms install "zibs/$version" || fail "$(cat "/var/lib/dkms/zibs/$version/build/make.log")"
	matches "$(modinfo -n zibs)" /updates/dkms/zibs.ko
}

three_lines() {
	modprobe zibs
	record_fetch_around "$workloads/split" 300
	run 0 zibs report
	matches "$stdout" 'Source +module'
	matches "$(grep -m 1 -E '^ *[0-9]+ +[0-9.]+%' <<<"$stdout")" ' split_60$'
}

check "dkms install" installs
check "modprobe, record and report put the hot function on top" three_lines
finish
