# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# The L3, DF and UMC counters: first the model's with Linux's driver, then the module's.
. selftests/vm/tap.sh

# perf starts and stops each bank at its own moment. It sees no less than the model tallied around
# the workload, and no more than it tallied in all.
perf_counts_the_tally() {
	local -A first last all
	local name counts

	[[ -d /sys/bus/event_source/devices/amd_umc_0 ]] || skip "this kernel's perf has no UMC PMU"
	zenctl reset
	perf stat -a -x, -o counts.csv -e 'amd_umc/event=0xa,rdwrmask=1/' \
		-e 'amd_umc/event=0xa,rdwrmask=2/' -e 'amd_l3/event=4,umask=1/' -- \
		sh -c "zenctl tally >tally-1; $workloads/chase 32768 200; zenctl tally >tally-2"
	into all < <(zenctl tally)
	into first <tally-1
	into last <tally-2
	mapfile -t counts < <(awk -F, '/amd_/ { print $1 }' counts.csv)
	set -- "${counts[@]}"
	for name in dram_reads dram_writes l3_misses; do
		holds "500000 < $1 && ${last[$name]} - ${first[$name]} <= $1 && $1 <= ${all[$name]}"
		shift
	done
}

check "Linux's amd_uncore counts what the model tallied" perf_counts_the_tally
modprobe -a zibs msr
for name in $(meter-test); do
	check "the module's counters: $name" meter-test "$name"
done
finish
