# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# Regions on the model's core counters, by RDPMC and by read(), and in IBS samples.
. selftests/vm/medians.sh
. selftests/vm/figures.sh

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

each_group_gets_a_run() {
	run 0 zibs stat --exact --regions --json -M ipc,branch,l1d -e branches:u -- \
		"$workloads/regions" phases 2
	jq -en 'input | .runs == 1 and (.parts[] | select(.region == "c") |
		(.metrics + .events | map(select(.value != null) | .counted) | length > 10 and min == 100) and
		(.events["branches:u"].value - 400000 | fabs < 2000) and .events.region_calls.value == 10)' \
		<<<"$stdout"
}

without_rdpmc() {
	echo 0 >$rdpmc
	trap 'echo 1 >$rdpmc' EXIT
	is_exact
}

# Two system calls would take over a thousand of the kernel's instructions in each region. The rest
# of them are interrupts', whose number depends on the host, so they are counted and allowed for.
makes_no_system_call() {
	count instructions:u,instructions:k,interrupts,branches empty 2000
	declare -p value
	holds "${value[all:instructions:u]} / 2000 < 600"
	holds "${value[all:instructions:k]} < 2000 * 200 + 50000 * ${value[all:interrupts]}"
}

# For medians_agree. A region that one group had no turn in has no estimate of that group.
estimates() {
	local key

	value=()
	count '{instructions:u,cycles:u,branch_misses:u},{branches:u,cache_misses:u,cache_references:u,stalled_cycles_frontend:u}' naps 44 >&2
	for key in "${!value[@]}"; do
		((0 < ${counted[$key]} && ${counted[$key]} < 100)) || continue
		[[ $key != *:instructions:u ]] || echo "instructions ${value[$key]} 2000000"
		[[ $key != *:branches:u ]] || echo "branches ${value[$key]} 1000000"
	done
}

splits_ibs_samples() {
	local -A samples
	local number region all=0

	modprobe zibs
	run 0 zibs record --op --max-overhead 25 --all-user -c 50000 -- "$workloads/regions" phases 15
	run 0 zibs report --csv --sort region --where 'symbol == spin'
	while IFS=, read -r number _ region _; do
		samples[$region]=$number all=$((all + number))
	done < <(tail -n +2 <<<"$stdout")
	near_share "${samples[a]}" $all 40
	near_share "${samples[a/b]}" $all 30
	near_share "${samples[c]}" $all 20
}

check "RDPMC counts each region's instructions" is_exact
check "so does read()" without_rdpmc
check "with RDPMC, a region makes no system call" makes_no_system_call
check "groups that take turns are scaled, and marked" medians_agree 3 estimates
check "IBS samples are split by region" splits_ibs_samples
check "with --exact, no count is scaled" each_group_gets_a_run
finish
