# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Planted misses come out on top of zibs mem, with their line, their data and their level.
. selftests/vm/tap.sh

# is_on_top WORDS DATA: the first site of the default view is the line that ends in WORDS.
# It has eight ninths of the latency or more. From some 200 loads, 70% is five standard errors less.
is_on_top() {
	local line

	line=$(grep -n "$1" "$top/selftests/workloads/orders.c")
	matches "$stdout" $'Data\n *(7|8|9|10)[0-9]\\.[0-9]+% [^\n]* dram +orders.c:'"${line%%:*} +[a-z]+ +$2"
}

# A busy host could get the module to throttle, but a guest never throttles perf's driver.
record() {
	run 0 zibs record --source perf --op --all-user -c 8192 "$@"
}

attached_walk() {
	local pid

	mkfifo go output
	"$workloads/orders" wait 1500 <>go >output &
	pid=$!
	exec 3<output
	read -r -u 3
	# It walks only once zibs records, so the number of samples does not depend on the host's load.
	record -p "$pid" -- bash -c 'exec <output; echo >go; read -r || :'
	run 0 zibs mem
	is_on_top 'the planted walk' 'struct order.next \+128 in \[heap\]'
	matches "$stdout" 'Layout of struct order: 192 bytes'
}

global_array() {
	record -- "$workloads/orders" probe 1000
	run 0 zibs mem
	is_on_top 'the planted probe' 'struct bucket.stats.hits \+12 in buckets'
}

through_perf() {
	run 0 perf mem record -q -N --buildid-mmap --no-bpf-event --synth=no -a -c 131072 -- \
		"$workloads/orders" walk 600
	run 0 zibs mem --where 'dso == orders' --show sites perf.data
	is_on_top 'the planted walk' 'struct order.next \+128 in \[(heap|anon)\]'
}

check "a walk through structs on the heap of an attached process" attached_walk
check "a static array of structs" global_array
check "the same walk in a perf.data of perf mem record" through_perf
finish
