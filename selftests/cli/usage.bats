#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What people type from habit.

load synthetic

@test "each command takes -h" {
	commands=$(zibs --help | awk '/^  [a-z]/ { print $1 }')
	[[ $commands == *record* ]]
	for command in $commands; do
		[[ $(zibs "$command" -h) == "Usage: zibs $command "* ]]
	done
}

@test "a misspelt command gets the nearest" {
	refused 2 'did you mean report?' reprot
}

@test "report takes perf's --stdio" {
	synthesize_ops
	zibs report --symfs . --stdio >with
	zibs report --symfs . | cmp - with
}

@test "info gives a file's size in the units of record and --max-size" {
	[[ $(zibs info "$BATS_TEST_DIRNAME/recordings/version-1.bin") == File*KiB,* ]]
}

@test "perf's commands and options get what to type in their place" {
	refused 2 'stat --list-events' list
	refused 2 "--where 'dso == NAME'" report --dsos=libc.so.6
	refused 2 "--where 'tid == NUMBER'" script -i out.bin --tid 7
	refused 2 'no recording of its own' mem record -a -- true
	refused 2 'always recorded' record -d -a
	refused 2 '-M cache,tlb,branch' stat -d true
	zibs stat -M cache,tlb,branch -o /dev/null -- true
}

@test "mem takes perf's verb" {
	synthesize_ops
	zibs mem report --symfs . >with
	zibs mem --symfs . | cmp - with
}
