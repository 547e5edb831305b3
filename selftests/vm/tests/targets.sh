# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Each kind of target gives its own tasks' samples and no others, through the module and perf.
. selftests/vm/tap.sh

cgroup=/sys/fs/cgroup/zibs-targets

# The four tasks of a family, in a cgroup, and an outsider on CPU 1. They run only when sampled.
start_tasks() {
	local name pid tid

	# Only after such a write, which systemd makes at boot, do cgroups get perf_event.
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $cgroup/inner
	mkfifo tasks
	nice -n 19 "$workloads/family" 1000000 >tasks &
	for _ in 1 2 3 4; do
		read -r name pid tid
		pids[$name]=$pid tids[$name]=$tid
		echo "$name $pid $tid"
	done <tasks >names
	kill -STOP "${pids[@]}"
	echo "${pids[in_child]}" >$cgroup/inner/cgroup.procs
	taskset -apc 0 "${pids[in_parent]}"
	taskset -apc 0 "${pids[in_child]}"
	nice -n 19 taskset -c 1 "$workloads/split" 1000000 &
	outsider=$!
	echo "outsider $outsider $outsider" >>names
	sleep 0.3
	kill -STOP $outsider
}

# sees SOURCE TASKS OPTION...: just those tasks have samples in the workloads' binaries.
sees() {
	local found

	# Through a pipe, which spares it the search for function names.
	zibs record -q --op --source "$1" --all-user -c 100000 -o - "${@:3}" 2>>names | cat >out.bin ||
		fail "$(<names)"
	run 0 zibs report --csv --sort tid,dso
	found=$(awk -F'[, ]' 'NR == FNR { name[$3] = $1; next }
		$4 ~ /(family|split)$/ { print name[$3] }' names - <<<"$stdout" | sort)
	matches "${found//$'\n'/ }" "^$2\$"
}

sees_running() {
	local all="${pids[*]} $outsider"

	sees "$@" -- sh -c "kill -CONT $all; sleep 0.25; kill -STOP $all"
}

sees_command() {
	kill -CONT "$outsider"
	trap 'kill -STOP $outsider' EXIT
	sees "$1" "$family" -- "$workloads/family" 3
}

declare -A pids tids
family="in_child in_child_thread in_parent in_thread"
modprobe zibs
start_tasks >/dev/null
for source in module perf; do
	check "$source: a command" sees_command $source
	check "$source: -G" sees_running $source "in_child in_child_thread" -G /zibs-targets
	# On 6.1 zibs itself must tell perf's samples apart; later kernels do it as for the timer.
	[[ $(</proc/sys/kernel/osrelease) == 6.1.* ]] || continue
	check "$source: -p" sees_running $source "$family" -p "${pids[in_parent]}"
	check "$source: -t" sees_running $source in_thread -t "${tids[in_thread]}"
	check "$source: -C" sees_running $source outsider -C 1
	check "$source: -a" sees_running $source "$family outsider" -a
done
disown -a
kill -9 "${pids[@]}" "$outsider"
finish
