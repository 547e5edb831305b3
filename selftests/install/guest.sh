# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Usage, in a guest: bash selftests/install/guest.sh ROOT with-module|without-module
#
# The guests' part of selftests/install/packages. ROOT has zibs-dkms; the rest is installed here.
. selftests/vm/tap.sh

root=$1
read -r release </proc/sys/kernel/osrelease

in_root() {
	env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 chroot "$root" "$@"
}

installs() {
	local folder

	for folder in proc sys dev; do
		mount --rbind /$folder "$root/$folder"
	done
	echo 2 >/proc/sys/kernel/kptr_restrict
	in_root dpkg -i /debs/{zibs,libzibs0,libzibs-region0,libzibs-dev}.deb
}

loads() {
	[[ $(in_root modinfo -n zibs) == */"$release"/updates/dkms/zibs.ko* ]]
	in_root modprobe zibs
	[[ -d /sys/module/zibs ]]
}

# records SOURCE
records() {
	run 0 in_root zibs record --op -c 500000 -- split-work 200
	run 0 in_root zibs report
	matches "$stdout" "Source +$1"
	matches "$(grep -m 1 -E '^ *[0-9]+ +[0-9.]+%' <<<"$stdout")" ' split_60$'
}

doctor_says_why() {
	run 1 in_root modprobe zibs
	run 0 in_root zibs doctor --csv
	matches "$(grep ^module, <<<"$stdout")" \
		'warning,.*fatal error: linux/gone.h: No such file.*sudo dkms install'
}

check "dpkg installs the command and the libraries" installs
if [[ $2 == with-module ]]; then
	check "modprobe loads what DKMS built for $release" loads
	check "it records and reports through the module" records module
else
	check "doctor quotes the build's error" doctor_says_why
	check "it records and reports through perf" records perf
fi
finish
