# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# What a CPU, a source or a user cannot do gets one message, and leaves an earlier recording alone.
. selftests/vm/tap.sh

# refused REGEX COMMAND...: COMMAND ends in `zibs record` and its options.
refused() {
	echo earlier >out.bin
	chmod 666 out.bin
	run 1 "${@:2}" -- touch ran
	matches "$stderr" $'^zibs: [^\n]+\n      [^\n]+$'
	matches "$stderr" "$1"
	[[ $(<out.bin) == earlier && ! -e out.bin.old && ! -e ran ]] || fail "it left its mark"
	! compgen -G '.zibs-*'
}

holding() {
	zibs record -q --op --all-user --source "$1" -a -o /dev/null -- "${@:2}" 2> >(grep -v warning >&2)
}

offline_cpus_are_no_obstacle() {
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	echo 0 >/sys/devices/system/cpu/cpu1/online
	refused 'CPU 1 is offline.*online CPUs: 0' zibs record -C 1
	for source in module perf; do
		run 0 zibs record --op --source $source -a -c 16000 -o /dev/null -- true
		matches "$stderr" '[1-9][0-9]* samples'
	done
}

rings_shrink() {
	echo 1 >/sys/module/zibs/parameters/max_ring_mib
	run 0 zibs record --op --source module -m 4M -o /dev/null -- true
	matches "$stderr" 'rings of 4096 KiB were refused.*using (256|512) KiB'
	run 0 prlimit --memlock=0 setpriv --bounding-set -ipc_lock \
		zibs record --op --source perf -m 4M -o /dev/null -- true
	matches "$stderr" 'rings of 4096 KiB were refused'
}

settings_are_adjusted_aloud() {
	run 0 zibs record --all-user -c 1001 --ldlat 128 -o /dev/null -- true
	matches "$stderr" '1001 is rounded to 1008.*needs the L3-miss filter'
}

fetch_by_force() {
	run 0 zibs record --source "$1" --fetch --force -c 16000 -o forced.bin -- "$workloads/split" 5
	matches "$stderr" 'does not announce IBS Fetch.* [1-9][0-9]* samples'
	run 0 zibs validate --source "$1" --only driver.fetch
	matches "$stdout" 'driver.fetch # SKIP'
	run 0 zibs validate --source "$1" --force --only driver.fetch
	matches "$stdout" $'\nok 1 driver.fetch\n'
}

# The limit is that of 384 CPUs, for each of two.
lock_limit_is_divided() {
	run 0 prlimit --memlock=$((42 << 10)) setpriv --bounding-set -ipc_lock \
		zibs record --source perf --op --fetch --call-graph dwarf -o /dev/null -- true
	matches "$stderr" 'sampling only [0-9]+ times a second, since rings can have no more than 128 KiB'
	[[ $stderr != *'rings for mappings'* && $stderr != *polled* ]] || fail "mappings lost their rings"
}

timer_stands_in() {
	run 0 zibs record -o /dev/null -- true
	matches "$stderr" 'using the timer, not IBS: .*firmware.*from the timer'
}

on_zen5() {
	check "perf alone cannot filter by latency here" \
		refused 'only the zibs module can filter by latency' zibs record --source perf --ldlat 128
	check "the module is not loaded" \
		refused 'module is not loaded.*modprobe' as_tester zibs record --source module
	modprobe zibs
	check "the device is closed to a plain user" \
		refused 'cannot open /dev/zibs.*CAP_PERFMON' as_tester zibs record --source module
	check "a filter of Zen 6" refused 'Zen 6' zibs record --fetchlat 128
	check "the module names a session that holds the unit" \
		refused 'Op is busy on CPU [01]: process [0-9]+ \(zibs\)' holding module zibs record -c 16000
	check "so does perf, for a command" \
		refused 'Op is busy.*process [0-9]+ \(zibs\)' holding module zibs record --source perf
	check "so does perf, for whole CPUs" \
		refused 'Op is busy.*process [0-9]+ \(zibs\)' holding module zibs record --source perf -a
	check "perf holds the unit" refused 'Op is busy.*perf or another' holding perf zibs record
	check "a period and a filter are adjusted aloud" settings_are_adjusted_aloud
	check "a CPU is offline" offline_cpus_are_no_obstacle
	check "rings that are refused shrink" rings_shrink
	check "a small limit on locked memory is divided among all rings" lock_limit_is_divided
}

cpu=$(awk '/^cpu family/ { family = $4 } /^model\t/ { print family "/" $3; exit }' /proc/cpuinfo)
if ! grep -qw ibs /proc/cpuinfo; then
	check "firmware hides IBS" refused 'firmware' zibs record --op
	check "the timer stands in" timer_stands_in
elif [[ $cpu == 25/68 ]]; then
	modprobe zibs
	check "this Zen 3 has no Fetch" refused 'Fetch' zibs record --fetch
	check "nor through perf, which would take it" refused 'Fetch' zibs record --fetch --source perf
	for source in perf module; do
		check "by force $source tries Fetch, and validate judges it" fetch_by_force $source
	done
	check "a filter of Zen 4" refused 'Zen 4' zibs record --l3-miss
else
	on_zen5
fi
finish
