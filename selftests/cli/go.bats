#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A stripped Go program, Debian's pprof, recorded by the timer.

load synthetic

# samples OPTION...: pprof's, as JSON, with stacks taken that way. Each start allocates for about 1 ms.
samples() {
	local pprof

	pprof=$("$BATS_TEST_DIRNAME/../vm/fetch" pprof)/bin/pprof
	# shellcheck disable=SC2016 # for the inner shell
	zibs record --source timer --all-user -q -F 20000 "$@" -- \
		bash -c 'for _ in {1..40}; do "$0" -help; done &>/dev/null; true' "$pprof"
	zibs script --json -F symbol,line,stack -w 'dso == pprof' >samples.json
}

holds() {
	jq -se "$1" samples.json
}

@test "names and lines come from the runtime's table, and a frame has a frame pointer" {
	samples --call-graph fp
	holds '(map(select(.symbol and .line)) | length) > 0.9 * length'
	holds 'any(.symbol == "runtime.mallocgc" and (.line // "" | startswith("malloc.go:")))'
	holds 'any(.stack | endswith("runtime.newobject;runtime.mallocgc"))'
	zibs annotate mallocgc | grep 'runtime.mallocgc in pprof (malloc.go:'
}

@test "copies of the stack unwind up to the goroutine's start" {
	samples --call-graph dwarf
	holds 'any(.stack | startswith("runtime.goexit;runtime.main;runtime.doInit;"))'
}

@test "-g follows the runtime from its own stack back to the goroutine's" {
	samples -g
	holds 'any(.stack | startswith("runtime.goexit;") and contains(";runtime.systemstack;"))'
}
