# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For suites that judge a recording's figures. Sourced in place of tap.sh.
. selftests/vm/tap.sh

# An emulated NMI is slow, and slower on a busy host, so the module may throttle at any period.
# That thins the samples without biasing them: suites ask for few, and derive bounds from the count.
# A timer would measure QEMU and add its interrupts to the ops, so an event is always named.
record() {
	[[ " $* " == *' --fetch '* || " $* " == *' -e '* ]] || set -- --op "$@"
	run 0 zibs record --source module --max-overhead 25 "$@"
}

# count [REPORT_OPTION...]: sets counts[KEY] to the samples of each row, where KEY is the first sort
# field, and $total to their sum.
count() {
	local samples key

	declare -gA counts=()
	total=0
	zibs report --csv "$@" >report.csv
	while IFS=, read -r samples _ key _; do
		[[ $samples != samples ]] || continue
		key=${key:-none}
		counts[$key]=$((${counts[$key]-0} + samples))
		total=$((total + samples))
	done <report.csv
	declare -p counts
}

# top_row KEY: of what count() read last.
top_row() {
	local key

	{ read -r _ && IFS=, read -r _ _ key _; } <report.csv
	[[ $key == "$1" ]] || fail "the first row is '$key', not '$1'"
}

# near_share COUNT TOTAL PERCENT: within five standard errors, which chance exceeds once in a million.
near_share() {
	holds "(100 * $1 - $3 * $2) ** 2 <= 25 * $3 * (100 - $3) * $2"
}

# balances UNIT...: out.bin accounts for every sample that the model latched since `zenctl reset`.
# Leaves the last unit's totals in $samples, $filtered, $lost and $ring_full.
balances() {
	local unit value cpus
	local -A tally

	zibs info --json | jq -r '.cpu_count as $cpus | .events[] |
		"\(.name) \($cpus) \(.samples) \(.filtered) \(.lost) \(.lost_by.ring_full) \(.lost_by.foreign)"' \
		>totals
	for unit; do
		into tally < <(zenctl tally "$unit")
		declare -p tally
		# shellcheck disable=SC2034 # for the caller
		read -r _ cpus samples filtered lost ring_full value < <(grep "^ibs_$unit " totals)
		holds "$samples > 0"
		holds "${tally[latched]} == $samples + $filtered + $lost + ${tally[erased]}"
		# One start and one stop on each CPU.
		holds "${tally[erased]} <= 2 * $cpus"
		holds "${tally[armed]} + ${tally[faults]} + ${tally[driver_errors]} == 0"
		((value == 0)) || fail "$value $unit samples are blamed on another driver, and there is none"
	done
}

# chase_reads_as_dram THOUSANDS: of steps through an array eight times the size of the model's L3.
chase_reads_as_dram() {
	local start end

	record -c 10000 -- "$workloads/chase" 65536 "$1"
	read -r start end <<<"$stdout"
	count --sort level -w "symbol == chase && load && data_addr >= $start && data_addr < $end"
	local inside=$total dram=${counts[dram]-0}
	count -w 'symbol == chase && load && !return'
	holds "$inside >= 30 && $inside == $total"
	holds "$dram * 10 >= $inside * 8"
}
