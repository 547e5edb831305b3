# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# The model as Linux's own driver and perf see it: both were written against silicon. For zen4.
. selftests/vm/tap.sh

# decoded REGEX: how many lines of perf's decoding match.
decoded() {
	grep -cE "$1" dump || true
}

driver_detects_it() {
	matches "$(dmesg)" 'perf: AMD IBS detected \(0x00000bff\)'
	matches "$(</sys/bus/event_source/devices/ibs_op/caps/zen4_ibs_extensions)" '^1$'
	matches "$(</proc/cpuinfo)" 'model name.: Emulated AMD zen4'
	[[ $(</proc/cpuinfo) != *hypervisor* ]]
}

# The periods are far from any multiple of a round of the workload.
perf_records() {
	zenctl reset
	run 0 perf record -B -N --no-bpf-event --synth=no -a --raw-samples -d -W -o perf.data \
		-e ibs_op/cnt_ctl=1,period=63008/ -e ibs_fetch/period=16400/ -- \
		sh -c "$workloads/split 50; $workloads/chase 32768 4000"
	perf report -D -i perf.data >dump
	# perf record reads a ring's head twice, and writes what came in between to its file twice.
	perf script -i perf.data -F cpu,time,event,ip,sym --ns | sort -u >symbols
}

# As it stops a unit, perf may see a last sample or two on each CPU and drop them.
tally_agrees_with_perf() {
	local unit samples name value
	local -A tally

	for unit in op fetch; do
		while read -r name value; do
			tally[$name]=$value
		done < <(zenctl tally $unit)
		samples=$(grep -c " ibs_$unit/" symbols)
		holds "$samples > 200 && $(decoded "^ibs_${unit}_ctl") >= $samples"
		holds "$samples <= ${tally[seen]} && ${tally[seen]} <= $samples + 4"
		holds "${tally[latched]} == ${tally[seen]} + ${tally[erased]} + ${tally[unread]}"
		holds "${tally[faults]} + ${tally[driver_errors]} + ${tally[armed]} == 0"
	done
}

# 50 million ops make 794 periods. The total and each share may be five standard errors off.
instructions_split_as_written() {
	awk '/ibs_op/ && $NF ~ /^split_/ { count[substr($NF, 7)]++; all++ }
	     END {
		for (share in count) {
			print share, count[share], "of", all
			near += (100 * count[share] - share * all) ^ 2 <= 25 * share * (100 - share) * all
		}
		exit near != 3 || (all - 794) ^ 2 > 25 * 794
	     }' symbols
}

# The chase has 63 sampled loads, give or take 7. The other bounds lie further from their means.
perf_decodes_ops() {
	holds "$(decoded 'DataSrc 3=DRAM') > 20"
	holds "$(decoded 'LdOp 1 StOp 0 .* DcMiss 1 .* L2Miss 1 SwPf 0 OpMemWidth +8 bytes') > 20"
	holds "$(decoded 'OpReturn 0 OpBrnTaken 1 OpBrnMisp 0 BrnRet 1') > 50"
	holds "$(decoded 'BrnRet 1 +RipInvalid 0 BrnFuse 1') > 5"
	# The kernel's own reading: a load that hit local memory.
	holds "$(decoded 'data_src: 0x1a[0-9a-f]{3}81042') > 20"
}

perf_decodes_fetches() {
	holds "$(decoded 'Comp 1 IcMiss 0 PhyAddrValid 1 L1TlbPgSz 4KB L1TlbMiss 0') > 100"
	holds "$(decoded 'Comp 1 IcMiss 0 PhyAddrValid 1 L1TlbPgSz 2MB') > 10"
	holds "$(grep -c 'ibs_fetch.* split_60$' symbols) > 50"
}

invalid_fields_hold_junk() {
	holds "$(decoded 'LdOp 0 StOp 0 .* DcMiss 1 ') > 100"
}

zenctl_refuses_bad_input() {
	run 2 zenctl set late=101
	matches "$stderr" 'from 0 to 100'
	run 2 zenctl set early=1
	run 1 zenctl tally op 999
	run 0 as_tester zenctl set late=7 late=0
}

check "Linux's driver detects it" driver_detects_it
check "perf records Op and Fetch at once" perf_records
check "the tally agrees with perf's count" tally_agrees_with_perf
check "a 60/30/10 workload reads so" instructions_split_as_written
check "perf decodes Op samples" perf_decodes_ops
check "perf decodes Fetch samples" perf_decodes_fetches
check "invalid fields hold junk" invalid_fields_hold_junk
check "zenctl refuses bad input, and needs no privilege" zenctl_refuses_bad_input
finish
