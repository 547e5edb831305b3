# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# shellcheck disable=SC2016 # awk's and jq's variables
# `zibs timechart` against the model's tally. It needs two cores and `thermometers` for each socket.
. selftests/vm/medians.sh
. selftests/vm/tap.sh

# The tallies of the whole machine and of CPU 1, as the command starts and as it ends.
tallies='zenctl tally; zenctl tally 1'
spin="$tallies; taskset -c 1 $workloads/loop7 50; $tallies"

# nth_tally FILE NAME N...: the sum of those lines of that name; -N subtracts.
nth_tally() {
	awk -v name="$2" -v terms="${*:3}" '$1 == name { value[++seen] = $2 }
		END { for (i = split(terms, term, " "); i; i--)
			sum += term[i] < 0 ? -value[-term[i]] : value[term[i]]
		      printf "%.0f", sum }' "$1"
}

# bracketed MICROJOULES NAME N: no less than the command saw, no more than there was in all. One
# unit of the counter may be lost at each end.
bracketed() {
	holds "$(nth_tally inner "$2" $(($3 + 2)) "-$3") - 1000 <= $1"
	holds "$1 <= $(nth_tally outer "$2" "$3") + 1000"
}

without_drivers_it_says_what_to_load() {
	modprobe -qr rapl msr k10temp intel_rapl_msr || true
	run 0 zibs timechart -d 50ms
	matches "$stdout" 'Package power +not measured: perf has no power PMU.*modprobe -a rapl msr'
	matches "$stdout" 'Frequency +from perf.*Temperature +not measured: k10temp.*core 1 +[0-9]'
	modprobe -a rapl msr k10temp intel_rapl_msr
}

# The model's second core runs at 120% of the TSC's rate, and the first at 130%. The second draws
# 0.5 W, and 9 W more while it is awake. A shell keeps each core awake, so that it has a clock.
#
# intervals SOURCE: for medians_agree.
intervals() {
	local loop='until [ -e done ]; do :; done'

	rm -f "done"
	zibs timechart --source "$1" -I 10 --csv -o chart.csv -- \
		sh -c "taskset -c 0 sh -c '$loop' & taskset -c 1 sh -c '$loop' & sleep 0.5; : >done; wait"
	awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
		$column["core0_mhz"] && $column["core1_mhz"] {
			print "clocks", $column["core0_mhz"] / $column["core1_mhz"], 130 / 120
		}
		"core1_watts" in column && $column["core1_watts"] != "" {
			print "watts", $column["core1_watts"], 0.5 + 0.09 * $column["core1_busy_percent"]
		}' chart.csv
}

agrees_with_the_tally() {
	local package core

	zenctl reset
	zibs timechart --source "$1" -I 20 --json -o chart.json -- sh -c "$spin" >inner
	sh -c "$tallies" >outer
	read -r package core < <(jq -r '[([.package_power.series[].joules] | add),
		.core_power.series[1].joules] | map(. // 0 | . * 1e6 | round) | join(" ")' chart.json)
	bracketed "$package" package_microjoules 1
	[[ $1 != sysfs ]] || return 0
	[[ $1 == perf && ! -d /sys/bus/event_source/devices/power_core ]] || bracketed "$core" core_microjoules 2
	medians_agree 1 intervals "$1"
}

# The command sleeps until zibs has printed a row, and then works until a row shows that.
csv_follows_the_load() {
	cat >load <<-'SCRIPT'
		until [ "$(wc -l <rows.csv)" -gt 1 ]; do sleep 0.05; done
		taskset -c 1 "$1" 1000000 &
		until awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
			NR > 1 && $column["core1_busy_percent"] > 90 && $column["core1_watts"] > 8 { loaded = 1 }
			END { exit !loaded }' rows.csv; do sleep 0.05; done
		kill $!
	SCRIPT
	zibs timechart -I 10 --csv --svg chart.svg -- timeout 60 sh load "$workloads/loop7" >rows.csv
	matches "$(<rows.csv)" '^time_s,interval_s,socket0_watts,.*core1_watts,.*core1_mhz,.*,socket0_tctl_celsius'
	awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
		{ degrees = $column["socket0_tctl_celsius"]; wrong += degrees < 45 || degrees > 65 }
		{ seconds += $2; end = $1 }
		END { print wrong, seconds, end; exit wrong || (seconds - end) ^ 2 > 1e-6 }' rows.csv
	matches "$(<chart.svg)" '^<svg.*>socket 0 Tctl<.*</svg>$'
}

# The counters start 1,000 J short of their wrap, and the command moves them up to it.
survives_a_wrap() {
	local joules

	trap 'zenctl set energy_to_wrap=0' EXIT
	zenctl reset
	zenctl set energy_to_wrap=1000000
	run 0 zibs timechart --source msr --json -- zenctl set energy_to_wrap=1
	zenctl tally >outer
	joules=$(jq '.package_power.series[0].joules | round' <<<"$stdout")
	holds "($joules - 1000) ** 2 <= ($(nth_tally outer package_microjoules 1) / 1000000 + 1) ** 2"
}

a_user_gets_temperatures_and_the_commands_status() {
	run 7 as_tester zibs timechart -- sh -c 'sleep 0.1; exit 7'
	matches "$stdout" 'Package power +not measured: .*powercap: permission denied.*as root'
	matches "$stdout" 'socket 0 Tctl +[0-9]'
}

check "without drivers it says what to load" without_drivers_it_says_what_to_load
for source in perf sysfs msr; do
	check "through $source it agrees with the model's tally" agrees_with_the_tally $source
done
check "a wrap of the register loses nothing" survives_a_wrap
check "the CSV follows the load" csv_follows_the_load
check "a user gets temperatures, and the command's status" a_user_gets_temperatures_and_the_commands_status
finish
