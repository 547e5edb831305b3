# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# The commands of the README and of the tutorial give what those pages say.
. selftests/shown/shown.sh
. selftests/vm/tap.sh

# Time follows the model's cycles, but only while recording, since the model slows all that it plays.
# shellcheck disable=SC2317 # the pages' commands call it
zibs() {
	local status=0

	[[ $1 == record ]] || { command zibs "$@"; return; }
	zenctl set clock_mhz=500
	command zibs "$@" || status=$?
	zenctl set clock_mhz=0
	return $status
}

readme() {
	mkdir bin
	printf '#!/bin/sh\nexec %q 256 1000\n' "$workloads/chase" >bin/COMMAND
	chmod +x bin/COMMAND
	PATH=$PWD/bin:$PATH shown_run "$top/README.md" guest
}

tutorial() {
	mkdir -p build/tutorial
	ln -s "$BUILD"/tutorial/{before,after} build/tutorial
	shown_run "$top/Documentation/tutorial.md" guest
}

check "the tutorial finds the struct's member, and diff shows the gain" tutorial
check "the README's commands work" readme
finish
