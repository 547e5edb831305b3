# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh disable=SC2016 # $arg1 and $retval are for zibs
# Probes that need a guest: with the core's counters, in the kernel, on the whole machine.
. selftests/vm/tap.sh

probed=$workloads/probed
# Kernel functions are named from kallsyms.
echo 0 >/proc/sys/kernel/kptr_restrict

# leaf() is two instructions. Its return probe adds a few.
counts_instructions() {
	run 0 zibs stat --csv --probe leaf -e instructions:u -- "$probed" family 20
	matches "$stdout" 'leaf,event,region_calls,120,'
	[[ $stdout =~ leaf,event,instructions:u,([0-9]+), ]]
	((BASH_REMATCH[1] >= 120 && BASH_REMATCH[1] <= 120 * 8))
}

probes_whole_machine() {
	run 0 zibs stat --csv -a --probe "leaf@$probed" -e page_faults -- "$probed" family 20
	matches "$stdout" 'leaf,event,timed_calls,120,'
}

# The other process unmaps pages all the while. Older kernels give only frame pointers to follow.
probes_kernel() {
	local callers='_start;*descend*'

	[[ $(uname -r) != 5.* ]] || callers='*munmap*'
	"$probed" pages 1000000000 &
	trap 'kill $!' EXIT
	run 0 zibs record -g --probe '__vm_munmap@kernel bytes=$arg2:u64' \
		--probe 'end=__vm_munmap@kernel%return $retval:s32' -- "$probed" recursion
	run 0 zibs report --csv -e __vm_munmap --sort symbol,bytes -w "stack ~ '$callers'"
	matches "$stdout" $'\n100,[0-9.]+,__vm_munmap,4096,'
	run 0 zibs report --csv -e end --sort symbol,retval
	matches "$stdout" $'\n10[0-9],[0-9.]+,__vm_munmap,0,'
}

needs_privilege() {
	run 1 as_tester zibs stat --probe leaf -- "$probed" leaf
	matches "$stderr" 'probes take root'
}

check "a probed function's instructions are counted" counts_instructions
check "-a probes every process" probes_whole_machine
check "a kernel function has arguments, a return value and stacks, in the target alone" probes_kernel
check "an ordinary user is told what probes need" needs_privilege
finish
