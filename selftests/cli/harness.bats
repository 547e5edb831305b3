#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr
# The tests' own machinery: nothing that goes wrong may pass for success.

bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_DIRNAME/../.." || return
}

# counts "PASSED FAILED SKIPPED" LINE...
counts() {
	local totals=$BATS_TEST_TMPDIR/totals

	rm -f "$totals"
	printf '%s\n' "${@:2}" | awk -f selftests/summary.awk -v job=job -v totals="$totals"
	[ "$(<"$totals")" = "$1" ]
}

@test "runner: counts passes, failures and skips" {
	counts '1 1 2' '=== begin' 'ok 1 a' 'not ok 2 b' 'ok 3 c # SKIP why' 'not ok 4 # SKIP cmocka' \
		1..4 '=== end 1'
}

@test "runner: a short plan, a crash, a cut log, silence and a dead guest each fail" {
	counts '1 1 0' '=== begin' 1..2 'ok 1 a' '=== end 0'
	counts '1 1 0' '=== begin' 'ok 1 a' '=== end 0'
	counts '1 1 0' '=== begin' 1..1 'ok 1 a' '=== end 139'
	counts '1 1 0' '=== begin' 1..1 'ok 1 a'
	counts '0 1 0' ''
	counts '1 1 0' '=== begin a' 'ok 1 a' 1..1 '=== end 0' '=== broken the kernel warned'
}

@test "runner: refuses a name that matches nothing" {
	run -1 selftests/run no-such-test
	[[ $output == *"no-such-test"* ]]
}

@test "guest: arguments, both outputs, files and the status come through" {
	local file=${BUILD:-build}/harness.$$ text=$'a  "b\' $c\n*'

	# shellcheck disable=SC2016 # for the guest's shell
	run -3 --separate-stderr selftests/vm/run --no-module --kernel 7.3 -- sh -c \
		'printf %s "$1"; echo one >&2; echo two >/dev/stderr; echo kept >"$2"; sleep 999 & exit 3' \
		sh "$text" "$file"
	[ "$output" = "$text" ]
	[[ $stderr == *$'one\ntwo' ]]
	[ "$(<"$file")" = kept ]
	rm "$file"
}

@test "guest: a panic fails, and shows the console" {
	run -125 selftests/vm/run --no-module --kernel 6.1 -- sh -c 'echo c >/proc/sysrq-trigger'
	[[ $output == *'Kernel panic'*'the guest crashed' ]]
}

@test "guest: a hang fails" {
	run -125 selftests/vm/run --no-module --kernel 6.1 --timeout 3 -- sleep 999
	[[ $output == *'no end after 3 seconds;'* ]]
}

@test "demo: a real program is recorded here, and its functions are named" {
	run -0 scripts/demo
	[[ $output == *sqlite3VdbeExec* ]]
	[[ $output != *'Source    timer'* || $output == *'make vm-demo'* ]]
}
