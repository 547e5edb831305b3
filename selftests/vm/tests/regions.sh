# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Regions on the model's core counters, by RDPMC and by read(), and in IBS samples.
. selftests/vm/tap.sh

rdpmc=/sys/bus/event_source/devices/cpu/rdpmc
declare -A value counted

# count EVENTS SCENE NUMBER: sets ${value[REGION:EVENT]}, and ${counted[...]} in percent.
count() {
	local key number share

	run 0 zibs stat --regions --csv -e "$1" -- "$workloads/regions" "${@:2}"
	while read -r key number share; do
		value[$key]=$number counted[$key]=$share
	done < <(awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$at["scope"] == "region" {
			printf "%s:%s %.0f %.0f\n", $at["region"], $at["name"], $at["value"], $at["counted"]
		}' <<<"$stdout")
}

# near KEY EXPECTED SLACK
near() {
	holds "${value[$1]} >= $2 - $3 && ${value[$1]} <= $2 + $3"
}

# A pass of the loop is two instructions, one of them a branch.
is_exact() {
	count instructions:u,branches:u phases 2
	near a:instructions:u 2800000 20000
	near a/b:instructions:u 1200000 10000
	near c:branches:u 400000 2000
	holds "${value[c:region_calls]} == 10 && ${counted[c:branches:u]} == 100"
}

without_rdpmc() {
	echo 0 >$rdpmc
	trap 'echo 1 >$rdpmc' EXIT
	is_exact
}

# The kernel's instructions count too: two system calls would take over a thousand.
makes_no_system_call() {
	count instructions,cycles,branches,branch_misses empty 2000
	holds "${value[all:instructions]} / 2000 < 600"
}

multiplexed_counts_are_scaled() {
	count '{instructions:u,cycles:u,branch_misses:u},{branches:u,cache_misses:u,cache_references:u,stalled_cycles_frontend:u}' sleepy 20
	holds "${counted[sleepy:branches:u]} > 20 && ${counted[sleepy:branches:u]} < 80"
	near sleepy:instructions:u 40000000 16000000
	near sleepy:branches:u 20000000 8000000
}

splits_ibs_samples() {
	modprobe zibs
	run 0 zibs record --max-overhead 25 --all-user -c 50000 -- "$workloads/regions" phases 15
	run 0 zibs report --csv --sort region --where 'symbol == spin'
	matches "$stdout" $'\n[0-9]+,(3[6-9]|4[0-3])[.0-9]*,a,[^\n]*\n[0-9]+,(2[6-9]|3[0-3])[.0-9]*,a/b,'
}

check "RDPMC counts each region's instructions" is_exact
check "so does read()" without_rdpmc
check "with RDPMC, a region makes no system call" makes_no_system_call
check "groups that take turns are scaled, and marked" multiplexed_counts_are_scaled
check "IBS samples are split by region" splits_ibs_samples
finish
