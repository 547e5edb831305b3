# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# A planted cause is the report's first finding, and a healthy workload has none.
. selftests/vm/tap.sh

# planted STATEMENT ARGUMENT...: of `zibs record`. A finding needs 30 samples, and each run has 75
# or more, which is five standard errors above that. A busy host could get the module to throttle,
# but a guest never throttles perf's driver.
planted() {
	run 0 zibs record --source perf "${@:2}"
	run 0 zibs report -l 1
	matches "$stdout" $'Findings\n1. '"$1"
	[[ $stdout =~ Next:\ ([^$'\n']*) ]]
	run 0 eval "${BASH_REMATCH[1]}"
}

memory_bound() {
	planted 'Loads of struct line.next \+0 at chase.c:[0-9]+ in chase go to DRAM' \
		--op -c 20000 -- "$workloads/chase" 32768 1500
	matches "$stdout" 'struct line.next'
}

healthy() {
	run 0 zibs record --source perf --op -c 20000 -- "$workloads/split" 20
	run 0 zibs report -l 1
	matches "$stdout" 'No findings.$'
}

check "loads from DRAM, with their line and data, and the next command" memory_bound
check "a mispredicted branch" planted 'Branches at trouble.c:[0-9]+ in guess are mispredicted' \
	--op -c 20000 -- "$workloads/trouble" guess 4000
check "TLB misses on small pages" planted 'Accesses [^.]* at trouble.c:[0-9]+ in roam miss both TLBs.*4 KiB' \
	--op -c 20000 -- "$workloads/trouble" roam 3000
check "atomic accesses" planted 'Atomic accesses of tickets at trouble.c:[0-9]+ in lock' \
	--op -c 20000 -- "$workloads/trouble" lock 4000
check "misaligned loads" planted 'Accesses of [^.]*packet[^.]* at trouble.c:[0-9]+ in straddle are misaligned' \
	--op -c 100000 -- "$workloads/trouble" straddle 25000
check "instruction cache misses" planted 'Fetches [^ ]* *[^ ]* *in sprawl miss the instruction cache' \
	--fetch -c 20000 -- "$workloads/trouble" sprawl 3000
check "a healthy workload has none" healthy
finish
