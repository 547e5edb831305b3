# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# The model's core counters and energy, as Linux's own drivers and perf see them.
. selftests/vm/tap.sh

declare -A model perf

drivers_bind() {
	modprobe -a rapl intel_rapl_msr msr
	echo on >/sys/module/msr/parameters/allow_writes
	run 0 dmesg
	matches "$stdout" 'Fam17h\+ core perfctr, AMD PMU driver'
	matches "$stdout" "hw unit of domain package 2\^-$(zenctl get | sed -n 's/energy_unit //p') J"
	[[ -e /sys/bus/event_source/devices/msr/events/aperf ]]
	[[ $(</proc/cmdline) != *nmi_watchdog=1* ]] || matches "$stdout" 'NMI watchdog: Enabled'
}

# Only the workload runs in user mode while a counter counts.
perf_counts_what_the_model_tallied() {
	zenctl reset
	perf stat -x, -o counts -e '{cycles,instructions,branch-misses,r0129,r4843}:u' -- \
		"$workloads/chase" 2048 50
	into perf < <(awk -F, 'NF > 2 { sub(/:u$/, "", $3); print $3, $1 }' counts)
	into model < <(zenctl events user)
	declare -p perf model
	holds "${perf[instructions]} == ${model[retired]} && ${model[retired]} > 150000"
	holds "${perf[r0129]} == ${model[loads]}"
	holds "${perf[branch-misses]} == ${model[branches_mispredicted]}"
	holds "(${perf[cycles]} - ${model[core_cycles]}) ** 2 <= 1"
	holds "${perf[r4843]} == ${model[load_from_near_dram]} + ${model[load_from_far_dram]} +
		${model[store_from_near_dram]} + ${model[store_from_far_dram]}"
}

# The tally of the first package.
microjoules() {
	into model < <(zenctl tally 0)
	echo "${model[package_microjoules]}"
}

# The driver rounds the unit down, by less than a part in 10,000.
powercap_reads_the_models_energy() {
	local zone=/sys/class/powercap/intel-rapl:0/energy_uj first used inner

	zenctl reset
	first=$(<$zone)
	inner=$((-$(microjoules) + $(sleep 0.2 && microjoules)))
	used=$(($(<$zone) - first))
	holds "0 < $inner && $inner - $inner / 10000 <= $used && $used <= $(microjoules)"
}

check "Linux's core, rapl and msr drivers bind" drivers_bind
check "known loops give known counts; overflows and RDPMC work" model-counters-test
check "perf stat counts what the model tallied" perf_counts_what_the_model_tallied
check "powercap reads the model's energy" powercap_reads_the_models_energy
finish
