# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The part of selftests/install/dist that runs inside its root. It reaches each library in zibs.
set -euo pipefail
trap 'echo "${0##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
cd "$(mktemp -d)"

# has PATTERN COMMAND...: it succeeds, and prints that.
has() {
	"${@:2}" >output
	grep -aqE -- "$1" output || { cat output && false; }
}

# refuses PATTERN COMMAND...
refuses() {
	if "${@:2}" >output 2>&1; then false; fi
	grep -aqE -- "$1" output || { cat output && false; }
}

zibs record --source timer --call-graph dwarf -- run-sql '
	WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
	SELECT count(DISTINCT i * 7919 % 100003) FROM n'
has sqlite3VdbeExec zibs report --limit 10
has '"lost": *0' zibs info --json
has 'sqlite3_step;.*sqlite3VdbeExec' zibs export -f folded -o -
has '\<mov' zibs annotate sqlite3VdbeExec
has '</html>' zibs report --html -
zibs export -f pprof -o profile.gz
has sqlite3VdbeExec zcat profile.gz
zibs archive -o packed.zip
has sqlite3VdbeExec zibs report --limit 10 packed.zip
DEBUGINFOD_URLS=file:///nonexistent refuses 'needs libdebuginfod' zibs report --debuginfod

zibs record --source timer -o zstd.bin -- split-zstd 300 >/dev/null
has 'split\.c:[0-9]+' zibs report --sort line zstd.bin
has named bash -c 'zibs stat --regions -e task-clock -- regions 2>&1'

# zibs adds one variable, for libzibs-region. A shell names the program that it starts in $_.
env | grep -v ^_= | sort >plain
zibs record --source timer -o env.bin -- env | grep -vE '^(_|ZIBS_REGIONS)=' | sort | diff plain -

top='zibs top --source timer -- split-zstd 2000'
TERM=xterm has split_60 script -qec "stty rows 30 cols 120; $top" /dev/null
TERM=made-up refuses 'does not know the terminal' script -qec "$top" /dev/null
rm -r "$PWD"
