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
command_and_regions() {
	run 0 zibs roofline --json --regions -- "$workloads/intensity" 12
	echo "$stdout"
	row target '.bytes_from == "controllers" and .flop_per_byte > 0.7 / 32 and .flop_per_byte < 1 / 32'
	row lean '.bytes_from == "fills" and .bound == "memory" and (.flop_per_byte * 64 - 1 | fabs) < 0.15'
	row dense '.bound == "compute" and .flop_per_byte > 10'
	(($(grep -c '<circle' roofline.svg) == 3))
}

modprobe zibs
check "a command and its regions are placed by their FLOPs and bytes" command_and_regions
finish
