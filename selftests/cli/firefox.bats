# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by the files that are loaded
# `zibs export -f firefox`, read by the Firefox Profiler's own command.

load synthetic
load export

setup_file() {
	command -v micromamba >/dev/null || skip "the profiler needs Node 24, which comes through micromamba"
	PROFILER=$("$BATS_TEST_DIRNAME/../vm/fetch" profiler-cli)/bin/profiler-cli
	export PROFILER
}

teardown() {
	[ -n "${daemon-}" ] || return 0
	kill "$daemon"
	wait "$daemon" || true # it removes its own files as it ends
	rm -r "$PROFILER_CLI_SESSION_DIR"
}

# ask ARGUMENT...: prints the answer as JSON.
ask() {
	"$PROFILER" "$@" --session test --json
}

# open_export ARGUMENT...: `profiler-cli load` would start this same daemon, but gives it only half
# a second to come up.
open_export() {
	local log

	zibs export -f firefox "$@"
	PROFILER_CLI_SESSION_DIR=$(mktemp -d) # the path of a socket must be short
	export PROFILER_CLI_SESSION_DIR
	log=$PROFILER_CLI_SESSION_DIR/test.log
	"$PROFILER" --daemon "$PWD/profile.json.gz" --session test &>/dev/null 3>&- &
	daemon=$!
	until grep -qsiE 'loaded successfully|failed to load' "$log"; do
		kill -0 "$daemon"
		sleep 0.1
	done
	grep -q 'loaded successfully' "$log" || { cat "$log" && return 1; }
}

@test "each thread has the report's totals, whatever its functions are called" {
	synthesize_calls '' "function at=0x6000 name='$(printf 'a"\\b\xff')'
		comm tid=101 name=worker
		samples count=7 ip=0x6010 stack=0x5011 tid=101 period=333"
	open_export --symfs .
	ask thread functions --thread t-0 | jq -cS '[.functions[] | { (.name): [.selfSamples, .totalSamples] }] | add' >seen
	zibs report --symfs . --children --json -w 'tid == 100' |
		jq -cS '[.rows[] | { (.symbol): [.estimate, 1000 * .total_samples] }] | add' | diff - seen
	ask thread functions --thread t-1 | jq -e '.friendlyThreadName == "worker" and
		(.functions[0] | [.name, .selfSamples]) == ["a\"\\b�", 2331]'
}

@test "a real program has its time, its inlined lines, and its waits with their stacks" {
	needs_timer
	gcc -O2 -g -o secret "$BATS_TEST_DIRNAME/export/secret.c"
	SECRET=$secret zibs record --source timer --off-cpu -F 1000 -- sh -c 'sleep 0.2; ./secret; :' 2>record.log
	open_export
	holds_no_secret profile.json.gz
	ask thread functions --thread t-0 >functions.json
	zibs report --json -e cpu-clock -w 'symbol == spin' --no-children >report.json
	jq -e --slurpfile report report.json '.weightType == "tracing-ms" and any(.functions[]; .name == "stir") and
		(.functions[] | select(.name == "spin") | .totalSamples * 1e6 + 1) >= $report[0].rows[0].estimate' functions.json
	zcat profile.json.gz | jq -e --argjson hot "$(grep -n 'the hot line' "$BATS_TEST_DIRNAME/export/secret.c" | cut -d : -f 1)" \
		'.shared.frameTable | [.line, .inlineDepth] | transpose | any(. == [$hot, 1])'
	ask profile markers --search blocked --has-stack --min-duration 190 | jq -e '.markers | length >= 2'
}

@test "regions are markers, and bandwidth is a track with the recording's bytes" {
	open_export --symfs . "$BATS_TEST_DIRNAME/recordings/version-1-readings.bin"
	ask profile markers | jq -e '[.markers[].name] | unique == ["a", "a/b", "c"]'
	ask counter list | jq -e '[.counters[].name] == ["Memory traffic"]'
	zcat profile.json.gz | jq -e '.counters[0].samples.count | add == 2097664 + 964864'
}
