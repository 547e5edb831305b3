#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # for the inner shells
# scripts/install-packages on made-up systems, whose package managers only note what they are asked.

load synthetic

scripts=$BATS_TEST_DIRNAME/../../scripts

mock() {
	printf '#!/bin/bash\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# make_system OS_RELEASE MISSING...: it has every package but those.
make_system() {
	local program

	unshare --map-root-user --mount true || skip "this user cannot make namespaces"
	mkdir -p bin
	echo "$1" >os-release
	printf '%s\n' "${@:2}" >missing
	: >asked
	for program in awk bash comm dirname env grep realpath sed sort tr; do
		ln -sf "$(command -v $program)" bin
	done
	for program in apt-get dnf zypper pacman; do
		mock $program "[[ \$1 != -T ]] || exec grep -xFf $PWD/missing <(printf '%s\n' \"\$@\")
			echo $program \"\$@\" >>$PWD/asked"
	done
	mock rpm "! grep -qxF \"\$3\" $PWD/missing"
	mock dpkg-query "grep -hvxFf $PWD/missing $scripts/packages/*.txt | sed 's/.*/installed &, /'
		echo 'installed libdw-dev-t64, other, libdw-dev (= 1)'"
}

# as_user UID ARGUMENT...: the mocks are all the package managers that the script can find.
as_user() {
	unshare --map-root-user --mount sh -ec 'mount --bind os-release /etc/os-release
		exec unshare --map-user="$0" env PATH="$PWD/bin" "$@"' "$1" "$scripts/install-packages" "${@:2}"
}

@test "each system's manager is asked for what is missing, by its own names" {
	make_system ID=ubuntu libzip-dev libdw-dev
	as_user 0 build
	[[ $(tail -n 1 asked) == 'apt-get '*' install -y --no-install-recommends libzip-dev' ]]
	make_system $'ID=rocky\nID_LIKE="rhel centos fedora"' elfutils-devel sqlite
	as_user 0 build demo
	[[ $(<asked) == 'dnf install '*' elfutils-devel sqlite' ]]
	make_system $'ID=sles\nID_LIKE=suse' libjson-c-devel
	as_user 0 build
	[[ $(<asked) == 'zypper '*' install libjson-c-devel' ]]
	make_system ID=arch glib2
	as_user 0 build
	[ "$(<asked)" = 'pacman -S --needed --noconfirm glib2' ]
	make_system ID=arch nothing
	as_user 0 build
	[ ! -s asked ]
}

@test "a package that the system lacks is named, and so is where RHEL keeps more" {
	make_system ID=rhel zydis-devel
	run -0 as_user 0 build
	[[ $output == *"dnf did not install: zydis-devel."*EPEL* ]]
}

@test "a plain user without sudo gets the command, and one with it is spared that" {
	make_system ID=fedora libzip-devel
	run -1 as_user 1000 build
	[ "${lines[-1]}" = '  dnf install libzip-devel' ]
	[ ! -s asked ]
	mock sudo "echo sudo \"\$1\" >>$PWD/asked"
	as_user 1000 build
	[ "$(<asked)" = 'sudo dnf' ]
	[ "$(as_user 1000 --print module)" = 'dnf install dkms' ]
}

@test "an unknown system is told what is needed, and no manager is run" {
	make_system ID=void gcc
	run -0 as_user 0 build
	[[ $output == *"equivalents of Debian's gcc "* && ! -s asked ]]
}

@test "every package of the build has its equivalents" {
	cd "$scripts/packages"
	run -1 grep -vxFf <(awk 'NF == 4 { print $1 }' equivalents) build.txt demo.txt module.txt
}
