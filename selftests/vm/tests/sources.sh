# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Who gets which source, as the manual's table says, and what the sources share.
. selftests/vm/tap.sh

IFS=. read -r major minor _ </proc/sys/kernel/osrelease

set_paranoid() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

with_perfmon() {
	as_tester --inh-caps +perfmon --ambient-caps +perfmon "$@"
}

# Prints the source that a recording gets, in the table's words.
outcome() {
	local said

	said=$("$@" zibs record -o /dev/null -- true 2>&1) || {
		matches "$said" 'perf_event_paranoid is 3.*sysctl'
		echo refused
		return
	}
	matches "$said" 'samples? from (the )?([a-z]+)'
	printf %s "${BASH_REMATCH[2]}"
	[[ $said != *"user code only"* ]] || echo ", user code"
}

# table_row_holds USER KERNEL [PREFIX...]
table_row_holds() {
	local row="| $1 | $2 |"

	for level in 3 2 1 0; do
		set_paranoid $level
		row+=" $(outcome "${@:3}") |"
	done
	grep -Fx "$row" "$top/Documentation/reference/recorder.md" || fail "the manual has no row $row"
}

refusal_tells_of_the_module() {
	set_paranoid 3
	run 1 as_tester zibs record -o /dev/null -- true
	matches "$stderr" '/dev/zibs: Permission denied.*denies ibs_op.*with CAP_PERFMON.*sysctl'
}

root_loads_the_module() {
	run 0 zibs record -o /dev/null -- true
	matches "$stderr" 'loaded the zibs module.*from the module.*NMIs took [0-9.]+ ms'
}

split_is_on_top() {
	run 0 zibs report --csv --sort dso "$1"
	matches "$stdout" $'^[^\n]*\n[0-9]+,[0-9.]+,[^,]*split,'
}

# The workload outlives the recording: an emulated recorder can take a second over one look.
proc_stands_in_for_perf() {
	set_paranoid 3
	run 0 with_perfmon zibs record --all-user -c 100000 -o polled -d 4 -- \
		sh -c "exec $workloads/split 1000000"
	matches "$stderr" '/proc is polled'
	split_is_on_top polled
}

two_recorders_share() {
	run 0 zibs record --op --all-user -c 100000 -o outer -- \
		zibs record --op --all-user -c 100000 -o inner -- "$workloads/split" 10
	split_is_on_top inner
	run 0 zibs report --csv --sort dso outer
	matches "$stdout" split,
}

perf_keeps_kernel_addresses_out() {
	run 0 zibs record --op --source perf --all-user -c 4096 -o user -- ls -d /
	zibs script --csv --fields event,ip,op_data2,dc_lin_addr,dc_phys_addr,br_target user >samples
	run 0 grep -c '^ibs_op,' samples
	run 1 grep -m 3 -E '0xffff[89a-f][0-9a-f]{11}' samples
}

example_prints_latencies() {
	run 0 "${workloads%/selftests/*}/examples/self_latency"
	matches "$stdout" '^load from 0x[0-9a-f]+: [1-9][0-9]* cycles'
}

perf_tells_of_its_gaps() {
	local cpu=/sys/devices/system/cpu/cpu1/online

	run 0 zibs record --op --source perf -a --all-user -o /dev/null -- \
		sh -c "echo 0 >$cpu; sleep 0.2; echo 1 >$cpu"
	matches "$stderr" ' lost, [12] gaps?;'
}

check "root loads the module and records through it" root_loads_the_module
check "a plain user gets what the manual says" \
	table_row_holds "plain user" "$major.$minor" as_tester
check "perf's samples of user code hold no kernel address" perf_keeps_kernel_addresses_out
# The rest does not depend on the kernel, so one boot will do.
if [[ $major.$minor == 6.12 ]]; then
	check "root gets what the manual says" table_row_holds root any
	check "CAP_PERFMON gets what the manual says" table_row_holds CAP_PERFMON any with_perfmon
	check "a refusal says what the module needs" refusal_tells_of_the_module
	chown tester /dev/zibs
	check "CAP_PERFMON and the device get what the manual says" \
		table_row_holds "CAP_PERFMON, with access to /dev/zibs" any with_perfmon
	check "/proc names the code where perf_event is refused" proc_stands_in_for_perf
	check "the time until perf samples a returned CPU is a gap" perf_tells_of_its_gaps
	check "two recorders share a unit" two_recorders_share
	check "the example prints load latencies" example_prints_latencies
fi
finish
