# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# A regression planted in a rebuild comes out on top, from IBS samples at different periods.
. selftests/vm/figures.sh

finds_the_regression() {
	local rows

	record --all-user -c 50000 -o old.bin -- "$workloads/rebuilt" 12
	record --all-user -c 60000 -o new.bin -- "$workloads/regressed/rebuilt" 12
	run 3 zibs diff --csv --fail-above 10 old.bin new.bin
	matches "$stderr" 'regression: ops of grows, rebuilt: \+(4[5-9]|5[0-4])\.'
	mapfile -t rows <<<"$stdout"
	matches "${rows[2]}" '^cpu_time,1,,,[1-9]'
	matches "${rows[4]}" '^ops,0,grows,rebuilt,.*,more,'
	matches "$stdout" $'\nops,0,steady,rebuilt,[^\n]*,unclear,'
}

modprobe zibs
check "the function that grew in a rebuild is found, and the other is not" finds_the_regression
finish
