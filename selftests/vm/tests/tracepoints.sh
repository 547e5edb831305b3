# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# record -e with the kernel's tracepoints.
. selftests/vm/tap.sh

probed=$workloads/probed

# lines PATTERN: how many of $stdout match.
lines() {
	grep -c "$1" <<<"$stdout"
}

# Numbers, an array of them, and a string. munmap() is system call 11.
samples_with_fields() {
	mount -t tracefs tracefs /sys/kernel/tracing
	run 0 zibs record -e syscalls:sys_enter_munmap,sched:sched_process_exec,sched:sched_process_exit \
		-e raw_syscalls:sys_enter/call-graph=fp/ -- "$probed" pages 100
	run 2 zibs record -e sched:no_such -- true
	matches "$stderr" 'available_events'
	umount /sys/kernel/tracing
	run 0 zibs script --csv -F len,id,args_1,filename,arg_comm
	(($(lines '^4096,,,,$') == 100 && $(lines '^,11,4096,,$') == 100))
	(($(lines "^,,,$probed,$") == 1))
}

check "every hit is a sample with its fields, which are read without tracefs" samples_with_fields
finish
