# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Known intensities. The roofs and rates are the emulator's speed, and prove nothing here.
. selftests/vm/tap.sh

# row NAME FILTER
row() {
	jq -en --arg name "$1" "input | .rows[] | select(.kind == \$name or .name == \$name) | $2" \
		<<<"$stdout"
}

# The kernel's start and its clearing of the array add a sixth or so to the bytes.
command_is_placed() {
	run 0 zibs roofline --json -- "$workloads/intensity" 8
	echo "$stdout"
	row target '.bytes_from == "controllers" and .estimated == false and
		.flop_per_byte > 0.7 / 32 and .flop_per_byte < 1 / 32'
}

regions_are_placed() {
	run 0 zibs roofline --json --regions -- "$workloads/intensity" 8
	echo "$stdout"
	row lean '.bytes_from == "fills" and .estimated == false and (.flop_per_byte * 64 - 1 | fabs) < 0.05'
	row dense '.bound == "compute" and (.flop_per_byte > 10 or .gb_s == 0)'
	(($(grep -c '<circle' roofline.svg) == 2))
}

# The events need all six counters. Taking turns, they would be scaled by the host's clock.
watchdog=$(</proc/sys/kernel/nmi_watchdog)
echo 0 >/proc/sys/kernel/nmi_watchdog
modprobe zibs
check "a command is placed by its FLOPs and the memory controllers' bytes" command_is_placed
check "its regions are placed by their own FLOPs and fills" regions_are_placed
echo "$watchdog" >/proc/sys/kernel/nmi_watchdog
finish
