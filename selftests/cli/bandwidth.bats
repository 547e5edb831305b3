#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; jq has variables

load synthetic

traffic() {
	synthesize_traffic out.bin "$@"
}

# json_holds FILTER OPTION...: of the run; with -I, of the array of intervals.
json_holds() {
	local input=input

	[[ " $* " != *' -I '* ]] || input='[inputs]'
	zibs bandwidth -i out.bin --json "${@:2}" >out.json
	jq -en "def near(x): (. - x | fabs) < 0.01; $input | $1" out.json
}

@test "bandwidth: sockets and channels add up, and the clock gives the peak" {
	traffic zen4 umc 2 1600 30,10 30,10
	json_holds '.read_gb_s == 45 and .write_gb_s == 15 and .total_bytes == 12e9 and
		.seconds == 0.2 and .peak_gb_s == 200 and .peak_source == "clock" and
		.peak_share == 30 and .verdict == "not-bound" and .counted == 100 and
		.approximate == false and .counters == "umc" and .l3_miss_rate == 25 and
		.l3_miss_latency_ns == 100 and .l3_miss_latency_cycles == null and
		[.sockets[].total_gb_s] == [40, 20] and [.sockets[].imbalanced] == [false, false] and
		[.sockets[1].channels[] | [.channel, .total_gb_s, .peak_share]] ==
			[range(4) | [., 5, 20]]'
}

@test "bandwidth: the DF gives the same, scaled, and its empty channels add no peak" {
	for cpu in zen4 zen5; do
		traffic $cpu df 1 3125 30,10
		json_holds '(.read_gb_s | near(30)) and (.write_gb_s | near(10)) and .counted == 50 and
			.peak_gb_s == 100 and .peak_source == "smbios" and
			.sockets[0].imbalanced == false and (.sockets[0].channels | length) == 12'
	done
	run -0 zibs bandwidth -i out.bin
	[[ $output == *'channel 11'*'no traffic'*multiplexed*'50% of the time'* ]]
}

@test "bandwidth: Zen 2 is approximate, with no split and no invented peak" {
	traffic zen2 df 1 0 30,10
	json_holds '(.total_gb_s | near(40)) and .read_gb_s == null and .write_bytes == null and
		.approximate and .peak_share == null and .verdict == null and
		.l3_miss_latency_cycles == 160 and .l3_miss_latency_ns == null'
	run -0 zibs bandwidth -i out.bin
	[[ $output == *approximate*'give it with --peak'* ]]
	for peak in 50 '50 GB/s' 50G 50000MB/s; do
		json_holds '(.peak_share | near(80)) and .peak_source == "option"' --peak "$peak"
	done
}

@test "bandwidth: each verdict" {
	traffic zen5 umc 2 0 60,20
	json_holds '.verdict == "bound" and [.sockets[].verdict] == ["bound", "not-bound"]'
	json_holds '.verdict == "above-peak"' --peak 50
	traffic zen5 umc 1 0 60,20 1,1 1,1 1,1
	json_holds '.verdict == "bound-in-phases" and .sockets[0].bound_share == 25'
	traffic zen5 umc 1 0 20,10,skewed
	json_holds '.verdict == "channel-bound" and (.sockets[0] | .imbalanced and .imbalance == 2.8)'
	run -0 zibs bandwidth -i out.bin
	[[ $output == *'bandwidth-bound on channel 2'*'imbalanced: channel 2 carries 2.80'* ]]
}

@test "bandwidth: below 70% of the peak, the latency decides" {
	local case

	for case in 40,20,x1.4=not-bound 40,20,x1.6=maybe-bound 40,20,x2.1=bound \
		10,10,x1.9=not-bound 10,10,x2.1=maybe-bound 2,2,x9=not-bound; do
		traffic zen5 umc 1 0 "${case%=*}"
		json_holds ".verdict == \"${case#*=}\""
	done
	traffic zen5 umc 1 0 40,20,x2.1 1,1 1,1 1,1
	json_holds '.verdict == "bound-in-phases" and .sockets[0].bound_share == 25'
	traffic zen3 df 1 3125 40,20,x4
	run -0 zibs bandwidth -i out.bin
	[[ ${output//$'\n'/ } == *'is bandwidth-bound: 60.0%'*'L3 miss waits 640 cycles'* ]]
	traffic zen5 umc 1 0 10,10,x3
	run -0 zibs bandwidth -i out.bin
	[[ ${output//$'\n'/ } == *'may be bandwidth-bound: only 20.0%'*'waits 300 ns'*link* ]]
}

@test "bandwidth: a spoiled or starved interval is not measured, in every form" {
	traffic zen4 umc 2 0 30,10 30,10,spoiled 30,10,starved 30,10
	json_holds 'map(.total_gb_s) == [60, null, null, 60] and
		map(.reason) == [null, "spoiled", "no-counter", null] and .[1].verdict == null and
		.[1].status == "not measured" and .[1].sockets[1].total_gb_s == 20 and
		[.[1].sockets[0].channels[].total_gb_s] == [10, null, 10, 10]' -I 100
	json_holds '.total_bytes == null and .sockets[0].imbalance == null and .note_codes == ["spoiled"]'
	run -0 zibs bandwidth -i out.bin -I 100
	[[ $output == *'0.200  socket 0 '*'not measured (spoiled)'*'another tool wrote'* ]]
	run -0 --separate-stderr zibs bandwidth -i out.bin -I 100 --csv
	[[ $output == *',0.2000,0.1000,machine,,,,,,,,,25.0000,'*',not measured,spoiled,'* ]]
	[[ $stderr == *'not measured'* ]]
	run -0 --separate-stderr zibs bandwidth -i out.bin -I 100 --uprof
	[ "${lines[4]}" = ,, ]
	run -0 --separate-stderr zibs bandwidth -i out.bin --openmetrics -
	[[ $output == *'zibs_memory_measured{socket="0"} 0'* ]]
	[[ $output != *'zibs_memory_read_bytes_per_second{socket="0"}'* ]]
}

@test "bandwidth: a long run survives one spoiled moment, and says so" {
	mapfile -t tenths < <(yes 30,10 | head -n 199)
	traffic zen4 umc 1 0 30,10,spoiled "${tenths[@]}"
	json_holds '.total_gb_s == 40 and .counted == 99.5'
	run -0 zibs bandwidth -i out.bin
	[[ $output == *'not measured for a moment'* ]]
}

@test "bandwidth: -I joins readings, and --time picks them" {
	traffic zen4 umc 1 0 10,0 20,0 30,0 40,0 50,0
	json_holds 'map([.elapsed, .total_gb_s]) == [[0.2, 15], [0.4, 35], [0.5, 50]] and
		.[0].time == 1200000000' -I 0.2s
	json_holds '.total_gb_s == 25 and .seconds == 0.2' --time 0.1,0.3
	[ "$(zibs bandwidth -i - -I 200 --csv <out.bin | grep -c '^time,\|,machine,')" = 4 ]
}

@test "bandwidth: AMDuProfPcm's columns" {
	traffic zen4 umc 2 0 30,10 2,2
	zibs bandwidth -i out.bin -I 100 --uprof -o pcm.csv
	diff pcm.csv - <<-END
		DF METRICS
		System (Aggregated)
		Total Mem Bw (GB/s),Total Mem RdBw (GB/s),Total Mem WrBw (GB/s)
		60.0000,45.0000,15.0000
		6.0000,3.0000,3.0000
	END
}

@test "bandwidth: promtool accepts the OpenMetrics, in both of its parsers" {
	promtool=$("$BATS_TEST_DIRNAME/../vm/fetch" promtool)/bin/promtool
	for machine in 'zen2 df' 'zen4 umc'; do
		# shellcheck disable=SC2086 # two words
		traffic $machine 2 3200 1,1 30,10,spoiled
		zibs bandwidth -i out.bin -I 100 --openmetrics zibs.prom
		"$promtool" check metrics <zibs.prom
		sed '/^#/!s/$/ 1/' zibs.prom >stamped.om
		"$promtool" tsdb create-blocks-from openmetrics stamped.om blocks
	done
	grep -Fx 'zibs_memory_read_bytes_per_second{socket="1"} 15000000000' zibs.prom
	grep -Fx 'zibs_l3_miss_latency_seconds{socket="0"} 1e-07' zibs.prom
}

@test "bandwidth: the OpenMetrics file is replaced whole, and a collector can read it" {
	traffic zen4 umc 1 0 30,10
	mkdir textfiles
	echo old >textfiles/zibs.prom
	ln textfiles/zibs.prom reader
	(umask 022 && zibs bandwidth -i out.bin --openmetrics textfiles/zibs.prom)
	[ "$(<reader)" = old ]
	[ "$(stat -c '%n %a' textfiles/*)" = 'textfiles/zibs.prom 644' ]
	[ "$(tail -n 1 textfiles/zibs.prom)" = '# EOF' ]
}

@test "bandwidth: info counts the readings, and a cut recording keeps the earlier ones" {
	traffic zen4 umc 1 0 10,0 10,0 50,0 50,0
	zibs info --json | jq -en 'input | .bandwidth_readings == 4 and .complete'
	zibs info | grep '^Bandwidth *4 readings'
	truncate -s -300 out.bin
	json_holds '.total_gb_s == 10'
}

@test "bandwidth: mistakes are named" {
	traffic zen4 umc 1 0 30,10
	mkfifo pipe
	refused 2 'not a usable interval' bandwidth -I 1
	refused 2 'not a usable interval' bandwidth -I soon
	refused 2 'not a bandwidth' bandwidth --peak 0
	refused 2 'not a bandwidth' bandwidth --peak 4800MT/s
	refused 2 'not a source' bandwidth --source timer
	refused 2 'not a kind of counter' bandwidth --counters l3
	refused 2 'exclude each other' bandwidth --csv --uprof
	refused 2 'whole machine' bandwidth -C 0
	refused 2 '--time needs -i' bandwidth --time 0,1
	refused 2 '-i excludes' bandwidth -i out.bin -- true
	refused 2 'would overwrite' bandwidth -i out.bin -o ./out.bin
	refused 2 'not a regular file' bandwidth -i out.bin --openmetrics pipe
	refused 1 'cannot write' bandwidth -i out.bin --openmetrics nowhere/zibs.prom
	refused 1 'cannot write' bandwidth -i out.bin -o nowhere/out.csv
	traffic zen4 umc 1 0
	refused 1 'no bandwidth readings' bandwidth -i out.bin
}

@test "bandwidth: without the counters it fails with the cause, and touches nothing" {
	! grep -qw perfctr_nb /proc/cpuinfo || skip "this machine has the counters"
	echo kept | tee out.bin >out.csv
	refused 1 ' counters' bandwidth -o out.csv -- touch ran
	refused 1 ' counters' record --bandwidth -- touch ran
	[ "$(zibs record --bandwidth -o - -- touch ran | wc -c)" = 0 ]
	[ ! -e ran ]
	[ "$(cat out.bin out.csv)" = $'kept\nkept' ]
}
