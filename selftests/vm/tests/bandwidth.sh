# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/traffic.sh
# `zibs bandwidth` against the model's own count, through both routes, on any profile.
. selftests/vm/traffic.sh

[[ $(</proc/cpuinfo) =~ 'AMD zen'([1-6]) ]] && zen=${BASH_REMATCH[1]}
sockets=$(sort -u /sys/devices/system/cpu/cpu*/topology/physical_package_id | wc -l)

# Events that take turns give an estimate, which is right only where the traffic is the same in
# every turn. The stream's is not, least of all on a busy host, so they are judged on steady traffic.
#
# counts SOURCE COUNTERS [OPTION...]
counts() {
	local latency=l3_miss_latency_ns percent=1

	((zen >= 4)) || latency=l3_miss_latency_cycles
	tallied zibs bandwidth --csv -o "$1-$2.csv" "${@:3}"
	if [[ $2 == umc ]] || ((zen == 1)); then
		agrees_with_tally "$1-$2.csv"
	else
		matches "$(fields "$1-$2.csv" machine status counted)" '^measured [0-9]{1,2}\.'
		# perf credits a turn with the time that switching to it takes, which emulation makes long.
		if [[ $1 == perf ]]; then
			echo 50 >/sys/bus/event_source/devices/amd_df/perf_event_mux_interval_ms
			percent=2
		fi
		medians_agree $percent timeout 200 steady-traffic "$1" df
	fi
	matches "$(fields "$1-$2.csv" machine source counters approximate l3_miss_rate $latency)" \
		"^$1 $2 $((zen < 4)) [1-9][0-9.]+ [1-9][0-9.]+$"
	holds "$(grep -c ',socket,[0-9]' "$1-$2.csv") == $sockets"
}

perf_route() {
	local umc_counters

	umc_counters=$(($(zenctl channels | grep -c '^0 ') * $(zenctl get | sed -n 's/umc_counters //p')))
	if ((zen == 1)) && [[ $(zenctl get) != *'nodes_per_socket 1'* && $(uname -r) == 6.* ]]; then
		run 1 zibs bandwidth --source perf -- true
		matches "$stderr" 'of the [24] dies'
	elif ((zen == 6 && umc_counters >= 64)); then
		run 1 zibs bandwidth --source perf -- true
		matches "$stderr" "Linux.*$umc_counters UMC counters.*modprobe zibs"
	elif ((zen >= 4)) && [[ $(uname -r) == [45].* ]]; then
		run 1 zibs bandwidth --source perf -- true
		matches "$stderr" 'cuts.*DF events.*modprobe zibs'
	elif has_umc_pmu; then
		counts perf umc --source perf
	else
		counts perf df --source perf
	fi
}

driver_is_missing() {
	run 1 unshare -m sh -c 'mount -t tmpfs none /sys/bus/event_source/devices
		zibs bandwidth --source perf -- true'
	matches "$stderr" 'amd_uncore is not loaded.*modprobe amd_uncore'
}

module_route() {
	modprobe zibs
	if ((zen >= 4)); then
		counts module umc
	else
		counts module df
	fi
}

module_route_on_the_df() {
	((zen == 4 || zen == 5)) || skip "only Zen 4 and 5 have a choice"
	counts module df --counters df
}

# The time that the module spends on the registers then makes a tenth of each turn.
slow_registers_add_no_bias() {
	((zen >= 2 && zen <= 5)) || skip "no DF events take turns here"
	trap 'zenctl set bank_access_us=0' EXIT
	zenctl set bank_access_us=10
	medians_agree 1 timeout 200 steady-traffic module df
}

peak_is_known() {
	local peak source channels

	channels=$(wc -l <after)
	if ((zen >= 4)); then
		[[ $(fields module-umc.csv machine peak_source) == clock ]]
		medians_agree 0.5 timeout 200 steady-traffic module umc
	else
		# The boot's options give SMBIOS this speed, 3200 MT/s.
		read -r peak source < <(fields module-df.csv machine peak_gb_s peak_source)
		[[ $source == smbios ]]
		holds "${peak/./} == $channels * 256000"
	fi
}

check "perf's PMUs count what the model did" perf_route
check "without amd_uncore, it says what to load" driver_is_missing
check "the module counts what the model did" module_route
check "so does the DF, taking turns" module_route_on_the_df
check "slow registers do not bias its estimates" slow_registers_add_no_bias
check "the peak is the fitted channels'" peak_is_known
finish
