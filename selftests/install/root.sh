# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A Debian of its own, in the folder $root. To be sourced, from the top of the checkout.

# shellcheck source=selftests/vm/debian.sh
. selftests/vm/debian.sh
PATH=$PATH:/usr/sbin
root=''

step() {
	printf '\n=== %s\n' "$*"
}

# make_root SUITE: the least that debootstrap makes. It reaches the archive as this machine does.
make_root() {
	local mirror

	mirror=$(debian_mirror)
	step "debootstrap $1 into $root"
	unshare --mount debootstrap --variant=minbase "$1" "$root" "$mirror" >/dev/null ||
		die "debootstrap failed"
	cp /etc/hosts "$root/etc"
	apt-config dump | sed -nE '/^Acquire::(https?::Proxy|Check-)/p' >"$root/etc/apt/apt.conf.d/50host"
	# Packages must start no services.
	printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
	chmod +x "$root/usr/sbin/policy-rc.d"
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
	touch "$root/etc/zibs-root"
}

# use_root FOLDER SUITE: makes it, unless an earlier run has. Given '', it makes one that goes
# when the script ends: not in /tmp, which is often small or mounted nodev.
use_root() {
	((EUID == 0)) || die "debootstrap needs root; use sudo"
	if [[ $1 ]]; then
		root=$(realpath -m "$1")
	else
		root=$(mktemp -d /var/tmp/zibs-root.XXXXXX)
		trap 'rm -rf --one-file-system "$root"' EXIT
		chmod 755 "$root"
	fi
	if [[ -e $root/etc/zibs-root ]]; then
		grep -qx "VERSION_CODENAME=$2" "$root/usr/lib/os-release" ||
			die "$root holds another Debian than $2; name another folder"
		return
	fi
	[[ ! -e $root || ! $(ls -A "$root") ]] ||
		die "$root is neither empty nor a root that an earlier run finished making; name another"
	make_root "$2"
}

# inside COMMAND...: runs it in the root, without the right to load a module into this machine's
# kernel. The mounts end with the command. Not a mere chroot, where user namespaces are refused.
inside() {
	# shellcheck disable=SC2016 # for the inner shells
	unshare --mount env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
		DEBIAN_FRONTEND=noninteractive ${http_proxy:+"http_proxy=$http_proxy"} sh -ec '
		mount --bind "$0" "$0"
		cd "$0"
		for folder in proc sys dev; do
			mount --rbind /$folder $folder
		done
		pivot_root . mnt
		umount --lazy /mnt
		cd /
		exec setpriv --bounding-set -sys_module --inh-caps -sys_module "$@"' "$root" "$@" </dev/null
}

apt_inside() {
	inside apt-get -qq -y --no-install-recommends -o Dpkg::Use-Pty=0 "$@"
}
