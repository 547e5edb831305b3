#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr

load synthetic

# access KIND THREAD BYTE [WIDTH [MORE]]: a sample on the line at 0x200000, physical 0x900000, by
# thread 100+THREAD on that CPU. MORE overrides what it names.
access() {
	local -A data3=([add]=0x5000160083 [load]=0x5000160081 [store]=0x160082 [hit]=0x60001)
	local -A width=([1]=1 [4]=3 [8]=4 [32]=6)

	echo "samples ${5:-} op_data2=2 op_data3=$((data3[$1] | width[${4:-8}] << 22))" \
		"tid=$((100 + $2)) cpu=$2 ip=$((0x1000 + $2 * 0x100))" \
		"dc_lin_addr=$((0x200000 + $3)) dc_phys_addr=$((0x900000 + $3))"
}

# turns COUNT LINE...
turns() {
	yes "$(printf '%s\n' "${@:2}")" | head -n "$(($1 * ($# - 1)))"
}

# verdict_is EXPECTED [MACHINE [EVENT]] < SAMPLES: of every line, or "none".
verdict_is() {
	{
		echo "machine ${2:-}"
		echo "event ${3:-}"
		echo 'function at=0x1000 name=left'
		echo 'function at=0x1100 name=right'
		cat
	} | synthesize out.bin
	zibs c2c --symfs . --json >out.json
	run -0 jq -r '[.cache_lines[].sharing] | join(" ")' out.json
	echo "expected $1, got '$output'"
	[ "${output:-none}" = "$1" ]
}

json_is() {
	run -0 jq -c "$1" out.json
	echo "$output"
	[ "$output" = "$2" ]
}

neighbours() {
	turns "${1:-20}" "$(access add 0 0)" "$(access add 1 8)"
}

@test "data for each CPU is shared falsely, though every thread uses all of it" {
	turns 10 "$(access add 0 0)" "$(access add 1 8)" \
		"$(access add 0 0 8 tid=101)" "$(access add 1 8 8 tid=100)" | verdict_is false
	zibs c2c --symfs . | grep -F 'each CPU uses bytes of its own'
	turns 10 "$(access add 0 0)" "$(access add 1 0)" \
		"$(access add 0 0 8 tid=101)" "$(access add 1 0 8 tid=100)" | verdict_is true
}

@test "false sharing is shown with its offsets, threads and code" {
	{ neighbours && turns 5 "$(access hit 1 8)"; } | verdict_is false
	json_is '[.inferred, .physical, .samples, .contended_lines, .transfers]' '[false,true,45,1,40]'
	json_is '.cache_lines[0] | [.data_addr, .phys_addr, .threads, .processes, .hitm, .share]' \
		'["0x200000","0x900000",2,1,40,100]'
	run -0 --separate-stderr zibs c2c --symfs . --csv
	[ "${lines[0]}" = rank,sharing,phys_addr,threads,processes,line_offset,width,offset_sharing,samples,loads,stores,transfers,share,hitm,mean_miss_latency,pid,tid,comm,data_addr,data,variable,ip,symbol,dso,line,own_symbol,own_line,block,alloc_site ]
	[[ ${lines[1]} == 1,false,0x900000,2,1,0,8,false,20,20,20,20,50*,20,80*,100,100,synth,0x200000,*,0x1000,left,* ]]
	run -0 zibs c2c --symfs .
	[[ $output == *'False sharing'* ]]
	[[ $output =~ 8-15\ +false\ +25\ +20\ +20\ +80[.0]*\ +101\ synth\ .*\ right ]]
}

@test "the bytes that each thread touches decide, widths included" {
	turns 20 "$(access add 0 8)" "$(access add 1 8)" | verdict_is true
	turns 20 "$(access store 0 4 4)" "$(access load 1 0 4)" | verdict_is false
	turns 20 "$(access store 0 4 4)" "$(access load 1 0 8)" | verdict_is true
	turns 20 "$(access store 0 31 1)" "$(access load 1 0 32)" | verdict_is true
	turns 20 "$(access store 0 32 1)" "$(access load 1 0 32)" | verdict_is false
	turns 20 "$(access store 0 60)" "$(access store 1 0)" | verdict_is false
}

@test "a line can have both, but one stray sample changes nothing" {
	turns 20 "$(access add 0 0)" "$(access add 1 0)" "$(access load 2 32)" | verdict_is both
	json_is '[.cache_lines[0].accesses[].offset_sharing]' '["true","true","false"]'
	{ neighbours && access load 2 0 && neighbours; } | verdict_is false
}

@test "too few samples leave it unclear, and fewer show nothing" {
	neighbours 7 | verdict_is false
	neighbours 6 | verdict_is unclear
	run -0 zibs c2c
	[[ $output == *'too few samples'* ]]
	neighbours 1 | verdict_is none
}

@test "threads that pick bytes at random are never said to share falsely" {
	local choices=() turn

	for turn in {0..15}; do
		choices+=("$(access add $((turn / 8)) $((turn % 8 * 8)) 8 dc_phys_addr=LINE+$((turn % 8 * 8)))")
	done
	printf '%s\n' "${choices[@]}" | awk 'BEGIN { srand(1); print "event" } { choice[NR - 1] = $0 }
		END { for (line = 1; line <= 300; line++) for (turn = 0; turn < 6 + line % 40; turn++) {
			byte = int(rand() * 8); text = choice[turn % 2 * 8 + byte]
			sub(/LINE\+[0-9]+/, line * 64 + byte * 8, text); print text } }' | synthesize out.bin
	zibs c2c --json >out.json
	json_is '[.contended_lines, ([.cache_lines[] | select(.sharing | IN("false", "both"))] | length < 3)]' \
		'[300,true]'
}

@test "threads that take over from others do not share with them" {
	for thread in 0 2 4; do
		turns 20 "$(access add $thread 0)" "$(access add $((thread + 1)) 8)"
	done | verdict_is false
}

@test "migration, a handover, one core and mere reading are no contention" {
	turns 20 "$(access add 0 0)" "$(access add 0 0 8 cpu=1)" | verdict_is none
	{ turns 20 "$(access store 0 0)" && turns 20 "$(access load 1 0)"; } | verdict_is none
	for thread in {0..9}; do access add "$thread" 0; done | verdict_is none
	turns 20 "$(access store 0 0)" "$(access store 1 8 8 cpu=0)" | verdict_is none
	turns 20 "$(access load 0 0 8 op_data2=0x22)" "$(access load 1 8 8 op_data2=0x22)" |
		verdict_is none
	turns 20 "$(access add 0 0)" "$(access add 1 64)" | verdict_is none cpu=zen3
	run -0 zibs c2c
	[[ $output == 'No contended cache lines in 40 sampled'* ]]
}

@test "a writer that no sample shows is said to be missing" {
	turns 20 "$(access load 0 0)" | verdict_is unclear
	run -0 zibs c2c
	[[ $output == *'no sample shows that store'* ]]
}

@test "modified hits in the CCX's own L3 are no contention by themselves" {
	local first second

	first=$(access load 0 0 8 op_data2=1) second=$(access load 1 8 8 op_data2=1)
	turns 200 "$first" | verdict_is none
	turns 200 "$(access add 0 0 8 op_data2=1)" | verdict_is none
	turns 200 "$(access load 0 0)" | verdict_is none cpu=zen2
	turns 100 "$first" "$second" | verdict_is none
	{ turns 50 "$first" "$second" && access store 0 8 && turns 50 "$first" "$second"; } |
		verdict_is none
	# With a writer to match, the same loads are.
	turns 20 "$first" "$(access store 1 8)" | verdict_is false
	turns 20 "$first" "$(access store 1 0)" | verdict_is true
	turns 20 "$(access add 0 0 8 op_data2=1)" "$(access add 1 8 8 op_data2=1)" | verdict_is false
	# One store makes many loads of a spinning reader join one miss.
	turns 10 "$(access load 0 0 8 'op_data2=1 op_data3=0x5001170081 count=20')" "$(access store 1 0)" |
		verdict_is true
}

@test "a modified hit shows another core on Intel, and not in perf's samples of a Zen" {
	turns 20 'samples data_src=0x800842 addr=0x200000 weight=90' | verdict_is none '' kind=other
	zibs export --format perf -o zen.data
	sed s/AuthenticAMD/GenuineIntel/ zen.data >intel.data
	zibs c2c --json zen.data >out.json
	json_is '[.samples, .contended_lines]' '[20,0]'
	zibs c2c --json intel.data >out.json
	json_is '[.cache_lines[].sharing]' '["unclear"]'
}

@test "processes share by physical address, unless the page was reused" {
	local first second

	first=$(access add 0 0) second=$(access add 1 8 8 'pid=101 dc_lin_addr=0x700008')
	turns 20 "$first" "$second" | verdict_is false
	json_is '.cache_lines[0].processes' 2
	turns 20 "$first" "$(access add 1 0 8 'pid=101 dc_phys_addr=0xa00000')" |
		verdict_is none cpu=zen3
	{ turns 20 "$first" && turns 20 "$second"; } | verdict_is none
	{
		echo 'map at=0x200000 name=[heap]'
		echo 'map at=0x700000 name=[anon] pid=101'
		turns 20 "$first" "$second"
	} | verdict_is none cpu=zen3
}

@test "without physical addresses only shared mappings join processes" {
	withheld() {
		echo "map at=0x200000 offset=0x3000 name=/dev/shm/queue inode=7 $1"
		echo "map at=0x1fd000 size=0x8000 name=/dev/shm/queue pid=101 $2"
		turns 20 "$(access add 0 0 8 dc_phys_addr=0)" "$(access add 1 8 8 'dc_phys_addr=0 pid=101')"
	}
	withheld shared=1 'shared=1 inode=7' | verdict_is false cpu=zen3
	json_is '[.physical, .cache_lines[0].phys_addr, (.notes | any(test("no physical")))]' \
		'[false,null,true]'
	zibs export --format perf -o perf.data
	zibs c2c --json perf.data >out.json
	json_is '.cache_lines[0].processes' 2
	withheld shared=1 'shared=1 inode=7 offset=0x1000' | verdict_is none cpu=zen3
	withheld shared=1 'shared=1 inode=8' | verdict_is none cpu=zen3
	withheld shared=0 'shared=0 inode=7' | verdict_is none cpu=zen3
}

@test "on Zen 3 it is inferred, and said to be" {
	neighbours | verdict_is false cpu=zen3
	json_is '[.inferred, .cache_lines[0].hitm, .cache_lines[0].transfers]' '[true,null,40]'
	run -0 zibs c2c
	[[ $output == *'Zen 3 reports no modified-line hits'* ]]
	neighbours | sed "s/op_data3=[0-9]*/op_data3=$((0x5001170083))/" | verdict_is false cpu=zen3
	neighbours | verdict_is false cpu=zen2
	json_is '[.inferred, .cache_lines[0].hitm]' '[false,40]'
}

@test "another PMU's loads and stores are joined, and unknown widths not guessed at" {
	foreign() {
		echo 'event kind=other name=mem-stores'
		turns 20 'samples tid=101 cpu=1 data_src=0x800842 addr=0x200000 weight=90' \
			"samples event=1 data_src=0x184 addr=$1"
	}
	foreign 0x200008 | verdict_is false '' 'kind=other name=mem-loads'
	json_is '.cache_lines[0] | [.loads, .stores, .hitm, .mean_miss_latency, .accesses[0].width]' \
		'[20,20,20,90,null]'
	foreign 0x200004 | verdict_is unclear '' kind=other
	foreign 0x200000 | verdict_is true '' kind=other
}

@test "lines are ranked, limited and selected" {
	{ turns 10 "$(access add 0 64)" "$(access add 1 64)" && neighbours 30; } | verdict_is 'false true'
	json_is '[.cache_lines[].share]' '[75,25]'
	zibs c2c report --json --limit 1 >out.json
	json_is '[.contended_lines, .cache_lines[].sharing]' '[2,"false"]'
	zibs c2c --json --time ,20ms >out.json
	json_is '[.cache_lines[].sharing]' '["true"]'
	zibs c2c --json -w 'data_addr < 0x200040' >out.json
	json_is '[.cache_lines[].sharing]' '["false"]'
}

@test "names stay text, and a narrow terminal is not overrun" {
	{ printf 'comm tid=101 name="=a,\e[2J"\n' && neighbours; } | verdict_is false
	run -0 zibs c2c --csv
	[[ $output == *"\"'=a,\\x1b[2J\""* ]]
	run -0 on_terminal 80 'NO_COLOR=1 ZIBS_PAGER= zibs c2c --symfs . 2>errors'
	[[ $output != *$'\e'* ]]
	[ "$(wc -L <<<"$output")" -le 80 ]
}

@test "a million lines that miss once each take little memory" {
	{ access add 0 4096 8 'count=1000000 stride=64' && neighbours; } | verdict_is false
	run -0 /usr/bin/time -f %M zibs c2c --csv
	[ "${lines[-1]}" -lt 60000 ] || ldd "$(command -v zibs)" | grep -q libasan
}

@test "lines that are judged in parts are each counted once" {
	turns 7 "$(access store 0 0 8 'count=40000 stride=64')" \
		"$(access store 1 8 8 'count=40000 stride=64')" | cat <(echo event) - | synthesize out.bin
	zibs c2c --json --limit 2 >out.json
	json_is '[.contended_lines, .transfers, (.cache_lines[] | .phys_addr, .sharing)]' \
		'[40000,560000,"0x900000","false","0x900040","false"]'
}

@test "recordings that cannot answer say why, and how to record one that can" {
	neighbours | verdict_is unclear cpu=zen5 latency=128
	json_is '.notes[0] | test("filter kept only .*record without it")' true
	synthesize out.bin <<<$'event kind=timer\nsamples count=5'
	refused 1 'no data addresses' c2c
	[[ $stderr == *'zibs record --op'* ]]
	synthesize out.bin <<<$'event kind=other\nsamples count=5'
	refused 1 'no load or store with a data address' c2c
	refused 2 'one recording' c2c out.bin other.bin
	refused 2 'no recording of its own' c2c record
}

@test "a real perf.data with loads is read" {
	local file=$BATS_TEST_DIRNAME/../../../shared/data/perf-data/weight-struct.perf.data

	[ -f "$file" ] || skip 'there is no ../shared'
	zibs c2c --json "$file" >out.json
	json_is '[.samples, .contended_lines]' '[14,0]'
}
