# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Lines that move between cores, as Linux's own driver and perf decode them. For any profile, with
# CPUs 0 and 1 in one CCX, in two, or in two sockets.
. selftests/vm/tap.sh

cpus=/sys/devices/system/cpu

# Leaves perf's reading of the loads of the second word, with their latencies, in `near` and `apart`.
perf_records() {
	perf record -q -B -N --no-bpf-event --synth=no -a -d -W -e ibs_op/cnt_ctl=1/ -c 16016 -- \
		sh -c "$workloads/pingpong 3000 8; $workloads/pingpong 1200 64"
	perf script -F addr,data_src,weight >samples
	grep -E '^ *7f[0-9a-f]*008 .*OP LOAD' samples >near
	grep -E '^ *7f[0-9a-f]*040 .*OP LOAD' samples >apart
}

# Sets what the driver should make of a line that the other CPU has written.
expect() {
	local zen4=/sys/bus/event_source/devices/ibs_op/caps/zen4_ibs_extensions

	level='L3' snoop=HitM least=70
	if [[ $(<$cpus/cpu1/topology/physical_package_id) != 0 ]]; then
		level='Remote (node|Any cache|Cache \(2)' least=400
		[[ -e $zen4 ]] || snoop=N/A
	elif [[ $(<$cpus/cpu1/topology/die_id) != 0 ]]; then
		level='Remote (core|Any cache|Cache \(1)' least=220
	fi
	[[ -e $zen4 || $least == 400 ]] || level='(L3|core|Any cache)'
	# Under erratum 1293 a load that joins a miss has no source.
	[[ $ZIBS_VM_CPU != zen3* ]] || snoop=N/A level="($level|LFB)"
}

shared_line_comes_from_the_other_cache() {
	local level snoop least

	expect
	cut -d '|' -f 3,4 near | sort | uniq -c
	grep -E "LVL [^|]*${level}[^|]*\|SNP $snoop" near >moved
	# Of 187 loads or more, some 29% miss. Five standard errors leave 23.
	holds "$(wc -l <moved) >= 23"
	# A load that joins the miss of another waits half as long.
	awk -v least="$least" '{ right += $NF >= least / 2 && $NF < least + 100 }
		END { exit right < 0.7 * NR }' moved
	[[ $snoop == HitM ]] || run 1 grep HitM near
}

# 75 loads or more are sampled, give or take 8. Only an interrupt can evict the line.
separate_lines_stay() {
	holds "$(grep -c 'LVL L1' apart) >= 20 && $(grep -vc 'LVL L1' apart) <= 5"
}

check "perf records two processes that write one page" perf_records
check "a line that two processes write comes from the other's cache" \
	shared_line_comes_from_the_other_cache
check "words in separate lines stay in L1" separate_lines_stay
finish
