# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034 # the benchmarks read these variables
# What benchmarks share. A missed target is printed as such; only a broken run is a failure.
set -euo pipefail
export LC_ALL=C DEBUGINFOD_URLS=

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(cd "$top" && realpath "${BUILD:-build}")
work=$build/bench
PATH=$build:$build/selftests:$PATH
mkdir -p "$work"

SAMPLES=${SAMPLES:-5000000}
RUNS=${RUNS:-3}

# Sets $perf to Debian's perf 6.12.
use_perf() {
	perf=$("$top/selftests/vm/fetch" perf-6.12)/bin/perf
}

calculate() {
	awk "BEGIN { printf \"%.6f\", $1 }"
}

# measure COMMAND...: sets $seconds to the least elapsed time of $RUNS runs, $cpu_seconds to the
# least CPU time, and $megabytes to the largest resident set.
measure() {
	local run start

	for ((run = 0; run < RUNS; run++)); do
		start=$EPOCHREALTIME
		if ! /usr/bin/time -f '%M %U %S' -o "$work/usage" "$@" >/dev/null 2>"$work/errors"; then
			cat "$work/errors" >&2
			echo "bench: this failed: $*" >&2
			exit 1
		fi
		echo "$start $EPOCHREALTIME $(<"$work/usage")"
	done >"$work/runs"
	read -r seconds cpu_seconds megabytes < <(awk '
		NR == 1 || $2 - $1 < least { least = $2 - $1 }
		NR == 1 || $4 + $5 < cpu { cpu = $4 + $5 }
		$3 > most { most = $3 }
		END { print least, (cpu ? cpu : 0.01), most * 1024 / 1e6 }' "$work/runs")
}

# measure_capped SECONDS COMMAND...: one run of a peer that may take minutes. One that is stopped is a
# result too.
measure_capped() {
	# shellcheck disable=SC2016 # for the inner shell
	RUNS=1 measure sh -c 'timeout -s KILL --foreground "$@" || [ $? = 137 ]' - "$@"
	if ((${seconds%.*} >= $1)); then
		echo "perf was stopped after $1 s, so each ratio is a lower bound"
	fi
}

# figure LABEL VALUE UNIT [TARGET], where TARGET is such as '>= 10'.
figure() {
	local verdict=

	if [ -n "${4:-}" ]; then
		verdict=$(awk "BEGIN { print (($2 $4) ? \"met\" : \"MISSED\") }")
		verdict="target $4: $verdict"
	fi
	printf '%-46s %9.2f %-6s %s\n' "$1" "$2" "$3" "$verdict" | sed 's/ *$//'
}

# ratio LABEL OURS THEIRS UNIT [TARGET]: how many times ours is smaller than the peer's.
ratio() {
	figure "$(printf '%-24s %7.2f / %-6.2f %s' "$1" "$3" "$2" "$4")" "$(calculate "$3 / $2")" \
		times "${5:-}"
}

# generate COUNT [OPTION]: sets $recording to the fixed input, with that many samples.
generate() {
	local library binaries=("$(gcc -print-prog-name=cc1)")

	for library in libc.so.6 libglib-2.0.so libdw.so libzstd.so; do
		binaries+=("$(realpath "$(gcc -print-file-name=$library)")")
	done
	recording=$work/$1${2:-}.bin
	if [ ! "$recording" -nt "$build/selftests/bench-generate" ]; then
		bench-generate "${@:2}" "$recording.new" "$1" "${binaries[@]}"
		mv "$recording.new" "$recording"
	fi
}

# Sets $perf_data to the samples of $recording in perf's format.
export_to_perf() {
	perf_data=${recording%.bin}.perf.data
	if [ ! "$perf_data" -nt "$recording" ]; then
		zibs export --format perf -i "$recording" -o - >"$perf_data.new"
		mv "$perf_data.new" "$perf_data"
	fi
}
