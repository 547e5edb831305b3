# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# Usage, in a guest: bash selftests/install/dist-guest.sh UNPACKED_ARCHIVE MODULE
#
# The guest's part of selftests/install/dist: the main job, from the archive alone.
. selftests/vm/figures.sh

PATH=$1/bin:$PATH module=$2
read -r release </proc/sys/kernel/osrelease
echo 2 >/proc/sys/kernel/kptr_restrict

loads() {
	run 1 modprobe zibs
	# Or depmod would read thousands of Debian's modules.
	rm "/lib/modules/$release/kernel"
	cp "$module" "/lib/modules/$release/updates"
	depmod
	modprobe zibs
}

records_the_machine() {
	zenctl reset
	record_fetch_around sqlite3 :memory: '.parameter set @rows 20000' ".read $top/scripts/demo.sql"
}

names_sqlite() {
	run 0 zibs report --limit 10
	matches "$stdout" 'Source +module'
	matches "$stdout" sqlite3VdbeExec
	count --sort symbol --where 'comm == sqlite3'
	matches "$(grep -m 1 -E '^[^,]*,[^,]*,sqlite3' report.csv)" ,sqlite3VdbeExec,
	matches "${!counts[*]}" sqlite3Btree
}

check "modprobe loads the module that was built from the archive" loads
check "record --fetch takes the whole machine, until SIGINT" records_the_machine
check "report names SQLite's hot functions" names_sqlite
check "every sample is accounted for" balances fetch
[[ ! -s totals ]] || sed 's/^/# event, CPUs, samples, filtered, lost, ring full, foreign: /' totals
finish
