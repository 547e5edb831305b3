# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# The commands of the README and of the tutorial give what those pages say.
. selftests/shown/shown.sh
. selftests/vm/tap.sh

readme() {
	mkdir bin
	printf '#!/bin/sh\nexec %q 256 1000\n' "$workloads/chase" >bin/COMMAND
	chmod +x bin/COMMAND
	PATH=$PWD/bin:$PATH shown_run "$top/README.md" guest
}

# On a busy host the module may throttle, and diff then rightly refuses. Such a recording is made
# again through perf's driver, which guests never throttle.
tutorial() {
	# shellcheck disable=SC2317 # the page's commands call it
	zibs() {
		local words=$*

		command zibs "$@" 2>said || { cat said >&2 && return 1; }
		cat said >&2
		[[ $1 == record && $(<said) != *' 0 lost, 0 gaps;'* ]] || return 0
		# shellcheck disable=SC2086 # record's arguments have no blanks
		command zibs ${words/--max-overhead 25/--source perf}
	}
	mkdir -p build/tutorial
	ln -s "$BUILD"/tutorial/{before,after} build/tutorial
	shown_run "$top/Documentation/tutorial.md" guest
}

check "the tutorial finds the struct's member, and diff shows the gain" tutorial
check "the README's commands work" readme
finish
