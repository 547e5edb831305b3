#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by synthetic.bash
# Advice, on samples that are made to order for the instructions of a real binary.

load synthetic

source_file=$BATS_TEST_DIRNAME/data/advice.cc
heap='dc_lin_addr=0x7f0000001000'
walk="op_data3=0x6400000006008d $heap" # of 100 cycles, on Zen 4, which tells no page size for it
far="op_data3=0x1f400160081 $heap"     # 500 cycles

# compile COMPILER [OPTION...]
compile() {
	"$@" -g -fno-pie -no-pie -o program "$source_file"
}

# record SAMPLES
record() {
	synthesize out.bin <<-END
		machine cpu=zen4
		event kind=op period=1000000
		${events:-}
		map at=0x400000 size=0x4000 file=$PWD/program executable=1
		map at=0x404000 size=0x1000 offset=0x3000 file=$PWD/program
		map at=0x7f0000000000 size=0x10000000 name=${mapping:-[heap]}
		$1
	END
}

# samples_of FUNCTION SAMPLE: 100 at each instruction. Its loads are such, but for the frame's.
samples_of() {
	objdump --disassemble="$1" --no-show-raw-insn program | awk -v load="$2" -F '[:\t]+' '
		/^ +[0-9a-f]+:/ {
			sub(/ +/, "", $1)
			loads = $2 ~ /\(/ && $2 !~ /lea|nop|prefetch|\(%r[sbi]p\)/
			print "samples count=100 ip=0x" $1, loads ? load : ""
		}'
}

# advice_is ADVICE [KIND]: for the first finding of that kind, whose words it puts into $change.
advice_is() {
	local advice

	zibs report --json >out.json
	read -r advice change < <(jq -r --arg kind "${2:-dram}" \
		'first(.findings[] | select(.kind == $kind)) | "\(.advice // "none") \(.change)"' out.json)
	echo "expected $1, got $advice: $change"
	[ "$advice" = "$1" ]
}

# advises FUNCTION ADVICE [SAMPLE [KIND]]
advises() {
	echo "in $1:"
	record "$(samples_of "$1" "${3:-$dram}")"
	advice_is "$2" "${4:-}"
}

# each_loop_holds [FUNCTION...]: but for those.
each_loop_holds() {
	local name advice count=0

	while read -r name advice; do
		[[ " $* " == *" $name "* ]] || advises "$name" "$advice"
		count=$((count + 1))
	done < <(sed -En 's|^LOOP \w+ (\w+)\(.* // (.*)|\1 \2|p' "$source_file")
	((count == 18))
}

# share SYMBOL OFFSET SYMBOL OFFSET: two threads add to those places.
share() {
	local add first second

	add=$(samples_of bump x | awk '$NF == "x" { print $3; exit }')
	add+=' op_data3=0x6401120083 op_data2=2'
	first=$((0x$(nm program | awk -v name="$1" '$3 == name { print $1 }') + $2))
	second=$((0x$(nm program | awk -v name="$3" '$3 == name { print $1 }') + $4))
	record "$(yes "samples $add dc_lin_addr=$first
samples $add dc_lin_addr=$second tid=101 cpu=1" | head -n 400)"
}

@test "each loop gets its advice, and each near miss none, from gcc" {
	compile g++ -O2
	each_loop_holds
}

@test "the same from clang, which unrolls" {
	compile clang++ -O2
	each_loop_holds
}

@test "the same with the counters in the frame" {
	compile g++ -O0
	# The list's iterator is a function of its own, and each recursive call has a frame of its own.
	each_loop_holds library_list branches
}

@test "advice is in the user's names, in a pipe and on a terminal" {
	compile g++ -O2
	advises members_apart reorder
	[[ $change == 'Reorder struct account: balance, flags; then name, notes. '*' 12 bytes fit in one.' ]]
	advises columns interchange
	[[ $change == 'Interchange the loops at advice.cc:101 and advice.cc:102,'*' 8000 bytes '*' 8 bytes.' ]]
	advises chain flatten
	[[ $change == 'Flatten the chain of struct item: '* ]]
	advises library_list flatten
	[[ $change == 'Replace std::list'*' with a std::vector. '* ]]
	advises few_members split
	[[ $change == 'Split struct session: keep requests, deadline in '*" 12 of each one's 192 bytes." ]]
	[[ $(zibs report) == *"Advice: $change"* ]]
	[[ $(NO_COLOR=1 PAGER='cat' on_terminal 80 'zibs report') == *'Advice: Split struct session'* ]]
}

@test "a stride that only the program knows needs misses to bear it out" {
	compile g++ -O2
	record "$(samples_of columns_of_any_width "$dram")
		$(samples_of columns_of_any_width "op_data3=0x60001 $heap")"
	advice_is none
}

@test "the time of the function bounds the gain, and cheap code gets no advice" {
	local timer='event kind=timer beside=1 period=1000000' samples ip

	compile g++ -O2
	samples=$(samples_of chain "$dram")
	ip=$(awk '{ print $3; exit }' <<<"$samples")
	events=$timer record "$samples
		samples event=1 count=375 $ip
		samples event=1 count=625 ip=0x1000"
	advice_is flatten
	[[ $change == *' That can save at most 38% of the time.' ]]
	events=$timer record "$samples
		samples event=1 count=40 $ip
		samples event=1 count=960 ip=0x1000"
	advice_is none
}

@test "a change that cures two findings is spelt out once" {
	compile g++ -O2
	record "$(samples_of chain "$dram")
		$(samples_of chain "op_data3=0x3200160081 op_data2=0x21 $heap")"
	advice_is flatten cache
	[ "$change" = 'The same change as for the finding above.' ]
}

@test "patterns need no debug info" {
	compile g++ -O2
	strip --strip-debug program
	advises columns interchange
	[[ $change == 'Interchange the loops, or transpose the data. '* ]]
	advises few_members none
}

@test "loads from L2 are a finding only if there is a cure" {
	local from_l2="op_data3=0xe00060081 $heap" # 14 cycles

	compile g++ -O2
	advises columns interchange "$from_l2" l2
	record "$(samples_of along_rows "$from_l2")"
	zibs report --json | jq -e '.findings == []'
}

@test "prefetching is not advised for what the L3 cache holds" {
	compile g++ -O2
	advises gather none "op_data3=0x3200160081 op_data2=0x21 $heap" cache
}

@test "huge pages are for small pages that are no file's, and are not swept in order" {
	compile g++ -O2
	advises bisect huge-pages "$walk dc_phys_addr=0x5000" tlb
	[[ $change == 'Put long int table[] on huge pages'* ]]
	advises bisect none "$walk dc_phys_addr=0x601000" tlb
	advises along_rows none "$walk dc_phys_addr=0x5000" tlb
	advises columns interchange "$walk dc_phys_addr=0x5000" tlb
	mapping="'/memfd:table (deleted)'" advises bisect huge-pages "$walk dc_phys_addr=0x5000" tlb
	[[ $change == *MFD_HUGETLB* ]]
	mapping=/var/lib/table advises bisect none "$walk dc_phys_addr=0x5000" tlb
}

@test "placement is for another node's memory, not for its caches" {
	compile g++ -O2
	advises along_rows numa "$far op_data2=0x13" remote
	[[ $change == 'Let each thread be the first to write its own part of double matrix[],'* ]]
	advises along_rows none "$far op_data2=0x35" remote
}

@test "padding names what lies too close, and is not for true sharing" {
	compile g++ -O2
	share tallies 0 tallies 8
	advice_is pad false_sharing
	[[ $change == 'Pad struct tally: give '@(hits and misses|misses and hits)' a cache line each'* ]]
	share tallies 0 tallies 24
	advice_is pad false_sharing
	[[ $change == 'Give each struct tally cache lines of its own'* ]]
	share per_thread 0 per_thread 8
	advice_is pad false_sharing
	[[ $change == 'Pad per_thread, '* ]]
	share reads 0 writes 0
	advice_is pad false_sharing
	[[ $change == 'Give '@(reads and writes|writes and reads)' a cache line each'* ]]
	share tallies 0 tallies 0
	advice_is none true_sharing
}
