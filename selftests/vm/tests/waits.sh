# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# What `record --off-cpu` does only with tracefs, the whole machine or the module.
. selftests/vm/tap.sh

mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
# The kernel's function names tell the kind of a brief wait.
echo 0 >/proc/sys/kernel/kptr_restrict

# Sets $stdout to the rows of the pipe's threads that were blocked.
wakers() {
	run 0 zibs report --csv --sort comm,wait,waker -w 'state == blocked && wait in (pipe, sleep)'
	matches "$stdout" ',consumer,pipe,relay,'
	matches "$stdout" ',relay,pipe,producer,'
	matches "$stdout" ',producer,sleep,\[interrupt\],'
	[[ $stdout != *,consumer,pipe,producer,* ]]
}

traced() {
	modprobe zibs
	run 0 zibs record --off-cpu -F 100 -- "$workloads/waits" pipe 40
	matches "$stderr" 'from the module'
	[[ $stderr != *inferred* ]]
	wakers
}

whole_machine() {
	run 0 zibs record --off-cpu -F 100 --source timer -a -- "$workloads/waits" pipe 40
	wakers
	run 0 zibs report --csv --sort tid,state -w 'tid == 2'
	matches "$stdout" ',2,blocked,'
}

check "wakers are traced, beside the module's samples" traced
check "the whole machine, with threads that never run" whole_machine
finish
