#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr
# What needs no IBS. The guest suites validate and validate-perf run the checks.

bats_require_minimum_version 1.5.0

setup() {
	PATH=${BUILD:-$BATS_TEST_DIRNAME/../../build}:$PATH
}

names() {
	zibs validate --list --json "$@" | jq -r 'map(.name) | join(" ")'
}

@test "validate: each check is architectural with a basis, or heuristic without" {
	zibs validate --list --json | jq -en 'input | length > 60 and
		(map(.name) | unique | length) == length and
		all((.kind == "architectural") == (.basis != null))'
}

@test "validate: the manual lists exactly the groups of checks" {
	diff <(zibs validate --list --json | jq -r '.[].name | split(".")[0]' | sort -u) \
		<(sed -nE '/^## Checks/,$s/^\| [^A-Z]([a-z]+). \|.*/\1/p' \
			"$BATS_TEST_DIRNAME/../../Documentation/tasks/validate.md" | sort)
}

@test "validate: --only takes names, groups and patterns, as people type them" {
	[ "$(names --only agree)" = "agree.op agree.fetch" ]
	[ "$(names --only 'Op.Data_Addr, op.count' --only '*.page-1g')" = \
		"op.count op.data-addr memory.page-1g" ]
}

@test "validate: wrong usage names its cause" {
	run -2 zibs validate --only op.count,nonesuch
	[[ $output == *"'nonesuch'"*--list* ]]
	run -2 zibs validate --only ''
	run -2 zibs validate --source timer
	[[ $output == *"auto, module or perf"* ]]
	run -2 zibs validate -C 0-3
	run -2 zibs validate --json
	[[ $output == *KTAP* ]]
}

@test "validate: without IBS it fails, says why, and leaves the bundle alone" {
	! grep -qw ibs /proc/cpuinfo || skip "this machine has IBS"
	echo earlier >"$BATS_TEST_TMPDIR/bundle"
	run -1 --separate-stderr zibs validate --bundle "$BATS_TEST_TMPDIR/bundle"
	[[ -z $output && $stderr == *IBS* && $(<"$BATS_TEST_TMPDIR/bundle") == earlier ]]
}
