#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; jq expands its own words
# record --off-cpu, on threads that wait in known ways beside an idle pool.

load synthetic

setup_file() {
	waits=$(realpath "${BUILD:-$BATS_TEST_DIRNAME/../../build}")/selftests/workloads/waits
	export waits
}

teardown() {
	[[ -z ${target-} ]] || kill "$target" 2>/dev/null || true
}

needs_stacks_of_switches() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) < 2)) ||
		skip "perf_event_paranoid denies stacks at switches to this user"
}

needs_disk() {
	[[ $(stat -fc %T .) != tmpfs ]] || skip "the tests' folder is on no disk"
}

# record KIND ROUNDS [OPTION...]: the program's output goes to ./lives.
record() {
	needs_stacks_of_switches
	zibs record -q --off-cpu "${@:3}" -- "$waits" "$1" "$2" >lives
}

# Each thread's time lies between the bounds that the program has put on its life.
adds_up() {
	zibs report --csv --sort tid --weight wall | awk -F, '
		FNR == NR { split($0, life, " "); least[life[1]] = life[3]; most[life[1]] = life[4]; next }
		FNR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		{ ns[$at["tid"]] = $at["estimate"] }
		END {
			for (tid in least)
				if (ns[tid] < least[tid] || ns[tid] > most[tid])
					bad = bad " " tid ": " ns[tid] " of " least[tid] ".." most[tid]
			print bad
			exit bad != "" || !length(least)
		}' lives -
}

# top KEYS CONDITION: the values of the row with the most wall time.
top() {
	zibs report --json --sort "$1" -w "$2" --weight wall |
		jq -r --arg keys "$1" '[.rows[0][$keys | split(",")[]]] | join(" ")'
}

# first_finding PATTERN: and no finding speaks of the pool.
first_finding() {
	zibs report --json >report.json
	jq -r '.findings[].statement' report.json | tee statements
	# shellcheck disable=SC2053 # it is a pattern
	[[ $(head -1 statements) == $1 && $(<statements) != *await_job* ]]
	eval "$(jq -r '.findings[0].command' report.json)" >/dev/null
}

# park PROGRAM: starts it as $target, and waits until its five threads are blocked.
park() {
	mkfifo input
	exec 8<>input
	"$1" parked <input >/dev/null 3>&- 8>&- &
	target=$!
	until [[ $(cat /proc/$target/task/*/comm | grep -c pool) == 4 &&
		$(cat /proc/$target/task/*/syscall | grep -cE '^(0|202) ') == 5 ]]; do
		cat /proc/$target/syscall >/dev/null || skip "this user may not read other threads"
		sleep 0.01
	done
}

@test "a lock: its name, its holder's sleep, and each thread's whole life" {
	record lock 40
	adds_up
	first_finding 'Threads wait for the lock log_lock in write_log (*mutex_lock at waits.c:*holder sleeps in write_log (usleep*'
	jq -e '.findings[0] | [.kind, .symbol, .data] == ["lock", "write_log", "log_lock"]' report.json
	[ "$(top wait,lock,own_symbol 'comm == worker && state == blocked')" = 'lock log_lock write_log' ]
	[ "$(top waker 'wait == lock && waker')" = worker ]
	[ "$(top wait,own_symbol 'comm == pool')" = 'condition await_job' ]
	jq -e '(.rows | map(.wall_share) | add | round) == 100 and
		(.rows | map(.time_share) | add | round) == 100' report.json
}

@test "a lock whose holder computes" {
	record compute 40
	first_finding 'Threads wait for the lock log_lock in update_index *holder runs in *update_index*'
}

@test "a chain through pipes leads to the sleep at its end" {
	record pipe 80
	first_finding "The thread 'producer' sleeps in fetch_slowly (usleep*"
	[ "$(top wait 'comm == consumer && state == blocked')" = pipe ]
	[ "$(top waker 'comm == consumer && waker')" = relay ]
}

@test "a socket, a sleep, the disk and a page fault" {
	record network 80
	first_finding "The thread 'server' sleeps in answer_slowly *"
	[ "$(top wait 'comm == client && state == blocked')" = network ]
	record sleep 80
	first_finding "The thread 'poller' sleeps in back_off (usleep*"
	needs_disk
	record disk 50
	[ "$(top wait,own_symbol 'comm == writer && wait')" = 'disk save_record' ]
	record fault 50
	[ "$(top wait,own_symbol 'comm == reader && wait')" = 'page-fault read_page' ]
}

@test "an idle pool and a janitor's sleep are no findings" {
	record idle 150
	zibs report --json | jq -e '.findings | map(select(.kind != "runnable")) == []'
}

@test "threads that are blocked from before the start to after the end have whole stacks" {
	needs_timer
	gcc -D_GNU_SOURCE -O0 -g -pthread -o unoptimised "$BATS_TEST_DIRNAME/../workloads/waits.c"
	park ./unoptimised
	zibs record -q --off-cpu -p "$target" -d 0.3
	[[ $(top state,wait,stack 'comm == pool') == 'blocked condition '*';start_thread;run;await_job;'* ]]
	[[ $(top wait,stack 'comm != pool') == 'pipe _start;'*';main;'* ]]
	zibs report --json --sort tid --time 25%,75% --weight wall | jq -e '.duration_ns as $all |
		.rows | length == 5 and all(.estimate / $all | . > 0.4999 and . < 0.5001)'
}

@test "where threads switch all the time, few stacks are taken and no time is dropped" {
	record bounce 20000
	adds_up
	zibs info --json | jq -e '.events[-1].samples < 40000'
}

@test "lost records leave time without a state, and are told" {
	needs_stacks_of_switches
	run -0 --separate-stderr zibs record --off-cpu -m 256K -- \
		sh -c 'kill -STOP $PPID; "$waits" bounce 20000 >lives; kill -CONT $PPID'
	[[ $stderr == *'found their ring full'* ]]
	zibs report --json --sort state | jq -e 'any(.rows[]; .state == null and .estimate > 0) and
		any(.. | .note_codes?[]?; . == "lost_samples")'
}

@test "without privilege, stacks come from /proc and the report says so" {
	((EUID == 0 && $(</proc/sys/kernel/perf_event_paranoid) == 2)) ||
		skip "needs root, to become a user whom perf_event_paranoid 2 restricts"
	cp "$(command -v zibs)" "$waits" .
	chmod -R a+rwX "$BATS_TEST_TMPDIR"
	run -0 --separate-stderr setpriv --reuid 65534 --regid 65534 --clear-groups \
		./zibs record --off-cpu -- ./waits lock 80
	[[ $stderr == *'stacks of waits are read from /proc'*'needs root'* ]]
	echo "$output" >lives
	adds_up
	first_finding 'Threads wait for the lock log_lock in write_log *'
	jq -e 'any(.. | .note_codes?[]?; . == "waits_polled")' report.json
}

@test "exports and diff take --weight wall" {
	record sleep 20 -o old.bin
	record sleep 200
	zibs export -f folded --weight wall -o - >stacks.txt
	[ "$(awk '{ sum += $NF } END { printf "%.0f", sum }' stacks.txt)" = \
		"$(zibs report --json --weight wall | jq '.events[0].total.estimate')" ]
	grep -q ';back_off;usleep;' stacks.txt
	zibs export -f svg --weight wall -o - | grep -q await_job
	zibs export -f pprof --weight wall -o - | gunzip | grep -aq wall
	zibs export -f uprof-csv --weight wall -o - | grep -q WALL_TIME
	zibs export -f perf-script --weight wall -o - | grep -q wall-clock
	zibs diff --weight wall --sort wait --csv old.bin out.bin | grep -q ',sleep,.*,wall-clock$'
}

@test "each file of --switch-output has its own part of a wait" {
	needs_timer
	park "$waits"
	zibs record -q --off-cpu -p "$target" --switch-output 100ms -- \
		sh -c 'until [ "$(ls out.bin.*[0-9] 2>/dev/null | wc -l)" -ge 3 ]; do sleep 0.02; done'
	files=(out.bin.*[0-9])
	zibs report --json --sort own_symbol -w 'comm == pool' --weight wall "${files[@]}" |
		jq -e --argjson files ${#files[@]} '.rows[0] | .own_symbol == "await_job" and .samples >= 4 * $files'
}

@test "a recording without waits refuses their fields, and --off-cpu refuses some CPUs" {
	synthesize_ops
	refused 1 'has no time off the CPU' report --weight wall
	refused 1 'record --off-cpu' report --sort state
	refused 1 'record --off-cpu' export -f folded --weight wall
	refused 1 'record --off-cpu' diff --weight wall out.bin out.bin
	needs_timer
	refused 2 'threads move between CPUs' record --off-cpu -C 0 -p $$ -d 0.1
}
