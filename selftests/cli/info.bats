#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by synthetic.bash

load synthetic

troubled() {
	synthesize_ops out.bin '' $'lost cause=0 count=5\nlost cause=2 count=1\ngap cause=0 count=2 ns=3000000'
}

# info_holds FILTER [ARGUMENT...]
info_holds() {
	zibs info --json "${@:2}" | jq -en "input | $1"
}

@test "JSON has the format, the source, the CPU, the events and the totals" {
	troubled
	info_holds '.format == "zibs" and .format_version == 1 and .source == "module" and .complete
		and .generation == "zen4" and (.cpu | length > 0) and .damage == null
		and .samples == 100 and .lost == 6 and .filtered == 0'
	info_holds '.events | length == 1 and (.[0] | .name == "ibs_op" and .ibs and .period == 1000
		and .lost_by.ring_full == 5 and .lost_by.stall == 1 and .gaps.throttle == 2)'
	info_holds '[.cpus[].lost] | add == 6'
}

@test "text names each loss by its cause" {
	troubled
	run -0 zibs info
	[[ $output == *'complete'*'every 1000 ops'*'samples  100'*'lost     6'* ]]
	[[ $output == *'5: ring full'*'1: no interrupt came'*'2: throttled, for 3 ms'* ]]
}

@test "info and report show a gap of every cause" {
	local causes=(throttled stalled 'CPU offline' suspended 'held by another driver' 'following the target')

	for cause in "${!causes[@]}"; do
		synthesize_ops out.bin '' "gap cause=$cause count=2 ns=3000000"
		[[ $(zibs info) == *"2: ${causes[cause]}, for 3 ms"* ]]
		[[ $(zibs report --symfs .) == *"${causes[cause]} 2 times (3 ms)"* ]]
	done
}

@test "CSV has a row for each event" {
	troubled
	zibs info --csv >info.csv
	[ "$(wc -l <info.csv)" = 2 ]
	awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		END { exit !($at["name"] == "ibs_op" && $at["samples"] == 100 && $at["lost_stall"] == 1) }' info.csv
}

@test "a pipe gives what the file gives" {
	troubled
	[ "$(zibs info --json - < <(cat out.bin))" = "$(zibs info --json out.bin)" ]
	[ "$(zibs info --json <(cat out.bin))" = "$(zibs info --json out.bin)" ]
	TMPDIR=$PWD/absent refused 1 'temporary copy' info - < <(cat out.bin)
}

@test "a cut file is read, and every reader says that it is incomplete" {
	troubled
	truncate -s -1 out.bin
	info_holds '.complete == false and .samples == 100 and (.damage | contains("cut"))'
	[[ $(zibs info) == *incomplete* ]]
	for command in 'info --csv' report script 'export --format perf'; do
		# shellcheck disable=SC2086 # it is a list of words
		run -0 --separate-stderr zibs $command
		[[ $output$stderr == *incomplete* ]]
	done
}

@test "what is not a recording gets a cause and a remedy" {
	troubled
	: >empty
	mkdir folder
	echo 'some words' >text
	gzip -k out.bin
	head -c 40 out.bin >stub
	refused 1 'empty is empty' info empty
	refused 1 'folder is a directory' info folder
	refused 1 'text is not a recording' info text
	refused 1 'No such file' info missing
	refused 1 'gunzip' info out.bin.gz
	refused 1 'a program, not a recording' info /bin/sh
	refused 1 'stub is incomplete' info stub
	refused 1 'not a recording' info /dev/zero
	refused 2 'one recording' info out.bin out.bin
}

@test "an unreadable recording says whom to ask" {
	local as=()

	troubled
	chmod 0 out.bin
	[ "$(id -u)" != 0 ] || as=(setpriv --bounding-set '-dac_override,-dac_read_search')
	run -1 "${as[@]}" zibs info
	[[ $output == *'Permission denied'*'the user who recorded it'* ]]
}
