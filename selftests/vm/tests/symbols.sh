# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Names in the kernel, a module and the vDSO, from IBS samples. Best booted with --kaslr.
. selftests/vm/tap.sh

echo 0 >/proc/sys/kernel/kptr_restrict
echo 2 >/proc/sys/kernel/randomize_va_space

# Each of the two functions gets some 30 samples. With 14, chance leaves none once in a million.
kernel_and_module() {
	run 0 zibs record --op -c 12288 --max-overhead 25 -o kernel.bin -- \
		dd if=/dev/cpu/0/msr of=/dev/null bs=8 count=6000 skip=2
	for function in vfs_read msr_read; do
		run 0 zibs annotate -i kernel.bin $function
		matches "$stdout" 'from /proc/kcore.* (push|mov) .* (call|jmp) '
		[[ $stdout != *'(bad)'* ]] || fail "$function was read from the wrong place"
	done
	rmmod msr
	run 0 zibs annotate -i kernel.bin msr_read
	matches "$stdout" 'No instructions for \[msr\]: that build of it does not run here'
	run 0 zibs report -i kernel.bin --csv
	matches "$stdout" ',msr_read,\[msr\]'
	matches "$stdout" ',vfs_read,\[kernel\]'
	# On a busy host, dd may run for under half of the time.
	matches "$stderr" $'^([^\n]*It ran only[^\n]*)?$'
	run 0 zibs report -i kernel.bin --csv --where 'dso == "[kernel]" || dso == "[msr]"'
	[[ $stdout != *,,\[* ]] || fail "some samples have no name"
}

vdso() {
	run 0 zibs record --op --all-user -c 30000 --max-overhead 25 -o vdso.bin -- "$workloads/callers" clock 25
	run 0 zibs report -i vdso.bin --csv --where 'dso == "[vdso]"'
	matches "$stdout" $'^[^\n]*\n[^\n]*,clock_gettime,\\[vdso\\]'
}

hidden_addresses() {
	zibs record --op -c 16384 -o - -- dd if=/dev/zero of=/dev/null count=500 | cat >bare.bin
	run 0 as_tester zibs report -i bare.bin --csv --where 'dso == "[kernel]"'
	matches "$stdout" ',,\[kernel\]'
	matches "$stderr" 'no function names for \[kernel\]: /proc/kallsyms hides its addresses'
}

modprobe -a zibs msr
check "the kernel, and a module that has been unloaded since" kernel_and_module
check "the vDSO" vdso
check "hidden addresses give no names, and a reason" hidden_addresses
finish
