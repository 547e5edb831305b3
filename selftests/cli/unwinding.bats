#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by the files that are loaded
# `record -g`: stacks that the recorder unwinds, of code without frame pointers.

load synthetic

teardown() {
	[[ ! ${background-} ]] || kill -KILL "$background" || true
}

record() {
	needs_timer
	zibs record --source timer --all-user -q -g "$@"
}

workload() {
	echo "$(dirname "$(command -v zibs)")/selftests/workloads/$1"
}

# all_stacks CONDITION PATTERN: there are such samples, and the stack of every one is like that.
all_stacks() {
	zibs report --json --sort stack -w "$1" | jq -r '.rows[].stack' | tee stacks
	[ -s stacks ]
	run -1 grep -vE "^$2\$" stacks
}

frames() {
	"$(workload frames)" "$1"
}

start='_start;__libc_start_main;[^;]+;main'

@test "stacks are whole by .eh_frame or .debug_frame, through signals and the vDSO, and when deep" {
	local callers="$start;(minor_caller|planted_caller;inlined_helper)"

	for build in callers callers-debug-frame; do
		record -- "$(workload $build)" plain 5000
		all_stacks 'symbol == checksum' "$callers;checksum"
	done
	record -- "$(workload callers)" signal 5000
	all_stacks 'symbol == checksum' "$callers;take_signal;.*;handler;checksum"
	record -- "$(workload callers)" clock 5000
	all_stacks 'dso == [vdso]' "$callers;read_clock;.*"
	record -- "$(workload callers)" deep 5000
	all_stacks 'symbol == checksum' "$callers;go_deep(;descend){13};checksum"
}

@test "code without rules is left by its instructions or its frame pointer, also in a forked child" {
	record -- "$(workload odd_frames)" in_assembly
	all_stacks 'symbol == bare_spin' "$start;in_assembly;bare_spin"
	record -- "$(workload odd_frames)" under_assembly
	all_stacks 'symbol == spin' "$start;under_assembly;bare_call;spin"
	record -- "$(workload odd_frames)" under_jit
	all_stacks 'symbol == spin' "$start;under_jit;\[jit:[0-9]+\];spin"
	record -- "$(workload odd_frames)" in_child
	all_stacks 'symbol == spin' "$start;in_child;spin"
}

@test "Python's trampolines, which keep no frame pointer, are passed in stored copies too" {
	cp "$(workload odd_frames)" python3.13
	record -- ./python3.13 under_trampoline
	all_stacks 'symbol == spin' "$start;under_trampoline;\[jit:[0-9]+\];spin"
	record --call-graph dwarf -- ./python3.13 under_trampoline
	all_stacks 'symbol == spin' "$start;under_trampoline;\[jit:[0-9]+\];spin"
}

@test "beyond the copy, frame pointers lead on as far as they are kept, and the rest is said to be cut" {
	record -- "$(workload odd_frames)" under_framed_giant
	all_stacks 'symbol == spin' '\[cut\];main;under_framed_giant;framed_giant;spin'
	record -- "$(workload odd_frames)" giant
	all_stacks 'symbol == spin' '\[cut\];giant;spin'
	zibs report --json -w 'symbol == spin' | jq -e '.events[0].stacks.cut | .copy > 0 and .copy == add'
}

@test "the file holds frames alone, which need no binary, although that was deleted as it ran" {
	cp "$(workload callers)" gone
	record -- bash -c './gone plain 20000 & until [[ /proc/$!/exe -ef gone ]]; do :; done; rm gone; wait'
	all_stacks 'symbol == checksum' "$start;(minor|planted)_caller;checksum"
	frames out.bin | awk '$2 == "copy" { exit 1 }'
}

@test "--call-graph chooses the way, wherever -g stands" {
	record --call-graph dwarf -- "$(workload callers)" plain
	frames out.bin | grep -q ' copy'
	zibs record --source timer --all-user --call-graph fp -g -- "$(workload callers)" plain 5000
	zibs report --json -w 'symbol == checksum' | jq -e '.events[0].stacks.cut.no_frame_pointer > 0'
}

# Stops the process in the background wherever it is, and makes that instruction jump to itself.
# gdb then lists an inlined call as one more frame at the same address.
agrees_with_gdb() {
	local pc

	command -v gdb >/dev/null || skip "gdb is not installed"
	until (($(cut -d ' ' -f 14 "/proc/$background/stat") >= 20)); do sleep 0.05; done
	# shellcheck disable=SC2016 # gdb's register
	gdb -nx -batch -iex 'set debug-file-directory none' -iex 'set debuginfod enabled off' \
		-p "$background" -ex 'set backtrace past-main on' -ex 'set backtrace past-entry on' \
		-ex 'set {short} $pc = 0xfeeb' -ex 'frame apply all -q printf "pc %lx\n", $pc' >gdb.txt 2>&1 ||
		true
	! grep -q 'ptrace: Operation not permitted' gdb.txt || skip "this user may not attach gdb"
	sed -n 's/^pc //p' gdb.txt | uniq >expected
	(($(wc -l <expected) >= 4))
	pc=$(head -n 1 expected)
	# It may first have to finish a system call, or be given a CPU.
	until record -p "$background" -d 0.05 2>/dev/null && frames out.bin | grep -m 1 " whole $pc " >found; do
		((++tries < 100))
	done
	cut -d ' ' -f 3- found | tr ' ' '\n' | uniq | diff expected -
}

@test "frames are those that gdb finds, in Debian's stripped xz" {
	xz -T1 -c </dev/urandom >/dev/null 3>&- &
	background=$!
	agrees_with_gdb
}

@test "frames are those that gdb finds, in Debian's stripped sqlite3" {
	sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x + 1 from c)
		select count(distinct printf("%d", x % 50000)) from c' 3>&- &
	background=$!
	agrees_with_gdb
}
