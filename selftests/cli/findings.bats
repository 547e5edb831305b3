#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016,SC2154 # messages have backquotes; bats and synthetic.bash set these

load synthetic

address='dc_lin_addr=0x200000'
declare -gA troubled=(
	[dram]="op_data3=0x12c00160081 op_data2=3 $address" # 300 cycles
	[cache]="op_data3=0x3200160081 op_data2=0x21 $address" # 50
	[remote]="op_data3=0x1f400160081 op_data2=0x35 $address" # 500, from a cache
	[tlb]="op_data3=0x6400000006000d $address" # 100
	[mispredicted]=$mispredicted
	[locked]="op_data3=0x68003 $address"
	[misaligned]="op_data3=0x60101 $address"
	[icache]='fetch_ctl=0x1c006400000000' # 100
	[itlb]='fetch_ctl=0x194000a00000000 fetch_extd_ctl=40'
)

# run_of TOTAL COUNT SAMPLE [EVENT] [MORE]: COUNT such samples in `hot`, and harmless others.
run_of() {
	local kind=op harmless=$hit

	[[ $3 != *fetch_ctl* ]] || kind=fetch harmless=$fetched
	synthesize "${file:-out.bin}" <<-END
		machine ${machine:-}
		event kind=$kind ${4:-} period=1000000
		function at=0x1000 name=calm
		function at=0x2000 name=${name:-hot}
		map at=0x200000 name=[heap]
		samples count=$2 ip=0x2000 $3
		samples count=$(($1 - $2)) ip=0x1000 $harmless
		${5:-}
	END
}

# finds KINDS [OPTION...]
finds() {
	report_gives '[.findings[].kind] | join(" ")' "$@"
}

cannot_tell() {
	zibs report --symfs . --json | jq -e '.findings == null and (.findings_note | startswith("Too few samples"))'
	run -0 zibs report --symfs .
	[[ ${lines[-1]} == 'Too few samples to tell'* ]]
}

# timed_run: reads lines of NAME MILLISECONDS COUNT SAMPLE. `calm` has 10,000 harmless ops too.
timed_run() {
	local name time count sample at=0
	local -A place=([calm]=4096)

	{
		printf '%s\n' 'event period=1000000' 'event kind=timer beside=1 period=1000000' \
			'function at=4096 name=calm' 'map at=0x200000 name=[heap]' \
			"samples count=10000 ip=4096 $hit"
		while read -r name time count sample; do
			if [[ ! ${place[$name]-} ]]; then
				place[$name]=$((8192 + 4096 * at++))
				echo "function at=${place[$name]} name=$name"
			fi
			echo "samples event=1 count=$time ip=${place[$name]}"
			echo "samples count=$count ip=${place[$name]} $sample"
		done
	} | synthesize out.bin
}

# names SYMBOLS: of the findings that finds() has read.
names() {
	[ "$(jq -r '[.findings[].symbol] | join(" ")' out.json)" = "$1" ]
}

# first KEY
first() {
	jq -r ".findings[0].$1" out.json
}

# next_works TEXT: the first finding's command, as a shell reads it from the report, prints TEXT.
next_works() {
	run -0 bash -c "$(first command)"
	[[ $output == *"$1"* ]]
}

sharers() {
	local add='op_data3=0x6401160083 op_data2=2' # 100 cycles

	yes "samples ip=0x2000 $add $address
samples ip=0x2000 $add dc_lin_addr=$((0x200000 + $2)) tid=101 cpu=1" | head -n "$1"
}

@test "a finding has a statement, evidence and a command, and ends the report" {
	run_of 1000 100 "${troubled[dram]}" '' "samples count=60 ip=0x1010 ${troubled[dram]/12c/03c}
		samples count=25 ip=0x2000 $hit"
	finds 'dram dram'
	[ "$(first statement)" = 'Loads in [heap] in hot go to DRAM and are 89% of all miss latency.' ]
	[ "$(first evidence)" = '100 sampled loads of 300 cycles on average, or 92 in every 1,000 ops of the run; 80% of the loads there.' ]
	run -0 --separate-stderr zibs report --symfs .
	[ "${lines[-1]}" = "   Next: zibs mem -w 'symbol == \"calm\"' --symfs . -i out.bin" ]
	run -0 zibs report --csv
	[[ $output != *DRAM* ]]
}

@test "each rule holds just above its bar and not below, and its command works" {
	local rule total
	# With 100 samples the lower bound is 70; these are the runs in which that is the bar.
	local -A bar=([dram]=84000 [cache]=14000 [remote]=233333 [tlb]=70000 [mispredicted]=21000
		[locked]=11200 [misaligned]=1400 [icache]=3500 [itlb]=5600)

	for rule in "${!bar[@]}"; do
		total=${bar[$rule]}
		run_of $((total * 101 / 100)) 100 "${troubled[$rule]} stride=64"
		finds ''
		run_of $((total * 99 / 100)) 100 "${troubled[$rule]} stride=64"
		finds "$rule"
		[ "$(first symbol)" = hot ]
		next_works 100
	done
}

@test "a few samples, one outlier or a very short run are no finding" {
	run_of 100 29 "${troubled[dram]}"
	cannot_tell
	run_of 100 30 "${troubled[dram]}"
	finds dram
	run_of 20000 40 "${troubled[dram]/12c/020}" '' "samples ip=0x2000 ${troubled[dram]/12c/ffff}"
	finds ''
	run_of 300 100 "${troubled[dram]}" period=256
	finds ''
	run -0 zibs report
	[ "${lines[-1]}" = 'No findings.' ]
}

@test "too few samples are never called no findings" {
	run_of 49 0 ''
	cannot_tell
	run_of 5000 20 "${troubled[dram]}"
	cannot_tell
	run_of 5000 2 "${troubled[dram]}"
	finds ''
	timed_run <<<"stalled 550 1 ${troubled[dram]}"$'\n'"calm 450 0"
	cannot_tell
}

@test "findings go by the time of their code, not by its latency" {
	timed_run <<-END
		overlapped 100 900 ${troubled[dram]}
		chained 600 100 ${troubled[dram]}
		guess 300 400 $mispredicted
	END
	finds 'dram mispredicted dram'
	names 'chained guess overlapped'
	[[ $(first statement) == *'. The function has 60% of the time.' && $(first time_share) == 60 ]]
	finds 'dram dram' -w 'level == dram'
	[ "$(first time_share)" = 60 ]
}

@test "dear code is never dropped, whatever comes before it" {
	timed_run < <(
		for rule in dram cache tlb mispredicted locked; do
			echo "worst 100 400 ${troubled[$rule]} stride=64"
		done
		for time in 170 150 140 30; do
			echo "f$time $time 400 ${troubled[dram]}"
		done
	)
	finds 'dram tlb cache mispredicted locked dram dram dram'
	names 'worst worst worst worst worst f170 f150 f140'
}

@test "stores that miss are a finding only in code that the timer shows to be slow" {
	local missed="op_data3=0x60082 $address"

	timed_run <<<"clear 220 150 $missed"$'\n'"calm 780 0"
	finds stores
	[[ $(first statement) == 'Stores in [heap] in clear miss the cache'*'22% of the time.' ]]
	next_works 150
	timed_run <<<"clear 220 1500 $missed"$'\n'"calm 780 0"
	finds ''
	run_of 1000 500 "$missed"
	finds ''
}

@test "a trouble that two functions share names them" {
	run_of 1000 25 "${troubled[dram]}" '' "samples count=24 ip=0x1010 ${troubled[dram]}"
	finds dram
	[[ $(first statement) == 'Loads, mostly in hot and calm, go to DRAM'* ]]
}

@test "data is named only if it has a clear majority" {
	local other="map at=0x900000 name=[stack]
		samples count=46 ip=0x2000 ${troubled[dram]/0x200000/0x900000}"

	run_of 1000 51 "${troubled[dram]}" '' "$other"
	finds dram
	[[ $(first statement) == 'Loads in hot go'* ]]
	run_of 1000 151 "${troubled[dram]}" '' "$other"
	finds dram
	[[ $(first statement) == 'Loads mostly in [heap] in hot go'* ]]
}

@test "sharing is told apart, and stands for its symptoms" {
	run_of 1000 0 '' '' "$(sharers 100 8)"
	finds false_sharing
	[[ $(first statement) == 'False sharing: threads use different bytes of one cache line in [heap], in hot.'* ]]
	next_works 'False sharing'
	run_of 1000 0 '' '' "$(sharers 100 0)"
	finds true_sharing
	run_of 1000 0 '' '' "$(sharers 100 0 | sed '0~4s/$/\nsamples op_data3=0x1060001 dc_lin_addr=0x200020 tid=102 cpu=2/')"
	finds mixed_sharing
	run_of 1000 100 "op_data3=0x6401160081 op_data2=2 $address"
	finds contention
	machine=cpu=zen3 run_of 1000 0 '' '' "$(sharers 100 8)"
	finds false_sharing
	[[ $(first evidence) == *'inferred from addresses'* ]]
	run_of 114000 0 '' '' "$(sharers 100 8)"
	finds false_sharing
	run_of 116000 0 '' '' "$(sharers 100 8)"
	finds ''
}

@test "a thread's own modified lines in L3 are a matter of cache, not of sharing" {
	run_of 1000 100 "op_data3=0x6401160083 op_data2=1 $address"
	finds cache
}

@test "fetches that were abandoned are no finding" {
	run_of 1000 200 "${troubled[icache]/0x1c/0x18}"
	finds ''
	run_of 1000 200 "${troubled[itlb]/0x194/0x190}"
	finds ''
}

@test "small pages are named only where they are seen" {
	run_of 1000 100 "${troubled[tlb]/6000d/2000d}" # no physical address
	finds tlb
	[ "$(first advice)" = null ]
	machine=cpu=zen5 run_of 1000 100 "${troubled[tlb]}"
	finds tlb
	[ "$(first advice)" = huge-pages ]
	machine=cpu=zen5 run_of 1000 100 "${troubled[tlb]/000d/001d}"
	finds tlb
	[ "$(first advice)" = null ]
}

@test "what no one function is to blame for is said of the whole run" {
	run_of 10000 0 '' '' "$(for at in {3..22}; do
		echo "function at=$((at << 12)) name=part$at"
		echo "samples count=20 ip=$((at << 12)) ${troubled[dram]}"
	done)"
	finds dram
	[[ $(first statement) == 'Loads throughout the run go to DRAM'* ]]
	next_works 400
}

@test "unnamed code does not count as one function" {
	run_of 10000 0 '' '' "$(for at in {3..12}; do echo "samples count=20 ip=$((at << 12)) $mispredicted"; done)"
	finds ''
	run_of 10000 0 '' '' "samples count=200 ip=0x3000 $mispredicted"
	finds mispredicted
	next_works 200
}

@test "there are at most five, the dearest first" {
	run_of 1000 0 '' '' "$(for rule in dram cache remote tlb mispredicted locked misaligned; do
		echo "samples count=200 ip=0x2000 ${troubled[$rule]} stride=64"
	done)"
	finds 'cache remote dram tlb mispredicted'
}

@test "healthy recordings have none" {
	local seed

	for seed in {1..10}; do
		awk -v seed="$seed" 'function some(most, what) {
				print "samples ip=" at, "count=" int(rand() * most * share), what }
			BEGIN { srand(seed); print "event period=65536"
				for (at = 4096; at < 11 * 4096; at += 4096) {
					print "function name=f" at, "at=" at; share = 4096 / at
					print "samples ip=" at, "count=" int(20000 * share), ARGV[1]
					some(12, ARGV[2]); some(60, ARGV[3]); some(20, ARGV[4])
					some(60, ARGV[5]); some(40, ARGV[6]); some(200, ARGV[7]) } }' \
			"$hit" "${troubled[dram]}" "${troubled[cache]}" "${troubled[tlb]}" "$mispredicted" \
			"${troubled[locked]}" "${troubled[misaligned]}" | synthesize out.bin
		finds ''
	done
}

@test "a selection is weighed against the whole run, unless it picks tasks or times" {
	run_of 100000 100 "${troubled[dram]} tid=101"
	finds '' -w 'level == dram'
	finds dram -w 'tid == 101' -w 'cpu == 0'
	[[ $(first command) == *"-w '(tid == 101) && (cpu == 0)'"* ]]
	finds dram --time ,1s
	[[ $(first command) == *'--time ,1s'* ]]
	next_works 100
	run_of 1000 100 "${troubled[dram]}" '' "samples count=100 ip=0x2000 ${troubled[cache]/32/c8}"
	finds dram -w 'level == dram'
	[[ "$(first statement) $(first evidence)" == *'60% of all miss latency'*'50% of the loads'* ]]
}

@test "a recording too large to read twice gives the same findings" {
	local part

	part=$(sharers 100 8)$'\n'"samples count=300 ip=0x3000 ${troubled[dram]} stride=64"
	run_of 0 0 '' '' "function at=0x3000 name=walk
		$(for _ in {1..40}; do echo "$part"$'\n'"samples count=19600 $hit"; done)"
	finds 'dram false_sharing'
	[[ $(first evidence) == '12000 sampled loads of 300 cycles on average, or 15 in every 1,000 '* ]]
	[[ $(jq -r '.findings[1].evidence' out.json) == *' 5.0 in every 1,000 ops '* ]]
}

@test "any file's or function's name gives a command that works" {
	local file name

	for file in 'a b.bin' "-it's \$(touch ran).bin" $'new\nline\xff.bin'; do
		for name in "'f<a, b>::operator()(\$x) && !y'" "\"say\\\"it's\\\"[0]\"" $'\e[2J\xff'; do
			run_of 1000 100 "$mispredicted"
			zibs report --symfs . -i "$file" >text
			run -1 grep -q $'\e' text
			run -0 bash -c "$(sed -n 's/^ *Next: //p' text) --csv"
			[[ $output == *$'\n100,100'* ]]
		done
	done
	[ ! -e ran ]
	finds mispredicted - <"$file"
	[[ $(first command) == *' -i -' ]]
}

@test "of several recordings, the command names the worst" {
	file=a.bin run_of 1000 0 ''
	file=b.bin run_of 1000 0 '' '' "$(sharers 100 8)"
	finds false_sharing a.bin b.bin
	next_works 'False sharing'
}

@test "recordings that cannot bear findings say why" {
	local event
	local -A why=([kind=timer]='need IBS' [latency=128]='filter hides' [flags=$((1 << 2))]='count-by ops')

	for event in "${!why[@]}"; do
		synthesize out.bin <<<"event $event"$'\n'"samples count=100 ${troubled[dram]}"
		zibs report --json >out.json
		[[ $(jq -r '"\(.findings) \(.findings_note)"' out.json) == null*"${why[$event]}"* ]]
		run -0 zibs report
		[[ ${lines[-1]} == *"${why[$event]}"* ]]
	done
}

@test "nobody on a Zen is told to find a Zen" {
	synthesize out.bin <<<$'machine cpu=zen4\nevent kind=timer\nsamples count=100'
	run -0 zibs report
	[[ ${lines[-1]} == *': use `zibs record --op`.' ]]
}

@test "an empty selection is not called healthy" {
	run_of 1000 500 "${troubled[dram]}"
	zibs report --json --where 'pid == 7' | jq -en 'input | .findings == null and
		(.findings_note | contains("none is selected"))'
	run -0 zibs c2c --where 'pid == 7'
	[[ $output == *'No load or store is selected'* && $output != *'record for longer'* ]]
}

@test "one freak latency does not hide a finding" {
	run_of 1000 100 "${troubled[dram]}" '' 'samples ip=0x2000 op_data3=0xea6000160081 op_data2=3'
	finds dram
}
