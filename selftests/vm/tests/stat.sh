# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# shellcheck disable=SC2016 # jq's variables
# `zibs stat` on the model's core counters, with the NMI watchdog holding one of the six.
. selftests/vm/tap.sh

declare -A model value counted

# count OPTION... -- COMMAND: sets value[NAME] and counted[NAME], in whole numbers.
# ${user[@]} may name who runs it.
count() {
	local name number share

	"${user[@]}" zibs stat --json "$@" >stat.json
	jq -r '(.metrics + .events | to_entries[] |
		select(.value.value) | "\(.key) \(.value.value | round) \(.value.counted | round)")' \
		stat.json >figures
	while read -r name number share; do
		value[$name]=$number counted[$name]=$share
	done <figures
	declare -p value counted
}

read_model() {
	into model < <(zenctl events user)
	declare -p model
}

within() {
	holds "$2 > 0 && ($1 - $2) * 100 <= $3 * $2 && ($2 - $1) * 100 <= $3 * $2"
}

user=()
chase=("$workloads/chase" 2048 50)

# Only the workload runs in user mode while a counter counts, but for zibs's own trial of them.
counts_equal_perfs_and_the_models() {
	local number name

	zenctl reset
	count -e '{instructions,branch-misses,loads,r0229,cpu/event=0xc2/}:u' -- "${chase[@]}"
	read_model
	holds "${counted[instructions:u]} == 100"
	within "${value[instructions:u]}" "${model[retired]}" 1
	within "${value[loads:u]}" "${model[loads]}" 1
	within "${value[branch-misses:u]}" "${model[branches_mispredicted]}" 5
	perf stat -x, -o counts -e '{instructions,r0229,branches}:u' -- "${chase[@]}"
	value[branches:u]=${value[cpu/event=0xc2/:u]}
	while IFS=, read -r number _ name _; do
		within "${value[${name%:u}:u]}" "$number" 1
	done < <(grep '^[0-9]' counts)
	[[ $(grep -c '^[0-9]' counts) == 3 ]]
}

# Six events would open as one group, and never run. The last is instructions again, under a mask
# that the model ignores. How near each estimate comes depends on the host, but the two take turns,
# so what they were scaled up from makes the whole count, and their shares the whole time.
the_watchdog_leaves_five_counters() {
	local instructions share

	[[ $(</proc/sys/kernel/nmi_watchdog) == 1 ]] || skip 'the watchdog is off'
	zenctl reset
	count -e '{cycles,instructions,branches,loads,stores,r1c0}:u' -- "$workloads/trouble" guess 1500
	read_model
	read -r instructions share < <(jq -r '[.events["instructions:u", "r1c0:u"]] |
		"\(map(.value * .counted / 100) | add | round) \(map(.counted) | add | round)"' stat.json)
	holds "${counted[instructions:u]} < 100 && ${counted[r1c0:u]} < 100 && $share == 100"
	within "$instructions" "${model[retired]}" 1
}

# A busy host can keep a short command waiting for its files most of the time, and zibs then says so.
bottleneck_is() {
	jq -en --arg kind "$1" 'input |
		.bottleneck == if .metrics.cpus_utilized.value < 0.5 then "waiting" else $kind end' stat.json
}

a_pointer_chase_is_memory_bound() {
	count -- "$workloads/chase" 16384 1500
	bottleneck_is memory
	holds "${value[backend_bound_memory]} > 60 && ${value[ipc]} == 0"
}

a_user_sees_a_random_branch_in_user_mode() {
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	user=(as_tester)
	count -- "$workloads/trouble" guess 1500
	bottleneck_is bad-speculation
	holds "${value[bad_speculation]} > 40"
	grep -q '"user_only": true' stat.json
}

like_pmus_add_up() {
	local boxes

	modprobe amd_uncore
	boxes=(/sys/bus/event_source/devices/amd_umc_*)
	count --exact -M branch,l1d -e 'amd_umc/event=0,name=all/,amd_umc_0/event=0,name=first/' -- sleep 0.3
	holds "${#boxes[@]} > 1 && ${counted[branch_mpki]} == 100 && ${counted[l1d_mpki]} == 100"
	within "${value[all]}" "${#boxes[@]} * ${value[first]}" 20
}

sockets_have_their_l3_memory_and_power() {
	modprobe rapl
	count -a --per-socket -M l3_miss_rate,memory,package_watts,idle -- "${chase[@]}"
	holds "${value[l3_lookups]} > 30000 && ${value[dram_bytes]} > 2 ** 20"
	holds "${value[package_watts]} > 0 && 0 < ${value[idle_share]} && ${value[idle_share]} < 100"
	jq -en 'input | .parts[0].events.dram_bytes.value == .events.dram_bytes.value' stat.json
}

check "counts equal perf's and the model's" counts_equal_perfs_and_the_models
check "beside the watchdog, six events take turns and are scaled" the_watchdog_leaves_five_counters
check "a pointer chase is memory-bound" a_pointer_chase_is_memory_bound
check "a user sees a random branch's bad speculation" a_user_sees_a_random_branch_in_user_mode
check "sockets have their L3, memory traffic and power" sockets_have_their_l3_memory_and_power
check "a name without its number adds up the PMUs, and --exact scales nothing" like_pmus_add_up
finish
