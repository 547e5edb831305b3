# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# A regression planted in a rebuild comes out on top, from IBS samples at different periods.
. selftests/vm/figures.sh

# near_ops ESTIMATE OPS FILE: a sample comes after every so many ops, so a function's count is
# uncertain only by the samples that fell in other code meanwhile, which were filtered out. Allows
# five standard errors of their number.
near_ops() {
	local period filtered

	read -r period filtered < <(zibs info --json "$3" | jq -r '.events[0] | "\(.period) \(.filtered)"')
	holds "(($1 - $2) / $period) ** 2 <= 25 * ($filtered + 1)"
}

# A pass is two ops. One period taken for the other would be an error of a third or more.
finds_the_regression() {
	local rows before after change

	record --all-user -c 40000 -o old.bin -- "$workloads/rebuilt" 16
	record --all-user -c 60000 -o new.bin -- "$workloads/regressed/rebuilt" 16
	run 3 zibs diff --csv --fail-above 10 old.bin new.bin
	mapfile -t rows <<<"$stdout"
	matches "${rows[2]}" '^cpu_time,1,,,[1-9]'
	matches "${rows[4]}" '^ops,0,grows,rebuilt,([0-9]+)\.0*,([0-9]+)\.0*,.*,more,'
	before=${BASH_REMATCH[1]} after=${BASH_REMATCH[2]}
	near_ops "$before" 32000000 old.bin
	near_ops "$after" 48000000 new.bin
	matches "$stderr" 'regression: ops of grows, rebuilt: \+([0-9]+)\.([0-9])%'
	change=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
	holds "($change - 1000 * ($after - $before) / $before) ** 2 <= 1"
	matches "$stdout" $'\nops,0,steady,rebuilt,[^\n]*,unclear,'
}

echo 2 >/proc/sys/kernel/randomize_va_space
modprobe zibs
check "the function that grew in a rebuild is found, and the other is not" finds_the_regression
finish
