# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What a guest suite sources. It prints TAP, and starts few processes, since each is dear under
# emulation. A suite runs in an empty folder that anyone may write to; $top is the checkout,
# and $workloads holds the programs of selftests/workloads.

# shellcheck disable=SC2034 # for the suites
top=$PWD workloads=$BUILD/selftests/workloads
tap_count=0
tap_folder=/run/suite.$$
mkdir -m 1777 "$tap_folder" "$tap_folder/work" && cd "$tap_folder/work" || exit

# check DESCRIPTION COMMAND...: one test. COMMAND runs in a subshell under `set -e`, and its output
# is shown only if it fails.
check() {
	local result line started=$SECONDS

	tap_count=$((tap_count + 1))
	(
		set -eEo pipefail
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
		"${@:2}"
	) >"$tap_folder/log" 2>&1
	result=$?
	if [[ -s $tap_folder/skip ]]; then
		echo "ok $tap_count $1 # SKIP $(<"$tap_folder/skip")"
		: >"$tap_folder/skip"
	elif ((result == 0)); then
		echo "ok $tap_count $1 # $((SECONDS - started)) s"
	else
		echo "not ok $tap_count $1"
		while IFS= read -r line || [[ $line ]]; do
			echo "# $line"
		done <"$tap_folder/log"
	fi
}

# A suite's last line. One that stops short of it has failed.
finish() {
	echo "1..$tap_count"
}

skip() {
	echo "$*" >"$tap_folder/skip"
	exit 0
}

fail() {
	echo "$*" >&2
	exit 1
}

# run STATUS COMMAND...: COMMAND must exit so. Sets $stdout and $stderr.
run() {
	local status=0

	"${@:2}" >"$tap_folder/stdout" 2>"$tap_folder/stderr" || status=$?
	stdout=$(<"$tap_folder/stdout") stderr=$(<"$tap_folder/stderr")
	printf '$ %s\n%s\n%s\n' "${*:2}" "${stdout:0:4000}" "$stderr"
	((status == $1)) || fail "the status is $status, not $1"
}

# record_fetch_around COMMAND...: records the whole machine into out.bin, and ends that as Ctrl-C
# would. A shell starts background jobs deaf to SIGINT, unless with `set -m`.
record_fetch_around() {
	local recorder

	set -m
	zibs record --fetch -o out.bin &
	recorder=$!
	until [[ -s out.bin ]]; do
		kill -0 $recorder
		sleep 0.2
	done
	"$@"
	kill -INT $recorder
	wait $recorder
}

# into ARRAY: reads lines of `name value`.
into() {
	local -n array=$1
	local name value

	while read -r name value; do
		# shellcheck disable=SC2034,SC2004 # a reference, to an associative array
		array[$name]=$value
	done
}

# holds EXPRESSION: for example `holds "$lost > 0"`.
holds() {
	(($1)) || fail "line ${BASH_LINENO[0]}: false: $1"
}

# matches TEXT REGEX
matches() {
	[[ $1 =~ $2 ]] || fail "line ${BASH_LINENO[0]}: no /$2/ in: $1"
}

as_tester() {
	setpriv --reuid=tester --regid=tester --clear-groups "$@"
}
