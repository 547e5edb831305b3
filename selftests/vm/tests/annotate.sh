# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# A line that misses and a branch that is mispredicted, both planted, come out on top.
. selftests/vm/figures.sh

line_that() {
	echo "tally.c:$(grep -n "/\* $1 \*/" "$top/selftests/workloads/tally.c" | cut -d: -f1)"
}

hottest_lines() {
	local first_two rate branches mispredicted

	record --all-user -c 12288 -- "$workloads/tally" 2000
	run 0 zibs annotate
	matches "$stdout" $'(^|\n)tally in tally '
	first_two=$(grep -m2 '%.* tally\.c:[0-9]*  ' <<<"$stdout")
	matches "$first_two" "(9[0-9]|100)\.[0-9]+% [^"$'\n'"]* dram [0-9]+% +$(line_that misses) "
	matches "$first_two" " ([0-9]+)\.[0-9]+% +$(line_that mispredicts) "
	rate=${BASH_REMATCH[1]}
	count --sort mispredicted -w "branch && line == \"$(line_that mispredicts)\""
	branches=$total mispredicted=${counts[1]}
	holds "$branches >= 50 && $rate == 100 * $mispredicted / $branches"
	near_share "$mispredicted" "$branches" 50
}

by_line() {
	count --sort line --weight latency -w 'dso == tally'
	top_row "$(line_that misses)"
	count --sort line --weight mispredictions -w 'dso == tally'
	top_row "$(line_that mispredicts)"
}

modprobe zibs
check "annotate, with no options, has both lines first" hottest_lines
check "report --sort line ranks each first by its cost" by_line
finish
