#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

setup() {
	export MAKEFLAGS=''
	root="$BATS_TEST_TMPDIR/Jo's R&D #1"
	mkdir "$root"
}

@test "programs build against the installed library, shared and static" {
	make -s install PREFIX="$root"
	export PKG_CONFIG_PATH=$root/lib/pkgconfig
	cd "$root"
	cat >main.c <<-'END'
		#include <stdio.h>
		#include <zibs.h>
		int main(void)
		{
			struct zibs_reader *reader;
			struct zibs_error err;

			return zibs_reader_open("/dev/null", &reader, &err) == 0 || puts(zibs_version()) < 0;
		}
	END
	# pkg-config escapes its output, as a makefile's recipe needs.
	eval "cc -o shared main.c $(pkg-config --cflags --libs zibs)"
	eval "cc -o static main.c $(pkg-config --cflags --static --libs zibs) -static"
	[ "zibs $(LD_LIBRARY_PATH=lib ./shared)" = "$(bin/zibs --version)" ]
	[ "$(./static)" = "$(pkg-config --modversion zibs)" ]
}

@test "the installed command finds the library that --heap preloads" {
	make -s install PREFIX="$BATS_TEST_TMPDIR/usr"
	cd "$BATS_TEST_TMPDIR"
	[ "$(usr/bin/zibs record --heap -e page-faults:u -- printenv LD_PRELOAD)" = \
		"$(realpath usr/lib/zibs/libzibs-heap.so)" ]
}

@test "uninstall leaves only what was there" {
	mkdir "$root/lib"
	touch "$root/lib/libother.so"
	make -s install PREFIX="$root"
	make -s uninstall PREFIX="$root"
	[ "$(find "$root" -mindepth 1 -printf '%P ')" = 'lib lib/libother.so ' ]
}

@test "DESTDIR takes every file, readable by all, and no file names it" {
	umask 077
	make -s install install-module DESTDIR="$root" PREFIX='/opt/my zibs'
	[ -x "$root/opt/my zibs/bin/zibs" ]
	[ "$(cd "$root" && echo ./*/*)" = './etc/kernel ./opt/my zibs ./usr/src' ]
	[ -z "$(find "$root" -mindepth 1 ! -perm -444)" ]
	[ "$(grep -rlF "$BATS_TEST_TMPDIR" "$root")" = '' ]
	make -s uninstall uninstall-module DESTDIR="$root" PREFIX='/opt/my zibs'
	[ -z "$(ls -A "$root")" ]
}

@test "DKMS gets every source of the module, and nothing else" {
	make -s install-module DESTDIR="$root"
	diff <(cd "$root"/usr/src/zibs-* && find . -type f -printf '%P\n' | grep -v ^scripts/dkms/ | sort) \
		<(git ls-files dkms.conf Kbuild kmod | grep -v '/\.' | sort)
}

@test "it compiles with the headers of Linux 5.10 and glibc 2.31" {
	selftests/install/old-headers
}
