# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# Under systemd every process is in a memory cgroup, which is charged for its rings.
. selftests/vm/figures.sh

cgroup=/sys/fs/cgroup/zibs-memory

samples_and_is_charged() {
	echo $BASHPID >$cgroup/cgroup.procs
	zenctl reset
	# shellcheck disable=SC2016 # for that shell
	record -c 100000 -m 32M -- sh -c 'cat "$1"; "$0" 30' "$workloads/split" $cgroup/memory.current
	holds "$stdout > 64 << 20"
	balances op
	count -w '!kernel'
	top_row split_60
}

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $cgroup
modprobe zibs
check "rings are mapped inside a memory cgroup, and charged to it" samples_and_is_charged
finish
