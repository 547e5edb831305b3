#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr
# What a recording lacks reaches the reader of every view, in every format.

load synthetic

views=(report 'report -g' 'report --callers chase' mem c2c annotate)

# flawed LINE: a recording with stacks, and that line in its description.
flawed() {
	synthesize out.bin <<-END
		event kind=op period=1000 stacks=1
		function at=0x1000 name=main
		function at=0x2000 name=chase
		samples count=500 ip=0x2000 stack=0x1010 $dram
		$1
	END
}

# told CODE WORDS: text and JSON carry it themselves, CSV and streams on standard error.
# shellcheck disable=SC2086 # a view may have options
told() {
	local view

	for view in "${views[@]}"; do
		echo "$view"
		run -0 --separate-stderr zibs $view --symfs .
		[[ $output == *"$2"* ]]
		run -0 --separate-stderr zibs $view --symfs . --csv
		[[ $stderr == *"$2"* && $output != *"$2"* ]]
		run -0 --separate-stderr zibs $view --symfs . --json
		jq -e --arg code "$1" --arg words "$2" '(.events[0] // .) |
			.notes[.note_codes | index($code)] | contains($words)' <<<"$output"
	done
	for view in script 'script --csv' 'script --json' 'export -f folded -o -'; do
		echo "$view"
		run -0 --separate-stderr zibs $view --symfs .
		[[ $stderr == *"$2"* ]]
	done
	zibs report --symfs . --html page.html
	grep -qF "$2" page.html
}

@test "caveats: even one lost sample" {
	flawed 'lost cause=0 count=1'
	told lost_samples '1 lost (ring full: 1)'
}

@test "caveats: even a short gap" {
	flawed 'gap cause=0 count=2 ns=1000'
	told gaps 'throttled 2 times'
}

@test "caveats: lost mappings" {
	flawed 'lost-sideband count=3'
	told lost_mappings 'lost 3 records of mappings'
}

@test "caveats: an incomplete file" {
	flawed ''
	truncate -s -1 out.bin
	told incomplete incomplete
}

@test "caveats: a whole recording has none" {
	flawed ''
	for view in "${views[@]}"; do
		# shellcheck disable=SC2086
		zibs $view --symfs . --json | jq -en 'input | (.events[0] // .).note_codes |
			. == . - ["lost_samples", "gaps", "lost_mappings", "incomplete"]'
	done
}
