#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr

load synthetic

@test "roofline: measures every roof, passes on the command's status, and keeps its name text" {
	grep -qw fma /proc/cpuinfo || skip "this CPU has no FMA"
	run -3 --separate-stderr zibs roofline --json --cores 1 -o 'a b.svg' -- sh -c 'echo "<x>&"; exit 3'
	jq -en 'input | .cores == 1 and (.rows | map(select(.kind == "roof")) | length == 8 and
		(map(select(.name | test("single|double|scalar"))) | all(.gflops > 0)) and
		(map(select(.name | test("dram"))) | all(.gb_s > 0))) and
		(.rows[8] | .kind == "target" and .bound == null and (.reason | length > 0))' <<<"$output"
	[[ $stderr == *'<x>&'*'wrote a b.svg'* ]]
	xmllint --noout 'a b.svg'
	run -1 grep -F '&lt;x' 'a b.svg'
}

@test "roofline: refusals come before the command runs, and leave no file" {
	refused 2 "not a precision" roofline --precision half -- touch ran
	refused 2 "not a number of cores" roofline --cores 0 -- touch ran
	refused 2 "zibs may run on" roofline --cores 8000 -- touch ran
	refused 2 "--regions needs a command" roofline --regions
	refused 1 "cannot write" roofline -o no/such.svg -- touch ran
	refused 127 "no-such-program" roofline -- no-such-program
	[ -z "$(find . -type f ! -name 'separate-stderr*')" ]
}

@test "roofline: an interrupt leaves no hidden file" {
	grep -qw fma /proc/cpuinfo || skip "this CPU has no FMA"
	mkdir plots
	zibs roofline --cores 1 -o plots/roofs.svg >/dev/null 3>&- &
	until [ -n "$(ls -A plots)" ]; do
		kill -0 $!
	done
	kill $! || true
	wait $! || true
	[[ $(ls -A plots) != *.zibs-* ]]
}
