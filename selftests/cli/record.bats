#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; sh -c expands its own words
# shellcheck disable=SC2030,SC2031 # a test and its teardown share one shell

bats_require_minimum_version 1.5.0

setup() {
	local build

	build=$(realpath "${BUILD:-$BATS_TEST_DIRNAME/../../build}")
	PATH=$build:$PATH
	workloads=$build/selftests/workloads
	await_cpu_time=$BATS_TEST_DIRNAME/await-cpu-time
	mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work" || return
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) < 3)) ||
		skip "perf_event_paranoid denies the timer to this user"
}

teardown() {
	[ -z "${busy-}" ] || kill "$busy" 2>/dev/null || true
}

record() {
	zibs record --source timer --all-user "$@"
}

start_busy() {
	"$workloads/split" 100000000 3>&- &
	busy=$!
}

# info FILTER [FILE]. Without `input`, jq 1.6 would succeed where zibs printed nothing.
info() {
	zibs info --json "${2-out.bin}" | jq -en "input | $1"
}

# The distinct values of a key, on one line.
seen() {
	zibs report --csv --sort "$1" | awk -F, 'NR > 1 { print $3 }' | sort | xargs
}

# The tasks of a family that have samples in its binary, by the names that it printed into "tasks".
family_seen() {
	zibs report --csv --sort tid,dso |
		awk -F'[, ]' 'NR == FNR { name[$3] = $1 } $4 ~ /family$/ { print name[$3] }' tasks - |
		sort | xargs
}

needs_root() {
	((EUID == 0)) || skip "it needs root"
}

wait_for() {
	for _ in {1..500}; do
		"$@" && return
		sleep 0.02
	done
	false
}

# refused STATUS CAUSE OPTION...: one message with a remedy, and nothing is touched or run.
refused() {
	echo earlier >out.bin
	run "-$1" --separate-stderr zibs record "${@:3}"
	[[ ${#stderr_lines[@]} == 2 && ${stderr_lines[0]} == "zibs: "*"$2"* && -z $output ]]
	[[ $(ls -A) == out.bin && $(<out.bin) == earlier ]]
}

@test "record: a command's threads and children are sampled, and nothing else" {
	start_busy
	run -0 --separate-stderr record -- "$workloads/family" 400
	[[ $stderr =~ ^zibs:\ [0-9]+\ samples\ from\ the\ timer\ .*0\ lost,\ 0\ gaps\;\ wrote\ out.bin ]]
	echo "$output" >tasks
	[ "$(family_seen)" = "in_child in_child_thread in_parent in_thread" ]
	[[ $(seen comm) != *split* ]]
	info '.source == "timer" and .complete and .lost == 0'
	[ "$(stat -c %a out.bin)" = 600 ]
}

@test "record: the command keeps its options, input, output, signals, limits and status" {
	run -7 --separate-stderr record sh -c 'cat; echo "$@"; exit 7' sh -o x --help <<<in
	[ "$output" = $'in\n-o x --help' ]
	run -137 record -- sh -c 'kill -9 $$'
	info .complete
	ulimit -Sn 200
	probe='grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -n; ls /proc/self/fd'
	[ "$(record -q -- sh -c "$probe" 2>/dev/null)" = "$(sh -c "$probe")" ]
}

@test "record: -p takes a running process and -t one thread; both end with their target" {
	"$workloads/family" 100000000 >tasks 3>&- &
	busy=$!
	wait_for awk 'END { exit NR != 4 }' tasks
	child=$(awk '$1 == "in_child" { print $2 }' tasks)
	thread=$(awk '$1 == "in_thread" { print $3 }' tasks)
	mapfile -t threads < <(cut -d ' ' -f 3 tasks)
	record -p "$busy" -d 10ms
	info .complete
	record -p "$busy" -- "$await_cpu_time" "${threads[@]}"
	all=$(family_seen)
	record -t "$thread" -- "$await_cpu_time" "${threads[@]}"
	kill "$busy" "$child"
	[ "$all" = "in_child in_child_thread in_parent in_thread" ]
	[ "$(family_seen)" = in_thread ]
	sh -c 'until [ -e last.bin ]; do sleep 0.05; done' 3>&- &
	busy=$!
	timeout 60 zibs record --source timer -p "$busy" -o last.bin
	info .complete last.bin
}

@test "record: -C and -a take every task" {
	needs_root
	start_busy
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	taskset -pc "$cpu" "$busy"
	record -C "$cpu" -- "$await_cpu_time" "$busy"
	[[ $(seen cpu) == "$cpu" && $(seen dso) == *split* ]]
	zibs record --source timer -a -- "$await_cpu_time" "$busy"
	[[ $(seen dso) == *split* ]]
}

@test "record: -D skips the start, and -d ends the command" {
	run -0 record -D 1500 -d 0.3 -- sh -c 'timeout 0.1 "$0/loop7" 1000000; exec "$0/split" 100000000' "$workloads"
	[[ $output == *"ending 'sh' with SIGTERM"* && $(seen comm) == split ]]
	[[ $(seen dso) == *split* ]]
}

@test "record: SIGINT, SIGTERM and SIGHUP finish the file" {
	start_busy
	for signal in INT TERM HUP; do
		zibs record --source timer --all-user -p "$busy" -o $signal 3>&- &
		wait_for test -e $signal
		"$await_cpu_time" "$busy"
		kill -$signal $!
		wait $!
		info '.complete and .samples > 0' $signal
	done
}

@test "record: a signal to zibs alone reaches the command too" {
	zibs record --source timer -- sh -c 'trap "exit 9" TERM; : >ready; while sleep 0.05; do :; done' 3>&- &
	wait_for test -e ready
	kill $!
	wait $! || status=$?
	[ "$status" = 9 ]
	info .complete
}

@test "record: after kill -9 the file holds all but the last second" {
	start_busy
	zibs record --source timer --all-user -p "$busy" 3>&- &
	wait_for info '.samples > 0'
	kill -9 $!
	wait $! || true
	info '.complete == false and .samples > 0'
}

@test "record: --max-size stops it, and a ring too small is reported" {
	run -0 record --max-size 1K -F 20000 -- "$workloads/split" 100000000
	[[ $output == *"reached --max-size"* ]]
	info .complete
	run -0 record -m 1 -- sh -c 'kill -STOP $PPID; "$0/split" 1000; kill -CONT $PPID' "$workloads"
	[[ $output == *"found their ring full; sample less often"*"raise -m"* ]]
	info '.lost > 0'
}

@test "record: an earlier file becomes .old, also behind a symbolic link" {
	mkdir far
	ln -s far/data link
	record -o link -- true
	cp far/data first
	record -o link -- true
	[[ -L link && $(ls -A far) == $'data\ndata.old' ]]
	cmp first far/data.old
	: >empty
	record -o empty -- true
	[[ ! -e empty.old && $(stat -c %a empty) == 600 ]]
	info .complete empty
}

@test "record: if .old is in the way, both recordings survive" {
	echo earlier >out.bin
	mkdir out.bin.old
	run -0 record -- true
	[[ $(<out.bin) == earlier && $output == *"writing to ./.zibs-"* ]]
	info .complete .zibs-*
}

@test "record: pipes, standard output and /dev/null" {
	record -o - -- echo noise 2>log | cat >piped
	record -o /dev/stdout -- echo noise >redirected
	mkfifo fifo
	cat fifo >from-fifo 3>&- &
	record -o fifo -- true
	wait $!
	for file in piped redirected from-fifo; do
		info .complete $file
	done
	grep -x noise log
	run -0 record -o /dev/null -- "$workloads/split" 100
	[[ $output != *warning* && -c /dev/null && ! -e /dev/null.old && -p fifo ]]
}

@test "record: with standard error closed, no message lands in the recording" {
	zibs record -- sh -c '! [ -e /proc/$$/fd/2 ]' 2>&-
	info .complete
}

@test "record: a file that can grow no more ends the recording, and the command runs on" {
	job='"$0" 100000000 & until grep -q "runs on" log; do sleep 0.05; done; kill $!; echo finished'
	run -1 sh -c 'exec "$@" 2>log' sh prlimit --fsize=4096 zibs record --source timer -F 20000 \
		-- sh -c "$job" "$workloads/split"
	[[ $output == finished && $(<log) == *"File too large"* ]]
	info '.complete == false'
	run -1 prlimit --fsize=4096 zibs record --source timer -F 20000 -d 1 -- "$workloads/split" 100000000
	[[ $output == *"ending '"*"split' with SIGTERM"* ]]
}

@test "record: of recorders with one output, the later ones are refused" {
	hold='echo >ready; until [ -e go ]; do sleep 0.05; done'
	# Under -D, the first has not yet given its file the name.
	for first in '-o new' '-o empty' '-o earlier' '-o earlier -D 1h'; do
		read -r _ name _ <<<"$first"
		rm -f ./*
		: >empty
		echo earlier >earlier
		# shellcheck disable=SC2086
		zibs record --source timer $first -- sh -c "$hold" 3>&- &
		busy=$!
		wait_for test -e ready
		run -1 record -o "./$name" -- touch ran
		[[ $output == *"another zibs is writing ./$name"* && ! -e ran ]]
		touch go
		wait $busy || [[ $first == *-D* ]]
		record -o "$name" -- true
		[[ $(ls -A) != *.zibs-* ]]
	done
}

@test "record: under sudo the file is the user's" {
	needs_root
	SUDO_UID=4242 SUDO_GID=4243 record -- true
	[ "$(stat -c %u:%g:%a out.bin)" = 4242:4243:600 ]
}

@test "record: -e takes several events, in either syntax" {
	zibs record -e EVENT=timer,interval=1,os=0 -e 'page-faults/period=1/u' -- "$workloads/chase" 4096 3000
	info '[.events[].name] == ["cpu-clock", "page-faults/period=1/u"]'
	info 'all(.events[]; .samples > 0)'
}

@test "record: wrong usage" {
	refused 2 "period of 143 is out of range" -c 143 -- touch ran
	refused 2 "period of 2000000 is out of range" --fetch -c 2M -- touch ran
	refused 2 "period of 0 is out of range" -c 0
	refused 2 "'1,5' is not a period" -c 1,5
	refused 2 "rate of 100001 is out of range" -F 100001
	refused 2 "both a period and a rate" -c 16000 -F 100
	refused 2 "behind a hardware filter" --l3-miss -F 100
	refused 2 "threshold of 64 is out of range" --ldlat 64
	refused 2 "which is not sampled" --fetch --count-by cycles
	refused 2 "nothing to sample" --all-user --all-kernel
	refused 2 "cannot be user-only" --all-user --raw
	refused 2 "only IBS has" --source timer --fetch
	refused 2 "overhead of '26' is out of range" --max-overhead 26
	refused 2 "ring size" -m 1G
	refused 2 "not a source" --source uprof
	refused 2 "not a length of time" -d soon
	refused 2 "list of process ids is empty" -p ''
	refused 2 "-a excludes" -a -p 1
	refused 2 "not a list of CPUs" -C 3-1
	refused 2 "machine lacks" -C 8000
	refused 2 "not an event" -e branch-mises
	[[ ${stderr_lines[1]} == *'did you mean branch-misses?'* ]]
	refused 2 "'lbr' is not a way to take call stacks" --call-graph lbr -- touch ran
	refused 2 "only dwarf takes a size" --call-graph fp,8 -- touch ran
	refused 2 "stack copy's size" --call-graph dwarf,65K -- touch ran
	refused 2 "cannot hold two samples" --call-graph dwarf -m 4 -- touch ran
}

@test "record: a target, command or output that is not there" {
	refused 1 "no process 4194303" -p 4194303
	refused 1 "cgroup 'no/such'" -G no/such
	refused 127 "command not found" -- no-such-command
	refused 126 "Permission denied" -- ./out.bin
	refused 1 "before its delay" --source timer -D 10s -- true
	refused 1 "No such file" -o no/such/file -- touch ran
	refused 1 "Is a directory" -o . -- touch ran
	refused 1 "No space left" -o /dev/full -- touch ran
}

@test "record: without IBS the default is the timer, and nothing else falls back" {
	! grep -qw ibs /proc/cpuinfo || skip "this CPU has IBS"
	for option in --op --fetch --l3-miss --source=module --source=perf -ecycles:p; do
		refused 1 IBS "$option" -- touch ran
	done
	run -0 zibs record -- true
	[[ $output == *"using the timer, not IBS: "* ]]
}
