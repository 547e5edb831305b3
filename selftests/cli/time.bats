#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The timer beside IBS Op: it ranks the rows, and is no event of its own.
# shellcheck disable=SC2016,SC2154 # messages have backquotes; bats and synthetic.bash set these

load synthetic

# Of 100 ops, compute has 90 and chase 10. Of 200 ms, they have 40 and 100, and clear has 60.
synthesize_timed() {
	synthesize "${1:-out.bin}" <<-END
		event kind=op period=1000 stacks=1
		event kind=timer period=1000000 stacks=1 beside=1
		function at=0x1000 name=compute
		function at=0x2000 name=chase
		function at=0x3000 name=clear
		function at=0x4000 name=main
		samples count=90 ip=0x1000 stack=0x4010 $hit
		samples count=10 ip=0x2000 stack=0x4010 $dram
		samples event=1 count=40 ip=0x1000 stack=0x4010
		samples event=1 count=100 ip=0x2004 stack=0x4010
		samples event=1 count=60 ip=0x3000 stack=0x4010 cpu=1
		${2:-}
	END
}

# shows COLUMNS ROWS OPTION...: of the report. Rows are parted by commas.
shows() {
	report_gives "[.rows[] | [$1] | map(tostring) | join(\" \")] | join(\", \")" "${@:2}"
}

@test "time ranks one table, and adds nothing to samples" {
	synthesize_timed
	shows '.symbol, .time_share, .share, .samples, .event' \
		'chase 50 10 10 ibs_op, clear 30 0 0 ibs_op, compute 20 90 90 ibs_op'
	jq -e '.events | length == 1 and .[0].samples == 100 and .[0].timer.samples == 200' out.json
	shows .symbol 'chase, clear, compute' --weight time
	shows .symbol 'compute, chase, clear' --weight ops
	run -0 zibs report --symfs .
	[[ $output =~ Time\ +\+/-\ +Samples\ +Ops.*\ 50.00%\ +6.86%\ +10\ +10.00%[^$'\n']*chase ]]
}

@test "a narrow terminal keeps time, ops and the name, and drops reasons" {
	synthesize_timed out.bin "function at=0x5000 name=a_name_of_twenty_cells
		samples count=9 ip=0x5000 stack=0x4010 $mispredicted"
	for width in 60 80 100; do
		run -0 on_terminal $width 'NO_COLOR=1 PAGER= zibs report --symfs .'
		[ "$(grep -v Next: <<<"$output" | wc -L)" -le $width ]
		[[ $output == *Time*Ops*a_name_of_twenty_cells* ]]
	done
	[[ $output == *Latency*Miss*Mispred* ]]
}

@test "time is null under a key or a condition that only IBS has" {
	synthesize_timed
	shows '.level, .time_share' 'l1 null, dram null' --sort level
	shows '.symbol, .time_share' 'compute null, chase null' --where 'load || cpu == 1'
	shows '.event, .time_share' 'ibs_op null' --sort event
	shows '.symbol, .time_share' 'clear 100' --where 'cpu == 1'
	shows '.cpu, .time_share' '0 70, 1 30' --sort cpu
}

@test "without a timer beside Op, time is the timer's own share, or null" {
	synthesize_ops
	shows '.symbol, .time_share' 'compute null, chase null, decide null' --weight time
	refused 1 'no timer' report --weight time_share
	synthesize_timed
	shows '.samples, .time_share, .event' \
		'100 50 cpu-clock, 60 30 cpu-clock, 40 20 cpu-clock' --event timer
}

@test "totals, trees and exports go by time, unless ops are asked for" {
	synthesize_timed
	shows '.symbol, .total_time_share, .total_share' \
		'main 100 100, chase 50 10, clear 30 0, compute 20 90' --children
	zibs report --symfs . --callees main --json |
		jq -e '[.calls[] | "\(.symbol) \(.total_time_share)"] ==
			["main 100", "chase 50", "clear 30", "compute 20"]'
	run -0 zibs export --symfs . -f folded -o -
	[ "${lines[*]}" = 'synth;main;chase 100000000 synth;main;clear 60000000 synth;main;compute 40000000' ]
	run -0 zibs export --symfs . -f folded -o - --weight ops
	[ "${lines[*]}" = 'synth;main;chase 10000 synth;main;compute 90000' ]
	zibs export --symfs . -f svg -o - | grep 'clear in .*(30.00%, 60 ms)'
}

@test "annotate takes the function with the most time, also one that only the timer saw" {
	synthesize_timed
	zibs annotate --symfs . --json | jq -e '.functions[0] | .symbol == "chase" and
		[.instructions[] | [.samples, .local_time_share]] == [[10, 0], [0, 100]]'
	run -0 zibs annotate --symfs . clear
	[[ $output == *'0 samples, 0.00% of ops, 30.00% of time'* ]]
}

@test "script, info and perf.data have only IBS's samples, unless the timer is named" {
	synthesize_timed
	[ "$(zibs script | wc -l)" = 100 ]
	[ "$(zibs script --event timer | wc -l)" = 200 ]
	zibs info --json | jq -e '.samples == 100 and .timer.samples == 200 and
		([.events[].name, .cpus[].event] | unique) == ["ibs_op"]'
	[ "$(zibs info --csv | wc -l)" = 2 ]
	zibs export -f perf
	zibs info --json perf.data | jq -e '[.events[] | [.name, .samples]] == [["ibs_op", 100]]'
}

@test "recordings with and without the timer add up on the ops" {
	synthesize_timed one.bin
	synthesize_timed two.bin
	shows '.time_share, .samples' '50 20, 30 0, 20 180' one.bin two.bin
	synthesize_ops untimed.bin
	for order in 'one.bin untimed.bin' 'untimed.bin one.bin'; do
		# shellcheck disable=SC2086 # two files
		shows '.time_share, .samples' 'null 150, null 40, null 10' $order
		jq -e '.events[0].note_codes | index("no_time")' out.json
	done
}

@test "what the timer lost is told, and a timer that missed much is not used" {
	synthesize_timed out.bin 'lost event=1 count=10'
	shows .symbol 'chase, clear, compute'
	jq -e '.events[0] | .lost == 0 and .timer.lost == 10 and
		(.note_codes | index("lost_samples") and index("understated_time"))' out.json
	synthesize_timed out.bin 'lost event=1 count=100'
	shows '.symbol, .time_share' 'compute null, chase null'
	jq -e '.events[0].notes | any(contains("missed much"))' out.json
}

@test "diff compares time first, and without a timer on one side the ops" {
	synthesize_timed old.bin
	synthesize_timed new.bin 'samples event=1 count=200 ip=0x3000 stack=0x4010'
	zibs diff --symfs . --json old.bin new.bin >out.json
	jq -e '[.rows[] | select(.total | not)][0] | .figure == "sampled_time" and .symbol == "clear" and
		.before == 60e6 and .after == 260e6 and .verdict == "more" and .event == "ibs_op"' out.json
	jq -e '.rows[] | select(.figure == "ops" and .total) | .samples_after == 100' out.json
	# With one run a side, a change in time alone is never shown.
	run -4 zibs diff --fail-above 5 old.bin new.bin
	synthesize_ops untimed.bin
	for order in 'old.bin untimed.bin' 'untimed.bin old.bin'; do
		# shellcheck disable=SC2086 # two files
		zibs diff --json $order | jq -e '([.rows[].figure] | index("ops") and
			(index("sampled_time") | not)) and (.note_codes | index("no_time"))'
	done
}

# ran CPU_MILLISECONDS TARGET [EVENT]: in a run of one second.
ran() {
	synthesize out.bin <<-END
		machine ${1:+cpu_ns=${1}000000 status=0} target='$2'
		event ${3:-}
		samples count=1000
	END
	zibs report --json >out.json
	run -0 zibs report
}

@test "a report says how much of the time its target ran, and when that is little, what to run" {
	ran 40 server
	[[ $output == *'Ran       4% of the time (40 ms of CPU time)'*'`zibs record --off-cpu`'* ]]
	jq -e '.cpu_time_ns == 40e6 and .running_share == 4 and (.events[0].note_codes | index("ran_little"))' out.json
	ran 3800 server
	[[ $output == *'Ran       on 3.8 CPUs'* && $output != *off-cpu* ]]
	# The kernel forgets the time of a process that ends, but the timer has it.
	ran '' 'process 100 (synth)' 'kind=timer period=100000'
	jq -e '.running_share == 10' out.json
	ran '' 'the whole machine' 'kind=timer period=100000'
	jq -e '.running_share == null and (.events[0].note_codes | index("ran_little") | not)' out.json
}

@test "a real command that sleeps is said to run little" {
	needs_timer
	zibs record -q -- sleep 0.5
	zibs report --json | jq -e '.running_share < 50 and (.events[0].note_codes | index("ran_little"))'
}
