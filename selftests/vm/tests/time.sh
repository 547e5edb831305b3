# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# With the clock following the model's cycles, a default recording ranks stalled code first.
. selftests/vm/figures.sh

# leads FUNCTION RECORD_OPTION...: with the share of the time that the model's cycles give it. One
# CPU does all the work, since the clock is exact for only one.
leads() {
	local adding stalling elapsed first ops_first slow both

	run 0 taskset -c 1 zibs record --all-user "${@:2}" -- "$workloads/stalls" "$1"
	read -r adding stalling elapsed <<<"$stdout"
	holds "$elapsed * 100 >= ($adding + $stalling) * 99"
	run 0 zibs report --json --where 'dso == stalls'
	read -r first ops_first slow both finding < <(jq -r --arg slow "$1" '
		.events[0].timer.samples as $all |
		def timed(name): .rows[] | select(.symbol == name) | .time_share * $all / 100 | round;
		[.rows[0].symbol, (.rows | max_by(.share).symbol), timed($slow),
			timed($slow) + timed("add"), (.findings[0] | "\(.kind) in \(.symbol)")] | @tsv' \
		<<<"$stdout")
	matches "$first $ops_first" "^$1 add$"
	holds "$both >= 200"
	near_share "$slow" "$both" $((100 * stalling / (adding + stalling)))
}

stores_lead() {
	leads fill --source perf -c 8000
	matches "$finding" '^stores in fill$'
}

misses_lead() {
	leads walk --source module -g
	run 0 zibs export -f folded -o - --where 'dso == stalls'
	matches "$(sort -k2nr <<<"$stdout" | head -n 1)" 'main;([^;]*cycles_of[^;]*;)?walk [0-9]+$'
}

modprobe zibs
check "perf: store-bound code leads the report and the findings" stores_lead
check "module, with -g: code that waits for DRAM leads the report and the flame graph" misses_lead
finish
