#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by the files that are loaded
# Exports of stacks, with the real pprof, perf and xmllint as judges.

load synthetic
load export

setup_file() {
	PPROF=$("$BATS_TEST_DIRNAME/../vm/fetch" pprof)/bin/pprof
	PERF=$("$BATS_TEST_DIRNAME/../vm/fetch" perf-6.12)/bin/perf
	export PPROF PERF DEBUGINFOD_URLS=
}

put() {
	zibs export --symfs . -o - -f "$@"
}

pprof() {
	HOME=$PWD "$PPROF" -nodefraction=0 "$@" profile.pb.gz
}

# pprof_top SAMPLE_TYPE [OPTION...]: self, total and name, for each function.
pprof_top() {
	pprof -top "-sample_index=$1" "${@:2}" |
		awk 'rows { printf "%s %s %s;", $1 + 0, $4 + 0, $6 } / flat%/ { rows = 1 }'
}

# Of a perf script: each sample's first line, its leaf if that is the program's, and its callers there.
outline() {
	awk '{ $1 = $1 } /\(inlined\)$/ { next } /^secret/ { print; depth = 0; next }
		!depth++ && /secret\)$/ && !/plt/ && !/unknown/ { print; next }
		sub(/\+.*/, "", $2) && $2 ~ /^(spin|hold|main)$/ { print $2, $3 }' "$1"
}

titles() {
	xmllint --xpath '//*[local-name() = "title"]/text()' "$1"
}

@test "folded stacks are weighed by ops, latency or samples" {
	synthesize_calls
	run -0 put folded
	[ "$output" = $'synth;main;compute 60000\nsynth;main;load;chase 30000\nsynth;main;save;chase 10000' ]
	[ "$(put folded --weight latency)" = $'synth;main;load;chase 4500\nsynth;main;save;chase 1500' ]
	[ "$(put Collapsed --weight samples | head -n 1)" = 'synth;main;compute 60' ]
}

@test "unequal periods give the report's shares and its totals" {
	synthesize_calls '' "samples count=7 ip=0x1010 stack=0x5011 period=333 $dram"
	zibs report --symfs . --json >report.json
	[ "$(put folded --weight latency | awk '{ sum += $2 } END { print sum }')" = \
		"$(jq .events[0].total.total_miss_latency report.json)" ]
	[ "$(put folded --weight latency | awk '/compute/ { printf "%.1f", $2 / 81 }')" = \
		"$(jq '.rows[0].latency_share * 10 | round / 10' report.json)" ]
	[ "$(put folded | awk '{ sum += $2 } END { print sum }')" = 102331 ]
}

@test "--where and --time select what every format holds" {
	synthesize_calls
	set -- -w 'symbol == chase' --time ,90ms
	[ "$(put folded "$@")" = 'synth;main;load;chase 30000' ]
	[ "$(put perf-script "$@" | grep -c ibs_op:)" = 30 ]
	put svg "$@" | grep -F '<title>all (100.00%, 30 samples)'
	put pprof "$@" >profile.pb.gz
	[ "$(pprof_top samples)" = '30 30 chase;0 30 load;0 30 main;' ]
	[ "$(put perf "$@" | zibs script --csv -F ip - | grep -c 0x)" = 30 ]
	put uprof-csv "$@" >report.csv
	grep '^"chase",30' report.csv
	run -1 grep compute report.csv
}

@test "events are never added up" {
	synthesize out.bin <<-END
		event kind=op
		event kind=fetch
		function at=0x1000 name=hot
		samples count=3
		samples count=4 event=1 $fetched
	END
	run -0 --separate-stderr put folded
	[ "$output" = 'synth;hot 3000' ]
	[[ $stderr == *'ibs_op is exported, and -e picks another'*'record -g'* ]]
	[ "$(put folded -e fetch --weight latency)" = 'synth;hot 40' ]
}

@test "no total is estimated from a filtered or throttled recording, and the export says so" {
	synthesize_calls latency=128
	run -0 --separate-stderr put folded
	[ "${lines[0]}" = 'synth;main;compute 60' ]
	[[ $stderr == *'kept only loads that took over 128 cycles'*'figures are samples'* ]]
	synthesize_calls '' $'gap cause=0 count=2 ns=1000000\nlost cause=0 count=5'
	put pprof >profile.pb.gz
	pprof -raw | grep -Fx 'samples/count[dflt] miss_latency/cycles'
	[[ $(pprof -comments) == *'5 lost'*'throttled 2 times'* ]]
	[[ $(put svg) == *'5 lost'*'throttled 2 times'* ]]
}

@test "pprof gives the report's totals for samples, ops and latency" {
	synthesize_calls
	zibs export --symfs . -f pprof
	[ "$(pprof_top samples)" = '60 60 compute;40 40 chase;0 30 load;0 100 main;0 10 save;' ]
	[ "$(pprof_top ops)" = '60000 60000 compute;40000 40000 chase;0 30000 load;0 100000 main;0 10000 save;' ]
	[ "$(pprof_top miss_latency)" = '6000 6000 chase;0 4500 load;0 6000 main;0 1500 save;' ]
	[ "$(zibs report --symfs . --json | jq -c '.events[0].total | [.samples, .estimate, .total_miss_latency]')" = \
		'[100,100000,6000]' ]
	[[ $(pprof -top) == *'Type: ops'*'Duration: 100ms'* ]]
	[[ $(pprof -tags) == *comm*synth* ]]
	zibs export --symfs . -f pprof --weight latency
	pprof -top | grep -x 'Type: miss_latency'
}

@test "the flame graph has a box for each frame, as wide as its share" {
	synthesize_calls
	zibs export --symfs . -f svg --weight latency
	diff <(titles flamegraph.svg) - <<-END
		all (100.00%, 100 samples)
		synth (100.00%, 100 samples)
		main in [jit:100] (100.00%, 100 samples)
		load in [jit:100] (75.00%, 30 samples)
		chase in [jit:100] (75.00%, 30 samples)
		save in [jit:100] (25.00%, 10 samples)
		chase in [jit:100] (25.00%, 10 samples)
	END
	grep 'save in.*<rect x="895.00" [^>]*width="295.00"' flamegraph.svg
	run -1 grep -iE '<script|href' flamegraph.svg
}

@test "names stay text in every format" {
	synthesize_hostile
	put folded >out.folded
	diff out.folded - <<-END
		\\x23a:b 12 \\nc<i>;\\x23 main 10000
		\\x23a:b 12 \\nc<i>;\\x23 main;{anonymous}::f<[u8: 4]>(int)_7 10000
		\\x23a:b 12 \\nc<i>;\\x23 main;${markup/;/:} 10000
		\\x23a:b 12 \\nc<i>;\\x23 main;bad�\\x1b[2J\\u2028end 10000
	END
	put svg >flamegraph.svg
	[ "$(xmllint --xpath 'count(//*[local-name() = "g"])' flamegraph.svg)" = 6 ]
	xmllint --xpath 'string(/)' flamegraph.svg | grep -F "$markup in"
	put pprof >profile.pb.gz
	# Left to itself, pprof takes the angle brackets for C++ and drops what is in them.
	[[ $(pprof -symbolize=none -traces) == *"10000   $markup"* && $(pprof -top) == *'bad�\x1b[2J'* ]]
	# Each line is a sample's first, a frame or empty, and one of these as importers match them.
	put perf-script >out.perf
	[ "$(grep -cxE '[^ #{]([^ ]| [^0-9 ])* +100/100 +\[000\] +[0-9]+\.[0-9]+: +1000 [^ ]+: ' out.perf)" = 40 ]
	[ "$(grep -cxE $'\t *[0-9a-f]+ [^( ].* \\([^ ]+\\)' out.perf)" = 70 ]
	[ "$(wc -l <out.perf)" = 150 ]
}

@test "a real program: lines, inlines and perf's own text, but nothing of its stack" {
	local format formats line

	record_secret
	formats=$(zibs export 2>&1 | sed -n 's/.*one of://p')
	[[ $formats == *perf*pprof* ]]
	for format in ${formats/ bolt/}; do
		zibs export -f "$format" -o "as.$format" secret.bin
		holds_no_secret "as.$format"
	done
	# To get from spin to main, the copy had to reach past the secret.
	grep -E '^secret;.*main;hold;spin;stir [0-9]+$' as.folded

	mv as.pprof profile.pb.gz
	line=$(sed -n '/the hot line/=' "$BATS_TEST_DIRNAME/export/secret.c")
	pprof -top -lines | grep -E "stir .*/secret.c:$line \(inline\)"
	[[ $(pprof -top) == "File: secret"*"Build ID: $(readelf -n secret | awk '/Build ID/ { print $3 }')"* ]]
	[ "$(pprof -top -sample_index=cpu -unit=ns | sed -n 's/.* of \([0-9]*\)ns total/\1/p')" = \
		"$(zibs report --json secret.bin | jq .events[0].total.estimate)" ]

	HOME=$PWD "$PERF" script -F +pid --no-inline -i as.perf >theirs
	[ -n "$(outline theirs)" ]
	diff <(outline theirs) <(outline as.perf-script)
}

@test "two copies of one program each keep their path" {
	needs_timer
	mkdir a b
	cp "$(realpath "$(command -v awk)")" a/awk
	cp a/awk b/awk
	# shellcheck disable=SC2016 # for the inner shell
	zibs record -q --source timer --all-user -- \
		sh -c 'a/awk "$0"; b/awk "$0"' 'BEGIN { while (i++ < 5000000) ; }'
	[ "$(put perf-script | grep -c '/b/awk)$')" = "$(zibs script --csv -F pid,dso |
		awk -F, '$2 == "awk" { pid = $1; count[pid]++ } END { print count[pid] }')" ]
}

@test "what cannot be exported is refused, and leaves no file" {
	synthesize timer.bin <<<$'event kind=timer\nsamples count=3'
	synthesize_calls
	refused 1 'have no latency' export -f folded --weight latency timer.bin
	refused 1 'passes --where' export -f svg -w 'cpu == 9'
	refused 2 'cannot be weighed by' export -f folded --weight miss_rate
	refused 2 'takes no --weight' export -f perf-script --weight latency
	[ ! -e out.folded ]
	[ ! -e flamegraph.svg ]
	for format in folded svg perf-script pprof; do
		refused 1 'No space' export --symfs . -f $format -o /dev/full
	done
	[[ $(on_terminal 80 'zibs export -f pprof -o -') == *'is a terminal'* ]]
	[[ $(on_terminal 80 'zibs export --symfs . -f folded -o -') == *'compute 60000'* ]]
}
