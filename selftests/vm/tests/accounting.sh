# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# Samples latched by the model = delivered + filtered + lost, exactly.
. selftests/vm/figures.sh

whole_machine() {
	zenctl reset
	record -a -c 30000 -- "$workloads/family" 10
	balances op
	holds "$filtered == 0"
	holds "$(zibs script --csv -F time | wc -l) == $samples + 1"
}

beside_other_tasks() {
	"$workloads/loop7" 100000 &
	# shellcheck disable=SC2064 # this job
	trap "kill $!" EXIT
	zenctl reset
	record --op --fetch -c 30000 -- "$workloads/split" 30
	matches "$stderr" 'NMIs took [0-9.]*[1-9].* other tasks paid'
	balances fetch op
	holds "$filtered * 10 <= $samples"
}

user_code_only() {
	zenctl reset
	record --all-user -c 30000 -- "$workloads/chase" 16384 1000
	balances op
	holds "$filtered > 0"
}

# The command stops the recorder, so that even the quickest reader could not keep up.
tiny_ring() {
	zenctl reset
	# shellcheck disable=SC2016 # for that shell
	record --op --fetch -c 10000 -m 1 -- sh -c 'kill -STOP $PPID; "$0" 30; kill -CONT $PPID' \
		"$workloads/split"
	matches "$stderr" '[1-9][0-9,]* lost'
	balances fetch op
	holds "$ring_full > 100"
}

several_files() {
	local -A tally
	local file counted=0

	zenctl reset
	# shellcheck disable=SC2016 # for that shell
	record -a -c 30000 -o cut.bin --switch-output -- sh -c '"$0" 3; kill -USR2 $PPID; "$0" 3
		until [ -e cut.bin.2* ]; do sleep 0.1; done' "$workloads/family"
	into tally < <(zenctl tally op)
	for file in cut.bin.*; do
		counted=$((counted + $(zibs info --json "$file" | jq '.samples + .filtered + .lost')))
	done
	matches "$stderr" 'wrote 2 files'
	holds "${tally[latched]} == $counted + ${tally[erased]}"
}

shortest_period() {
	zenctl reset
	record --op --fetch -c 144 -a -d 0.5
	balances op fetch
}

check "the whole machine" whole_machine
check "one command beside other tasks, Op and Fetch; those are left alone" beside_other_tasks
check "user code only" user_code_only
check "a ring far too small" tiny_ring
check "a run that is cut into several files" several_files
check "the shortest period, throttled" shortest_period
finish
