# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/traffic.sh
# shellcheck disable=SC2016 # for awk, and for the shells that it starts
# `zibs bandwidth` beside perf and other tools, and in a recording. It wants UMC PMUs.
. selftests/vm/traffic.sh

umc_control=0xc0010800

# The two cannot count at once, so each is held to its own tally.
perf_stat_agrees() {
	tallied perf stat -a -x, -o stat.csv -e amd_umc/event=0xa/
	awk -F, '/amd_umc/ { lines += $1 } END { printf "%.0f - -\n", 64 * lines }' stat.csv | within_tally
}

# spoiled_is_not_zero SOURCE: the command writes to the register once an interval has been printed.
spoiled_is_not_zero() {
	local await='await() { until grep -q $1 spoiled.csv; do sleep 0.1; done; }'

	run 0 sh -c 'exec "$@" >spoiled.csv' - zibs bandwidth --source "$1" -I 100 --csv -- timeout 60 \
		sh -c "$await; await machine; wrmsr -p 0 $umc_control 0x80000005; await spoiled; sleep 0.2"
	wrmsr -p 0 $umc_control 0
	matches "$stderr" 'another tool wrote'
	matches "$(fields spoiled.csv machine total_bytes reason | xargs)" '^([0-9]+ - )+(- spoiled ?)+$'
	matches "$(fields spoiled.csv channel channel reason | grep -v ' -$' | sort -u)" '^0 spoiled$'
}

dead_tools_counter() {
	wrmsr -p 0 $umc_control 0x80000005
	run 1 zibs bandwidth -- touch ran
	matches "$stderr" 'another tool.*--force'
	[[ ! -e ran ]]
	run 0 zibs bandwidth --force -d 0.1
	matches "$stdout" 'Socket 0 is not bandwidth-bound'
}

second_run_waits() {
	run 1 zibs bandwidth -o first -- sh -c 'zibs bandwidth --source perf --csv -o perf.csv -d 0.2
		zibs bandwidth -d 0.1'
	matches "$stderr" 'another session holds'
	matches "$(fields perf.csv machine total_gb_s reason)" '^- no-counter$'
	[[ $(<first) != *'not measured'* ]]
}

recording_holds_readings() {
	local first last

	tallied zibs record --op --bandwidth
	run 0 zibs bandwidth -i out.bin --csv -o recorded.csv
	agrees_with_tally recorded.csv
	run 0 zibs info
	matches "$stdout" 'Bandwidth +[1-9][0-9]* readings'
	run 0 zibs script --csv --fields time
	read -r last first < <(fields recorded.csv machine time seconds)
	first=$((last - 10#${first/./} * 100000 - 100000))
	awk -v first=$first -v last="$last" 'NR > 1 && ($1 < first || $1 > last) { exit 1 }
		END { if (NR < 10) exit 1 }' <<<"$stdout"
}

# An emulated CPU takes longer to print an interval than the next takes to come.
slow_output_does_not_hold_the_run_open() {
	run 0 timeout 200 zibs bandwidth -I 10 -d 30ms --csv -o slow.csv
	[[ $(fields slow.csv machine status) == measured* ]]
}

unprivileged_is_refused() {
	run 1 as_tester zibs bandwidth -- true
	matches "$stderr" 'no permission.*CAP_PERFMON'
}

library_counts() {
	run 0 "$BUILD/examples/copy_bandwidth" 16
	matches "$stdout" 'socket 0: [0-9.]+ GB/s, [1-9][0-9]* MB'
}

modprobe -a zibs msr
check "perf stat counts the same tally" perf_stat_agrees
check "another tool's write spoils the module's intervals" spoiled_is_not_zero module
check "and perf's" spoiled_is_not_zero perf
check "a counter left enabled is refused, until --force" dead_tools_counter
check "a second run is refused, or not measured, and spoils nothing" second_run_waits
check "record --bandwidth keeps the readings, on the samples' clock" recording_holds_readings
check "a run ends though its output is slower than its intervals" slow_output_does_not_hold_the_run_open
check "an unprivileged user is told what is missing" unprivileged_is_refused
check "the library's example counts" library_counts
finish
