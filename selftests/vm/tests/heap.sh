# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# record --heap gives each sampled address the block that the workload says it has.
. selftests/vm/tap.sh

# owners SCENE OPTION...: touch<SIZE>() reads only blocks of that size. Sets $owners to how many sizes
# were found. A block is unsure for some microseconds after it has changed hands.
owners() {
	run 0 zibs record --heap --op --all-user "${@:2}" -- "$workloads/allocations" "$1" 30000
	zibs script --json -w 'load && symbol ~ "*touch<*" && mapping != "[stack]"' \
		-F symbol,alloc_size,alloc_site | jq -s 'flatten |
		map(. + (.symbol | capture("touch<(?<truth>[0-9]+)") | .truth |= tonumber))' >touches.json
	jq -c 'length, map(select(.alloc_size != .truth))' touches.json
	jq -e 'map(select(.alloc_size)) as $named | ($named | length) > 0.9 * length and
		all($named[]; .alloc_size == .truth and (.alloc_site | test("^allocations.cc:[0-9]+$")))' touches.json
	owners=$(jq 'map(.alloc_size // empty) | unique | length' touches.json)
}

# Each owner gets 20 sampled loads or so. A guest never throttles perf's driver.
every_owner() {
	owners all --source perf -c 1500
	matches "$owners" '^35$'
	run 0 zibs mem --json --show data
	jq -e '[.data[].block // empty | select(test("^3.8 MiB from allocations.cc:[0-9]+"))] |
		unique | length == 2' <<<"$stdout"
}

modprobe zibs
check "every block has its owner, and two arrays of one size are two rows" every_owner
check "through the module too, and with stacks" owners processes --source module -c 5000 -g
finish
