# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Where perf_event stops telling, work is still sampled and named, or else has no name at all.
. selftests/vm/tap.sh

cpu1=/sys/devices/system/cpu/cpu1/online
cgroup=/sys/fs/cgroup/zibs-unseen
swap=$workloads/swap

record() {
	[[ " $* " == *' --source timer '* ]] || set -- --op "$@"
	run 0 zibs record -q --all-user -c 500000 "$@"
	echo "$stdout" >log
}

# Sets $right, $wrong, $none and $at_last.
judge() {
	zibs script --csv --fields time,pid,dso >samples
	read -r right wrong none at_last < <(awk -f "$top/selftests/cli/judge-swaps" log samples)
	echo "$right right, $wrong wrong, $none without a name, $at_last right in the end"
}

# A stretch of 10 ms may get no sample of IBS, so the last ten count together.
named_in_the_end() {
	judge
	holds "$wrong == 0"
	tail -n 10 log >last
	read -r right _ none _ < <(awk -f "$top/selftests/cli/judge-swaps" last samples)
	holds "$right > 0 && $none == 0"
}

ten_more=(run=one run=two run=one run=two run=one run=two run=one run=two run=one run=two)

set_uid_child() {
	install -o tester -m 4755 "$swap" setuid
	record --source "$1" -- sh -c "./setuid run=one await=out.bin ${ten_more[*]}; true"
	matches "$stderr" 'a set-uid program ran'
	named_in_the_end
}

# returning_cpu FIRST SOURCE OPTION...: FIRST is a command that runs before the recording.
returning_cpu() {
	eval "$1"
	record --source "${@:2}" -- sh -c "echo 0 >$cpu1; echo 1 >$cpu1; echo \$\$ >$cgroup/cgroup.procs
		exec taskset -c 1 $swap run=one await=out.bin ${ten_more[*]}"
	named_in_the_end
}

# The recorder is stopped for all of the cgroup's life.
brief_cgroup() {
	record --source perf -G $cgroup -- sh -c "kill -STOP \$PPID; mkdir $cgroup/brief
		sh -c 'echo \$\$ >$cgroup/brief/cgroup.procs; exec $swap run=one run=two repeat=3'
		rmdir $cgroup/brief; kill -CONT \$PPID"
	judge
	holds "$right > 0 && $wrong == 0 && $none == 0"
}

# The second process gets the first one's pid, and maps its file before it enters the cgroup.
reused_pid() {
	cat >twice.sh <<-END
		sh -c 'echo \$\$ >$cgroup/cgroup.procs; exec $swap run=one' &
		wait
		echo \$((\$! - 1)) >/proc/sys/kernel/ns_last_pid
		first=\$!
		$swap run=two await=out.bin run=two run=two run=two >second &
		[ \$! = \$first ] || exit 1
		until [ -s second ]; do sleep 0.05; done
		echo \$! >$cgroup/cgroup.procs
		wait
		cat second
	END
	record --source module -G $cgroup -- sh twice.sh
	judge
	holds "$right > 0 && $wrong == 0"
	grep -q ,two samples
}

polled() {
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	chmod 666 /dev/zibs
	rm -f out.bin*
	run 0 as_tester --inh-caps +perfmon --ambient-caps +perfmon zibs record --all-user -c 100000 -- \
		"$swap" run=one await=out.bin run=two await=out.bin
	matches "$stderr" '/proc is polled'
	echo "$stdout" >log
	judge
	holds "$right > 0 && $wrong == 0"
}

cp "$swap" one
cp "$swap" two
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
mkdir $cgroup
modprobe zibs
check "module: a set-uid child is named" set_uid_child module
check "perf: a set-uid child is sampled and named" set_uid_child perf
check "module: code that was mapped on a CPU that has returned is named" returning_cpu : module -a
check "perf: a CPU that returns is sampled" returning_cpu : perf -G $cgroup
check "timer: so is one that was offline at the start" returning_cpu "echo 0 >$cpu1" timer -a
check "perf: a cgroup that lives between two drains is sampled" brief_cgroup
check "a pid that is used again brings no old names into a cgroup" reused_pid
check "polling /proc gives no wrong name" polled
finish
