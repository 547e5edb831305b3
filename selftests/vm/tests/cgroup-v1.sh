# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# On a machine with cgroup v1, alone or beside v2, what a refused -G advises must work.
. selftests/vm/tap.sh

top_folder=/sys/fs/cgroup

# The layout of systemd's legacy mode, with a busy process two levels down.
mount_v1() {
	local controller

	umount $top_folder
	mount -t tmpfs tmpfs $top_folder
	for controller in pids perf_event; do
		mkdir $top_folder/$controller
		mount -t cgroup -o $controller cgroup $top_folder/$controller
	done
	mkdir -p $top_folder/pids/job/inner
	echo "$job" >$top_folder/pids/job/inner/cgroup.procs
}

# And of its hybrid mode.
add_v2() {
	mkdir $top_folder/unified
	mount -t cgroup2 cgroup2 $top_folder/unified
	mkdir $top_folder/unified/service
	echo "$job" >$top_folder/unified/service/cgroup.procs
}

# advises_the_job CAUSE ARGUMENT...: zibs refuses, and the -p of its remedy names the job alone.
advises_the_job() {
	run 1 zibs "${@:2}" -- true
	matches "$stderr" "$1"
	matches "$stderr" 'systemd.unified_cgroup_hierarchy=1'
	# shellcheck disable=SC2016 # the message's backticks
	matches "$stderr" '`(-p [^`]*)`'
	advice=${BASH_REMATCH[1]}
	[[ $(eval "echo $advice") == "-p $job" ]]
}

the_advice_records() {
	advises_the_job 'one of cgroup v1' record -G /job
	kill -CONT "$job"
	trap 'kill -STOP $job' EXIT
	eval "run 0 zibs record -o /dev/null $advice -- sleep 0.3"
	matches "$stderr" '[1-9][0-9]* samples'
}

no_mount_is_advised() {
	run 1 zibs record -G /nowhere -- true
	matches "$stderr" 'only cgroup v1.*with -p'
	[[ $stderr != *mount* ]]
}

"$workloads/split" 1000000 &
job=$!
kill -STOP $job
mount_v1
check "v1: a cgroup's processes are recorded as advised" the_advice_records
check "v1: by its full path" advises_the_job 'one of cgroup v1' record -G $top_folder/pids/job
check "v1: nothing is to be mounted over it" no_mount_is_advised
add_v2
check "hybrid: a cgroup that only v1 has" advises_the_job 'one of cgroup v1' record -G job
check "hybrid: record, where v1 has perf" advises_the_job 'v1 holds the perf_event' record -G service
check "hybrid: stat, where v1 has perf" advises_the_job 'v1 holds the perf_event' stat -G service
kill -9 $job
finish
