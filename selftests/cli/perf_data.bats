#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by synthetic.bash
# perf.data in and out, with perf 6.12 as the judge.

load synthetic

setup_file() {
	PERF=$("$BATS_TEST_DIRNAME/../vm/fetch" perf-6.12)/bin/perf
	export PERF DEBUGINFOD_URLS=
}

perf() {
	HOME=$PWD "$PERF" "$@"
}

need_outside_files() {
	outside=$BATS_TEST_DIRNAME/../../../shared/data/perf-data
	[ -d "$outside" ] || skip 'other people'\''s perf.data files are not in ../shared'
}

# Samples by event and binary. zibs calls modules as the kernel does, and knows a kernel address
# even where the file does not map the kernel.
perf_counts() {
	perf script -f -G -i "$1" -F misc,event,ip,dso 2>/dev/null | awk '{
		sub(/:$/, "", $2); gsub(/[()]/, "", $4); sub(/.*\//, "", $4)
		if (sub(/\.ko.*/, "]", $4)) { gsub(/-/, "_", $4); $4 = "[" $4 }
		if (sub(/^perf-/, "[jit:", $4)) sub(/\.map/, "]", $4)
		if ($4 == "[kernel.kallsyms]" || ($4 == "[unknown]" && $1 == "K" && $3 ~ /^ffff/))
			$4 = "[kernel]"
		print $2, $4 == "[unknown]" ? "[unattributed]" : $4 }' | sort | uniq -c
}

zibs_counts() {
	zibs script --csv --fields event,dso "$1" 2>/dev/null |
		sed '1d; s/,$/,[unattributed]/; s/,/ /' | sort | uniq -c
}

agrees_with_perf() {
	perf_counts "$1" >theirs
	[ -s theirs ]
	zibs_counts "$1" | diff theirs -
}

count() {
	zibs script --where "$1" | wc -l
}

need_perf_events() {
	perf record -q -N -e cpu-clock:u -o probe.data true || skip 'perf_event_open is refused here'
}

perf_record() {
	perf record -q -N --no-bpf-event -c 200000 "$@" -- awk 'BEGIN { while (i++ < 1000000) ; }'
}

@test "perf 3.2 to 6.16: each file has the samples of its manifest, from a pipe too" {
	need_outside_files
	while read -r file samples _; do
		zibs info --json "$outside/$file" >from-file
		jq -en "input | .format == \"perf\" and .complete and .samples == $samples" from-file
		zibs info --json - < <(cat "$outside/$file") | diff from-file -
	done < <(tail -n +2 "$outside/MANIFEST.tsv")
}

@test "perf 3.2 to 6.16: each binary has the samples that perf gives it" {
	need_outside_files
	for file in "$outside"/*.perf.data; do
		echo "$file"
		# perf 6.12 cannot read the second kind of compression.
		[[ $file == */zstd2-* ]] || agrees_with_perf "$file"
	done
}

@test "precise cycles are IBS on AMD alone, and data sources are decoded" {
	need_outside_files
	zibs info --json "$outside/ibsfwd-zen3plus-flat-6.11.perf.data" |
		jq -en 'input | .generation == "zen3" and .events[0].ibs'
	zibs info --json "$outside/lost-samples-4.4.perf.data" |
		jq -en 'input | .lost == 2 and (.events | length == 3 and all(.ibs | not))'
	diff <(perf script -f -i "$outside/weight-struct.perf.data" -F addr,weight 2>/dev/null |
		awk '{ print "0x" $1 "," $2 }') \
		<(zibs script --csv --fields data_addr,weight "$outside/weight-struct.perf.data" | tail -n +2)
}

@test "what perf records here is read as perf reads it" {
	need_perf_events
	perf_record -e cpu-clock:u -z -o compressed.data
	perf_record -e cpu-clock:u,task-clock:u --call-graph dwarf,512 -d -o stacks.data
	# In one ring: without times, perf misses the mappings that another CPU's ring holds.
	perf_record -e cpu-clock:u --no-timestamp --per-thread -o untimed.data
	perf_record -e cpu-clock:u -o - >pipe.data
	perf_record -e cpu-clock:u --threads -o threads.data
	perf_record -e cpu-clock:u --threads -z -o both.data
	for file in compressed stacks untimed pipe threads both; do
		agrees_with_perf $file.data
	done
}

@test "a file without timestamps has no duration, and refuses --time" {
	need_perf_events
	perf_record -e cpu-clock:u --no-timestamp --per-thread -o untimed.data
	refused 2 'holds no timestamps' report --time 0,2us untimed.data
	zibs report untimed.data | grep -x 'Duration  not known'
	zibs report --json untimed.data | jq -en 'input | .duration_ns == null'
	zibs export --format uprof-csv -o - untimed.data | grep -x 'Profile Duration:,'
}

@test "a pipe gives build ids, with perf's help" {
	need_perf_events
	perf_record -e cpu-clock:u -o - | perf inject -b >late.data
	perf_record -e cpu-clock:u --buildid-mmap -o - >early.data
	for file in late early; do
		zibs info --json $file.data | jq -en 'input | any(.binaries[]; .build_id and (.name | test("awk")))'
	done
}

@test "a part of a directory, and counts, are refused by name" {
	need_perf_events
	perf_record -e cpu-clock:u --threads -o threads.data
	refused 1 'name the directory' info threads.data/data
	perf stat record -e task-clock:u -o counts.data true
	refused 1 'holds counts' info counts.data
}

@test "perf's report and script read an export, as a file and through a pipe" {
	synthesize_ops out.bin '' 'lost cause=0 count=5'
	zibs export --format perf
	agrees_with_perf perf.data
	[[ $(perf report --stdio) == *'Total Lost Samples: 5'*"100  of event 'ibs_op'"* ]]
	diff <(perf script -F cpu,time,period,ip --ns | awk '{ gsub(/[][.:]/, ""); print +$1 "," $2 "," $3 ",0x" $4 }') \
		<(zibs script --csv --fields cpu,time,period,ip out.bin | tail -n +2)
	diff <(perf report -q --stdio --sort comm,dso,sym) \
		<(zibs export --format perf -o - | perf report -q --stdio --sort comm,dso,sym -i -)
}

@test "perf's mem and c2c read an export, and count what zibs counts" {
	cp "$BATS_TEST_DIRNAME/recordings/version-1.bin" out.bin
	zibs export --format perf
	agrees_with_perf perf.data
	run -0 perf mem report --stdio --sort mem
	[[ $output =~ \ $(count 'level == dram')\ +RAM\ hit ]]
	run -0 perf c2c report --stdio
	[[ $output =~ Load\ Operations\ +:\ +$(count load)[^0-9] ]]
	[[ $output =~ Load\ L1D\ hit\ +:\ +$(count 'load && level == l1')[^0-9] ]]
}

@test "export keeps to --time, and to the user's files" {
	synthesize_ops
	zibs export --format perf --time ,50% -o half.data
	[ "$(perf script -i half.data | wc -l)" = "$(zibs script --time ,50% | wc -l)" ]
	cp out.bin copy.bin
	refused 2 'the recording itself' export --format perf -o ./out.bin
	refused 2 ' perf perf-script ' export --format pref
	refused 2 'no format' export
	refused 2 'no format' export -o half.perf
	zibs export -o half.SVG
	grep -q '<svg' half.SVG
	refused 1 'No space' export --format perf -o /dev/full
	cmp out.bin copy.bin
}

@test "export does not move an earlier output over the recording that it reads" {
	synthesize_ops perf.data.old
	cp perf.data.old copy.bin
	echo earlier >perf.data
	refused 2 'the recording itself' export --format perf perf.data.old
	cmp perf.data.old copy.bin
}

@test "an export that a signal ends leaves nothing behind" {
	synthesize_ops
	mkdir to
	run "-$((128 + $(kill -l XFSZ)))" prlimit --fsize=1024 --core=0 zibs export -f perf -o to/perf.data
	[ -z "$(ls -A to)" ]
}
