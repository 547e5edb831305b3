# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# What the command makes of a recording that goes wrong. Needs a Zen without CTL2.
. selftests/vm/tap.sh

op_ctl=0xc0011033

armed_units() {
	zenctl tally op | awk '$1 == "armed" { print $2 }'
}

# A vendor's driver that has died: the unit is enabled, and holds a sample that nobody will take.
left_armed() {
	wrmsr -a $op_ctl 0xe1000
	run 1 zibs doctor
	matches "$stdout" 'armed.*--force'
	run 1 zibs record -o taken.bin -- "$workloads/split" 20
	matches "$stderr" '--force'
	run 0 zibs record --op --force -c 262144 -o taken.bin -- "$workloads/split" 300
	holds "$(zibs info --json -i taken.bin | jq .samples) > 200 && $(armed_units) == 0"
}

gaps_are_shown() {
	local online=/sys/devices/system/cpu/cpu1/online command

	zenctl set missing=3
	# Gaps are spans of time, so the workload is one too: a second of CPU time outlasts any of them.
	run 0 zibs record --op -a -c 4096 --max-overhead 1 -o gaps.bin -- sh -c "
		echo 0 >$online; echo 1 >$online; wrmsr $op_ctl 0
		ulimit -t 1; taskset -c 1 '$workloads/split' 1000000 || true"
	zenctl set missing=0
	matches "$stderr" 'NMIs'
	for command in info report; do
		run 0 zibs $command -i gaps.bin
		matches "$stdout" 'throttl'
		matches "$stdout" 'stall'
		matches "$stdout" 'offline'
	done
	run 0 zibs report -i gaps.bin --where 'cpu == 1' --csv
	matches "$stdout" ',split_[136]0,'
}

killed_recorder() {
	local recorder

	zibs record --op -a -c 262144 -o killed.bin &
	recorder=$!
	until (($(armed_units) == 2)); do :; done
	"$workloads/split" 300
	until zibs info --json -i killed.bin | jq -en 'input | .samples > 200'; do sleep 0.5; done
	run 1 rmmod zibs
	kill -9 $recorder
	wait $recorder || true
	holds "$(armed_units) == 0"
	run 0 zibs info --json -i killed.bin
	jq -en 'input | .complete == false and .samples > 200' <<<"$stdout"
}

modprobe -a zibs msr
check "a unit left armed is reported, refused, and taken by --force" left_armed
check "throttles, stalls and an offline CPU are in info and report" gaps_are_shown
check "kill -9 disarms the units and leaves a recording" killed_recorder
finish
