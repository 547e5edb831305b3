# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# The module beside perf, in either order of starting.
. selftests/vm/tap.sh

# Both units, at a period of 65536. perf stat takes their NMIs as perf record does, but starts sooner.
perf_ibs=(perf stat -a '-x,' -e 'ibs_op/config=0x81000/' -e 'ibs_fetch/config=0x1000/')

tally() {
	zenctl tally "$1" | awk -v name="$2" '$1 == name { print $2 }'
}

# counted FILE UNIT: what perf stat counted, or 0.
counted() {
	awk -F, -v unit="ibs_$2" 'index($3, unit) { print $1 + 0 }' "$1"
}

# perf books a period for each sample that it took, and what was left over at the end.
perf_took_every_sample() {
	local unit seen

	for unit in op fetch; do
		seen=$(tally $unit seen)
		holds "$seen > 50 && $(counted "$1" $unit) / 65536 >= $seen - 4"
	done
}

perf_first() {
	zenctl reset
	run 0 "${perf_ibs[@]}" -o first.csv -- sh -c \
		"! zibs record --source module --op --fetch -o refused.bin -- true && '$workloads/split' 40"
	matches "$stderr" 'perf'
	[[ ! -e refused.bin ]]
	perf_took_every_sample first.csv
}

zibs_first() {
	local totals

	zenctl reset
	run 0 zibs record --source module --op --fetch -c 262144 -a -o ours.bin -- \
		"${perf_ibs[@]}" -o second.csv -- "$workloads/split" 40
	holds "$(counted second.csv op) + $(counted second.csv fetch) == 0"
	totals=$(zibs info --json -i ours.bin | jq -r '"\(.samples) + \(.lost) + \(.filtered)"')
	holds "${totals%% *} > 100 && $totals == $(tally op seen) + $(tally fetch seen)"
}

# Once a CPU has a cgroup event, some kernels reschedule all its events at each switch of cgroups.
perf_reschedules() {
	local cgroup=/sys/fs/cgroup/zibs-rivals

	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $cgroup
	# Kernels before 6.2 take no IBS event for a cgroup.
	if ! perf stat -a -e 'ibs_op/config=0x81000/' -G "${cgroup##*/}" -o probe.csv true ||
		grep -q 'not supported' probe.csv; then
		skip "this kernel has no IBS events for cgroups"
	fi
	zenctl reset
	run 0 zibs record --source module --op --max-overhead 25 -c 262144 -a -o ours.bin -- \
		perf stat -a -e 'ibs_op/config=0x81000/' -G "${cgroup##*/}" -o waiting.csv -- sh -c "
			echo \$\$ >$cgroup/cgroup.procs
			for _ in 1 2 3 4 5 6 7 8; do '$workloads/split' 5; sleep 0.01; done"
	zibs info --json -i ours.bin | jq -e --argjson latched "$(tally op latched)" '.events[0] |
		.gaps.foreign + .lost_by.foreign == 0 and .samples > 150 and $latched - .samples <= 4'
}

waiting_perf_takes_over() {
	local recorder

	zibs record --source module --op --fetch -a -o short.bin &
	recorder=$!
	until (($(tally fetch armed) == 2)); do :; done
	run 0 "${perf_ibs[@]}" -o late.csv -- bash -c "kill $recorder
		while [[ -e /proc/$recorder/exe ]]; do sleep 0.1; done; '$workloads/split' 20"
	holds "$(counted late.csv op) > 10000000 && $(counted late.csv fetch) > 0"
}

perf_after_rmmod() {
	rmmod zibs
	zenctl reset
	run 0 "${perf_ibs[@]}" -o after.csv -- "$workloads/split" 40
	perf_took_every_sample after.csv
}

modprobe zibs
check "perf first: zibs is refused, and perf loses nothing" perf_first
check "zibs first: perf gets nothing, and zibs loses nothing" zibs_first
check "a waiting cgroup event costs zibs nothing" perf_reschedules
check "a waiting perf starts when zibs ends" waiting_perf_takes_over
check "perf works after the module has gone" perf_after_rmmod
finish
