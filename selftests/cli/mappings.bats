#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; sh -c expands its own words
# shellcheck disable=SC2030,SC2031 # a test and its teardown share one shell
# A name is right or absent, and a task is sampled or counted as a gap. The workload `swap` logs
# which file it really runs.

load synthetic

setup_swap() {
	needs_timer
	swap=$(dirname "$(command -v zibs)")/selftests/workloads/swap
	cp "$swap" one
	cp "$swap" two
}

teardown() {
	[ -z "${public-}" ] || rm -r "$public"
}

record() {
	zibs record -q --source timer --all-user "$@"
}

# judge [FILE]: sets $right, $wrong, $none and $at_last.
judge() {
	zibs script -i "${1-out.bin}" --csv --fields time,pid,dso >samples
	read -r right wrong none at_last < <("$BATS_TEST_DIRNAME/judge-swaps" log samples)
	echo "$right right, $wrong wrong, $none without a name, $at_last right in the end"
}

info() {
	zibs info --json "${2-out.bin}" | jq -en "input | $1"
}

# The steps that fill the ring for mappings while the recorder is stopped, and then swap the file.
overflow='run=one stop=$PPID churn=60000 name=renamed run=two cont=$PPID'

# Keeps the steps on one CPU, so that one ring takes them all.
pinned() {
	echo "exec taskset -c $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status) $swap $*"
}

@test "four programs that swap code amid a JIT's churn have every sample named right" {
	setup_swap
	((EUID == 0 && $(nproc --all) <= 16)) || skip "only root's rings on a small machine surely hold it all"
	record -- sh -c "for _ in 1 2 3 4; do $swap run=one churn=1500 run=two repeat=5 & done; wait" >log
	judge
	((right > 100 && !wrong && !none))
	info '.sideband_lost == 0'
}

@test "after a loss, names are absent until the process has been read anew, and every view says so" {
	setup_swap
	run -0 --separate-stderr record -- sh -c "$(pinned "$overflow" await=out.bin)"
	[[ $stderr == *'records of mappings and tasks'* ]]
	echo "$output" >log
	judge
	((!wrong && none && at_last))
	info '.sideband_lost != 0'
	[ "$(zibs report --csv --sort comm -w 'dso == two' | awk -F, 'NR > 1 { print $3 }')" = renamed ]

	said='records of mappings and tasks, so what they may have changed has no name'
	for view in report 'annotate spin' 'diff out.bin out.bin' 'export -f svg -o -' info; do
		# shellcheck disable=SC2086 # a command and its arguments
		zibs $view 2>/dev/null | tr -s ' \n' ' ' | grep -qF "$said"
	done
	for view in report 'annotate spin' 'diff out.bin out.bin'; do
		# shellcheck disable=SC2086
		zibs $view --json 2>/dev/null | grep -F "$said"
	done
	for view in 'report --csv' 'script --json' 'export -f folded -o -' 'export -f perf -o x'; do
		# shellcheck disable=SC2086
		zibs $view 2>&1 >/dev/null | grep -F "$said"
	done
	zibs report --json | jq -en 'input | .sideband_lost != 0'
	zibs export -f pprof -o - | zcat | grep -aF "$said" >/dev/null
	# perf has no word for a loss of mappings, so the export covers the addresses.
	judge x
	((!wrong && none && at_last))
}

@test "a loss that no later record reports is noticed all the same" {
	setup_swap
	record -- sh -c "$(pinned "$overflow")" >log
	judge
	((right && !wrong && none))
}

@test "a perf.data that lost records has no stale names" {
	setup_swap
	perf=$("$BATS_TEST_DIRNAME/../vm/fetch" perf-6.12)/bin/perf
	record_with_perf() {
		"$perf" record -q -N --no-bpf-event -e cpu-clock:u -k mono -m 2 -- \
			sh -c "$(pinned "${overflow/60000/2000}" "$@")" >log
		judge perf.data
		((!wrong && none))
		info '.sideband_lost == null' perf.data
	}
	record_with_perf
	# Here a later record reports the loss.
	record_with_perf await=perf.data run=one
	zibs report -i perf.data 2>/dev/null | grep 'may lack records of mappings'
}

# A set-uid copy of the workload, in a folder that all may enter.
setup_setuid() {
	((EUID == 0)) || skip "it needs root"
	setup_swap
	public=$(mktemp -d)
	chmod 777 "$public"
	cp one "$(command -v zibs)" "$public"
	cd "$public" || return
	findmnt -no OPTIONS -T . | grep -qv nosuid || skip "$public ignores set-uid"
	install -o 65533 -m 4755 "$swap" setuid
}

@test "root samples and names a set-uid child, and counts the moment before as a gap" {
	setup_setuid
	record -- sh -c './setuid run=one await=out.bin; true' >log
	judge
	((at_last && !wrong && !none))
	info '.events[0].gaps.privilege == 1 and .sideband_lost == 0'
}

@test "a plain user gets a set-uid child's time as a gap" {
	setup_setuid
	(($(</proc/sys/kernel/perf_event_paranoid) < 3)) || skip "perf_event_paranoid denies plain users"
	run -0 --separate-stderr setpriv --reuid 65534 --regid 65534 --clear-groups ./zibs record -q \
		--source timer --all-user -- sh -c './setuid run=one repeat=20 await=out.bin; true'
	[[ $stderr == *'not sampling for'*set-uid* ]]
	info '.events[0] | .gaps.privilege == 1 and .gap_ns.privilege >= 200e6'
	zibs report --json | jq -en 'input | .events[0].notes | any(contains("had gaps"))'
}
