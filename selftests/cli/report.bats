#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by synthetic.bash

load synthetic

report() {
	zibs report --symfs . "$@"
}

# rows FILTER ARGUMENT...
rows() {
	report --json "${@:2}" | jq -c "[.rows[] | $1]"
}

@test "the text opens with the CPU, source, period, duration and losses" {
	synthesize_ops out.bin '' $'lost cause=0 count=7\ngap cause=1 count=2 ns=3000000'
	run -0 report
	[[ ${lines[0]} == CPU*zen4* ]]
	[[ ${lines[1]} == Source*module* ]]
	[[ ${lines[2]} == Period*"1000 ops" ]]
	[[ ${lines[3]} == Duration*"100 ms" ]]
	[[ ${lines[4]} == Samples*"100, 7 lost (ring full: 7)" ]]
	[[ ${lines[5]} == Gaps*"stalled 2 times (3 ms)" ]]
	[[ $output == *"share of ops, not of time"* ]]
	[[ $output == *60.00%*compute*30.00%*chase*10.00%*decide* ]]
}

@test "text marks a rate that rests on few samples" {
	synthesize_ops
	[[ $(report -w 'symbol == decide') == *" 40.00% "* ]]
	[[ $(report -w mispredicted) == *" ~100% "*"fewer than 10 samples"* ]]
}

@test "CSV has samples, share, the keys, then the metrics, and empty cells for no value" {
	synthesize_ops
	run -0 --separate-stderr report --csv
	[[ ${lines[0]} == samples,share,symbol,dso,share_error,latency_share,loads,stores,* ]]
	[[ ${lines[1]} == 60,60.0000,compute,*,0.0000,20,10,0,0.0000,0,,0,0,,*,60000,,,ibs_op ]]
	[ "${#lines[@]}" = 4 ]
	[ -z "$stderr" ]
}

@test "--weight ranks by latency or by any column, and leaves the share alone" {
	synthesize_ops
	[ "$(rows '[.symbol, .share]' --weight latency)" = '[["chase",30],["compute",60],["decide",10]]' ]
	[ "$(rows .symbol --weight Mispredict-Rate --limit 1)" = '["decide"]' ]
	refused 2 "did you mean latency?" report --weight latnecy
}

@test "--sort, --where and --time choose the rows" {
	synthesize_ops
	[ "$(rows '[.level, .samples]' --sort level --where load)" = '[["l1",35],["dram",15]]' ]
	[ "$(rows '[.cpu, .symbol]' --sort ' CPU, sym,' -w 'cpu == 1')" = '[[1,"chase"]]' ]
	[ "$(rows .ip --sort +ip -w load -w 'symbol ~ ch*')" = '["0x2000","0x2004"]' ]
	for range in 0.06,0.09 60ms,90ms 60%,90% 60%-90% 1000.06,1000.09; do
		[ "$(rows '[.symbol, .samples]' --time $range)" = '[["chase",30]]' ]
	done
	[ "$(rows .symbol --time 90ms,)" = '["decide"]' ]
	[[ $(report --where load) == *"of the 50 samples, out of 100, that pass --where"* ]]
}

@test "a filter's rates and totals are not printed, and the report says why" {
	synthesize_ops out.bin latency=128
	[ "$(rows '.miss_rate, .mispredict_rate, .tlb_miss_rate, .estimate | values')" = '[]' ]
	run -0 report
	[[ $output == *"share of loads that took over 128 cycles"*"would be wrong"* ]]
	[[ $output != *Mispred* ]]
	run -0 --separate-stderr report --csv
	[[ $stderr == *"would be wrong"* ]]
	refused 1 "spoils miss_rate" report --weight miss_rate
}

@test "throttling spoils the totals" {
	synthesize_ops out.bin '' 'gap cause=0 count=3 ns=20000000'
	[ "$(rows .estimate)" = '[null,null,null]' ]
	[[ $(report) == *"throttled 3 times (20 ms)"*"because sampling was throttled"* ]]
	[ "$(report --json | jq -c '.events[0] | [.gaps.throttle, .gap_ns.throttle]')" = '[3,20000000]' ]
}

@test "events are never summed, and CSV stays one table" {
	synthesize out.bin <<-END
		event kind=op
		event kind=fetch
		event kind=other name=dummy:u
		function name=both
		samples count=3 $hit
		samples count=5 event=1 $fetched
	END
	[ "$(rows '[.event, .samples, .share]')" = '[["ibs_op",3,100],["ibs_fetch",5,100]]' ]
	[ "$(report --csv | awk -F, '{ print NF }' | uniq -c | awk '{ print $1 }')" = 3 ]
	[[ $(report) != *dummy* ]]
	for name in fetch ibs_fetch IBS-Fetch; do
		[ "$(rows .samples --event $name)" = '[5]' ]
	done
	refused 1 "it has ibs_op, ibs_fetch" report --event cycles
}

@test "like recordings are added up, and unlike ones refused" {
	synthesize_ops a.bin
	synthesize_ops b.bin
	synthesize_ops c.bin flags=0x10
	[ "$(rows .samples a.bin -i b.bin)" = '[120,60,20]' ]
	refused 1 "different filters" report a.bin c.bin
	refused 2 "./a.bin was named twice" report a.bin b.bin ./a.bin
}

@test "standard input gives the same report, and a cut file one warning" {
	synthesize_ops
	[ "$(report --csv - < <(cat out.bin))" = "$(report --csv)" ]
	truncate -s -1 out.bin
	run -0 --separate-stderr report
	[[ $stderr == *"out.bin is incomplete"* ]]
	[ "${#stderr_lines[@]}" = 1 ]
	[[ $output == *compute* ]]
}

@test "an empty recording or selection says what to do" {
	synthesize out.bin <<<'event kind=op'
	run -0 report
	[[ $output == *"No samples"*"Record for longer"* ]]
	[ "$(rows .)" = '[]' ]
	synthesize_ops
	[[ $(report --where 'cpu == 9') == *"None of the 100 samples"* ]]
}

@test "timer samples have a share of time and no IBS figures" {
	synthesize out.bin <<<$'machine source=timer\nevent kind=timer period=250000\nfunction\nsamples'
	run -0 report
	[[ $output == *"250 us"*"share of CPU time"* && $output != *Latency* ]]
	refused 1 "zibs record --op" report --sort level
	refused 1 "have no field load" report --where load
	refused 1 "no latency_share" report --weight latency
}

@test "names stay text on a terminal, in CSV and in JSON" {
	printf 'event\nfunction name=%s\nsamples\n' "'=cmd(\"a\",b)"$'\e[2J\xff\xc2\x9b'"'" | synthesize out.bin
	[[ $(report) == *'=cmd("a",b)\x1b[2J�\x9b'* ]]
	[[ $(report --csv) == *',"'\''=cmd(""a"",b)\x1b[2J�\x9b",'* ]]
	[[ $(report --json) == *'"=cmd(\"a\",b)\u001b[2J�\u009b"'* ]]
}

@test "the text fits a terminal, and only a terminal gets colour and a pager" {
	synthesize_ops out.bin '' "function at=0x4000 name=$(printf '長%.0s' {1..90})
		samples ip=0x4000"
	for width in 64 80 132; do
		NO_COLOR=1 PAGER='' on_terminal $width 'zibs report --symfs .' >screen
		[ "$(LC_ALL=C.UTF-8 wc -L <screen)" -le $width ]
		grep -q '長\.\.$' screen
		run -1 grep $'\e' screen
	done
	[[ $(PAGER='sed s/^/paged:/' on_terminal 80 'zibs report -v --symfs .') == paged:$'\e[1m'CPU* ]]
	[[ $(PAGER=false report) == CPU* ]]
}

@test "a terminal gets one screen: a headline, the findings, and as many rows as fit" {
	synthesize_ops out.bin '' "lost cause=0 count=7
		samples count=200 ip=0x2004 $dram
		$(for at in {16..55}; do
			echo "function at=$((at * 256 + 0x4000)) name='std::vector<shop::Kind$at, std::allocator<shop::Kind$at> >::clear(unsigned long, unsigned long)'"
			echo "samples ip=$((at * 256 + 0x4000))"
		done)"
	export NO_COLOR=1 PAGER=''
	run -0 on_terminal '100 rows 24' 'zibs report --symfs .'
	[ "$(wc -l <<<"$output")" = 23 ]
	[ "$(wc -L <<<"$output")" -le 100 ]
	[[ ${lines[0]} == '340 samples in '*', 7 lost'* && ${lines[1]} == Findings ]]
	[[ $output == *'samples were lost'*chase*Kind16*Kind17*' more)'* && $output != *'L1 misses per load'* ]]
	run -0 on_terminal '70 rows 24' 'zibs report --symfs . --limit 0'
	[ "$(grep -o 'clear.*' <<<"$output" | sort -u | wc -l)" = 40 ]
	run -0 on_terminal '100 rows 24' 'zibs report --symfs . --verbose'
	[[ $output == CPU*'L1 misses per load'*'sampled loads of 300 cycles'* ]]
	[ "$(report)" = "$(report --verbose)" ]
}

@test "bad input gets a cause and a remedy" {
	refused 1 out.bin report
	echo 'not a recording' >text
	refused 1 text report text
	synthesize_ops
	refused 2 "did you mean symbol?" report --sort symbl
	refused 2 "names no field" report --sort ,
	refused 2 "at most 16" report --sort all
	refused 2 "exclude each other" report --csv --json
	refused 2 "not a whole number" report --limit -1
	refused 2 "not a range of time" report --time 3,1
	refused 2 "lasts 0.100 s" report --time 5,6
	refused 2 "not a directory" report --symfs absent
	refused 2 "column 9" report --where 'load && levle == dram'
	[ "${stderr_lines[2]}" = '        load && levle == dram' ]
	[ "${stderr_lines[3]}" = '                ^' ]
}

@test "the help has an example, and the manual every column" {
	[[ $(zibs report --help) == *"  zibs report --weight latency"* ]]
	synthesize out.bin <<<$'event kind=op\nevent kind=fetch\nevent kind=other'
	for column in $(report --csv | tr , ' '); do
		grep -qF "\`$column\`" "$BATS_TEST_DIRNAME/../../Documentation/reference/output.md"
	done
}

@test "lost mappings are a warning wherever names are shown" {
	synthesize_ops out.bin '' 'lost-sideband count=3'
	for command in report script; do
		run -0 --separate-stderr zibs $command --symfs . --csv
		[[ $stderr == *"lost 3 records of mappings"*"missing or wrong"* ]]
	done
}

@test "notes name the true reason for missing samples" {
	synthesize_ops
	[[ $(report -w load --time ,50%) == *"20 samples, out of 100, that pass --where and --time."* ]]
	[[ $(report -w load) == *"50 samples, out of 100, that pass --where."* ]]
	synthesize out.bin <<<'event kind=op period=1000'
	truncate -s -1 out.bin
	[[ $(report) == *"No samples: the recording is incomplete"* ]]
}

@test "--where takes [unknown] as a report shows it" {
	synthesize_ops out.bin '' 'samples count=7 ip=0x9000'
	[ "$(rows .samples -w 'symbol == [unknown]')" = '[7]' ]
	[ "$(rows .samples -w 'symbol != "[unknown]"')" = '[60,30,10]' ]
}

@test "a note names the binary that has the most samples without a name" {
	synthesize_ops out.bin '' 'samples count=100 ip=0x9000'
	zibs report --symfs . | grep -F '50% has no symbol, above all in [jit:100]: have its runtime'
	zibs report --symfs . --sort symbol | grep -F '50% has no symbol: install'
}
