# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Planted sharing comes out on top of `zibs c2c`, and in the report's findings.
. selftests/vm/figures.sh

# There, one case shows that the inference works.
zen3=0
[[ $(</proc/cpuinfo) != *zen3* ]] || zen3=1

# A finding needs 30 transfers, and these runs have some 200. A busy host could get the module to
# throttle, but a guest never throttles perf's driver.
steady=(--source perf -c 20000)

# shared_as MODE MILLIONS [OPTION...]: records it, and sets $top_line to the first line's verdict,
# processes, and the workers' offsets and functions; or to nothing if they contend for no line. A
# sample may also catch the kernel clearing that page, or main() reading the result.
shared_as() {
	run 0 zibs record --op -o "$1.bin" "${@:3}" -- "$workloads/share" "$1" "$2"
	zibs c2c --json "$1.bin" >c2c.json
	top_line=$(jq -r 'select(any(.cache_lines[].accesses[]; .symbol // "" | test("^count_"))) |
		.cache_lines[0] | [.sharing, .processes] + ([.accesses[] | select(.symbol // "" | test("^count_")) |
		"\(.line_offset):\(.symbol)"] | unique) | join(" ")' c2c.json)
	echo "$top_line"
}

neighbours() {
	# The defaults need a longer run, which is made once. Each thread needs seven samples.
	if ((zen3)); then shared_as false 3 "${steady[@]}"; else shared_as false 16 --source module; fi
	matches "$top_line" '^false 1 0:count_left 8:count_right$'
	run 0 zibs c2c false.bin
	matches "$stdout" 'struct counters\.right \+8 +share\.c:[0-9]+ +count_right'
	((!zen3)) || matches "$stdout" 'inferred from addresses'
}

one_counter() {
	shared_as true 6 "${steady[@]}"
	matches "$top_line" '^true 1 0:count_together$'
	run 0 zibs report true.bin
	matches "$stdout" $'Findings\n1. True sharing: [^\n]* of struct counters.left '
}

processes() {
	shared_as processes 6 "${steady[@]}"
	matches "$top_line" '^false 2 0:count_left 8:count_right$'
	run 0 zibs report processes.bin
	matches "$stdout" $'Findings\n1. False sharing: [^\n]* of struct counters, at share.c'
}

nothing_shared() {
	shared_as "$1" 1 "${steady[@]}"
	matches "$top_line" '^$'
	holds "$(jq .samples c2c.json) > 50"
}

# The chase writes its array, which fits L3 but not L2, and then reads it back.
own_lines() {
	run 0 zibs record --op --all-user --source perf -c 4096 -- "$workloads/chase" 1024 2000
	count --sort hitm -w 'symbol == chase && level == l3'
	holds "${counts[1]} >= 200"
	run 0 zibs c2c
	matches "$stdout" '^No contended cache lines'
	run 0 zibs report -l 1
	matches "$stdout" $'Findings\n1. Loads [^\n]* in chase miss L2'
}

check "false sharing is found, with its members and lines" neighbours
if ((zen3)); then
	finish
	exit
fi
check "true sharing is told from it" one_counter
check "so is sharing between processes, at different addresses" processes
check "padded counters share nothing" nothing_shared padded
check "nor do two processes' copies at one address" nothing_shared private
check "nor does a thread that finds its own lines modified in L3" own_lines
finish
