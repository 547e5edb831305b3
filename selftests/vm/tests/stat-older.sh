# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# `zibs stat` on a Zen that counts no dispatch slots.
. selftests/vm/tap.sh

topdown_is_refused_and_its_substitute_works() {
	run 1 zibs stat -M topdown -- true
	matches "$stderr" 'came with Zen 4.*-M pipeline'
	run 0 zibs stat -M pipeline -- "$workloads/trouble" guess 1500
	matches "$stdout" 'branch_mpki +~?[0-9.]+ pki +HIGH'
	matches "$stdout" 'Bottleneck +probably mispredicted branches'
}

# Starting a program runs microcoded instructions, where the two ways of counting ops differ.
dispatched_ops_are_counted_as_retired_ones_are() {
	local -A model
	local ours perfs flight

	zenctl reset
	run 0 zibs stat --json -e '{dispatched_integer_ops,r08ab,r05f}:u' -- "$workloads/chase" 2048 50
	into model < <(zenctl events user)
	declare -p model
	read -r ours perfs flight < <(jq -r '[.events[].value | round] | join(" ")' <<<"$stdout")
	holds "$perfs < $ours && $ours <= ${model[dispatched_integer]}"
	holds "$ours * 100 > ${model[dispatched_integer]} * 99"
	# This is why zibs refuses the event by its name here.
	holds "$flight * 4 <= ${model[miss_cycles]} + 100 && $flight * 400 > ${model[miss_cycles]} * 99"
}

a_stream_is_probably_memory() {
	run 0 zibs stat -M pipeline -- "$workloads/stream" 4 6
	matches "$stdout" 'dram_read_pki +~?[0-9.,]+ pki +HIGH'
	matches "$stdout" 'Bottleneck +probably memory'
}

check "ops are dispatched as they are retired" dispatched_ops_are_counted_as_retired_ones_are
check "a stream is probably memory-bound" a_stream_is_probably_memory
check "top-down is refused, and its substitute works" topdown_is_refused_and_its_substitute_works
finish
