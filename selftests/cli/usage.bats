#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats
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

@test "a number that can be read in two ways is refused, and the message says so" {
	synthesize_ops
	for command in 'record -F 1.000' 'record -c 250.000' 'record -d 1,500' 'record -D 1.500' \
		'record --max-size 1,5G' 'record -e cpu-clock/period=250.000/' 'stat -r 1.000' \
		'stat -I 1.000' 'diff --fail-above 1,000' 'diff --fail-above 2,5' 'report -l 1.000' \
		'bandwidth --peak 460,800'; do
		# shellcheck disable=SC2086
		refused 2 'may mark thousands or a fraction' $command
	done
	refused 2 'takes one number' report -g 0,5
}

@test "a name in --where that just misses the samples' gets a hint" {
	synthesize_ops out.bin '' $'comm name=worker-1\nsamples'
	for pair in 'comm == worker-*:worker-1' 'comm == "worker-*":worker-1' 'dso == jit:[jit:100]' \
		'dso != jit:[jit:100]' 'symbol ~ chas:chase' 'symbol == Chase:chase' \
		'symbol == "chase()":chase'; do
		run -0 --separate-stderr zibs report --symfs . --csv --where "${pair%%:*}"
		[[ $stderr == *"--where: no sample's "*", but there is '${pair#*:}'"* ]]
	done
	run -0 zibs report --symfs . --where 'symbol ~ c* && symbol != chase && dso != libc.so.6'
	[[ $output != *warning* ]]
}

@test "too few descriptors are named as the cause" {
	needs_timer
	synthesize_ops
	for count in {1..40}; do
		cp out.bin "rank.$count.bin"
	done
	for command in 'record --source timer -- touch ran' 'stat -- touch ran' report; do
		# shellcheck disable=SC2086
		run -1 prlimit --nofile=12 zibs $command
		[[ $output == *'oo many open files'*'ulimit -n'* && ! -e ran ]]
	done
	run -1 prlimit --nofile=40 zibs report rank.*.bin
	[[ $output == *'oo many open files'*'ulimit -n'* ]]
	prlimit --nofile=40:200 zibs report --symfs . rank.*.bin
}

@test "too little memory is named as the cause" {
	local named=0

	synthesize_ops out.bin '' 'samples count=200000 ip=0x1000'
	# From where the libraries cannot even be loaded, on through several places that run short.
	for ((mib = 16; named < 6; mib += 3)); do
		run --separate-stderr prlimit --as=$((mib << 20)) zibs report --symfs . --sort time
		[[ $status == 127 && $stderr == *'error while loading'* ]] && continue
		echo "$mib MiB: $status, $stderr"
		[[ $status == 1 && $stderr == *'ut of memory'*'ulimit -v'* ]]
		named=$((named + 1))
	done
}
