#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What holds on any machine. The unit tests make up machines, and the guests have real ones.

load synthetic

@test "the status follows the problems, in every format" {
	run --separate-stderr zibs doctor --json
	expected=$(jq -n 'input | if any(.checks[]; .status == "problem") then 1 else 0 end' <<<"$output")
	[ "$status" = "$expected" ]
	[ "$(jq .ready <<<"$output")" = "$( ((expected)) && echo false || echo true)" ]
	run "-$expected" zibs doctor --csv
	[ "${lines[0]}" = check,status,detail,remedy,command ]
	run "-$expected" zibs doctor
	[[ ${lines[-1]} == "This machine can"*"record IBS"* ]]
}

@test "every check is there, is in the manual, and has a remedy if it finds fault" {
	zibs doctor --json >found.json || true
	[ "$(jq -r '[.checks[].check] | join(" ")' found.json)" = "cpu hypervisor ibs module next_kernel secure_boot lockdown privileges perf_event_paranoid kernel_symbols nmi_watchdog governor rival_drivers units trial" ]
	for check in $(jq -r '.checks[].check' found.json); do
		grep -q "^| \`$check\`" "$BATS_TEST_DIRNAME/../../Documentation/tasks/troubleshooting.md"
	done
	jq -en 'input | all(.checks[]; .detail != "" and (.remedy or (.status | IN("warning", "problem") | not)))' found.json
}

@test "the trial takes samples, and leaves no file" {
	mkdir empty
	cd empty
	run zibs doctor --csv
	[[ ${lines[-1]} =~ ^trial,ok,\"[1-9][0-9]+\  ]]
	[ -z "$(ls -A)" ]
}

@test "an argument is refused" {
	run -2 zibs doctor out.bin
}
