#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; the recorded shell expands its own words
# record --switch-output and --overwrite. The recorded shell asks for each file, and waits for it.

load synthetic

setup_file() {
	workloads=$(realpath "${BUILD:-$BATS_TEST_DIRNAME/../../build}")/selftests/workloads
	gcc -O1 -static -o "$BATS_FILE_TMPDIR/runtime" "$BATS_TEST_DIRNAME/symbols/runtime.c"
	export workloads await_cpu_time runtime=$BATS_FILE_TMPDIR/runtime
}

# For the recorded shell: has its recorder write a file.
switch() {
	local before

	before=$(echo out.bin.*[0-9])
	kill -USR2 $PPID
	while [[ $(echo out.bin.*[0-9]) == "$before" ]]; do
		sleep 0.02
	done
}

# record SCRIPT OPTION...: sets $files to the stamped ones, oldest first.
record() {
	needs_timer
	export -f switch
	run -0 --separate-stderr zibs record "${@:2}" -- bash -c "$1"
	files=(out.bin.*[0-9])
}

# faults FILE...: the hundreds of page faults in each region of the scene "nested".
faults() {
	zibs report --sort region --json -w 'symbol ~ fault*' "$@" | jq -cn 'input | .rows |
		map({(.region): (.samples / 100 | floor)}) | add |
		[.outer, .["outer/inner"], .inner, .["step 0"], .["step 1"]]'
}

# Each file is whole, and its totals count just the samples that it has.
accounts_for_itself() {
	for file; do
		zibs info --json "$file" |
			jq -en 'input | .complete and .lost == 0 and .samples == ([.cpus[].samples] | add)'
	done
}

@test "--switch-output: no sample is lost or doubled, wherever the cuts fall" {
	record 'for _ in {1..8}; do "$workloads/regions" nested; sleep 0.05; done; switch' \
		--switch-output 100ms -e page-faults/period=1/u
	((${#files[@]} >= 2))
	accounts_for_itself "${files[@]}"
	[ "$(faults "${files[@]}")" = '[8,48,24,16,32]' ]
	for file in "${files[@]}"; do
		zibs script --csv -F tid,time,data_addr "$file" | tail -n +2
	done | wc -l >count
	[[ $stderr == *"zibs: $(<count) samples from"*"wrote ${#files[@]} files"* ]]
	[[ ! -e out.bin && $(stat -c %a "${files[-1]}") == 600 ]]
}

@test "a later file names a process that began before it, whose binary is long gone" {
	cp "$workloads/split" old
	record './old 100000000 & "$await_cpu_time" $!; rm old; switch; sleep 1.7; switch
		"$await_cpu_time" $!; switch; kill $!' --switch-output -g --source timer --all-user
	((${#files[@]} == 4))
	zibs export -f folded -o folded -w 'comm == old' "${files[2]}"
	grep -E ';main;split_60 [0-9]+$' folded
	zibs report --csv --sort dso -w 'comm == old' "${files[2]}" | grep old,
}

@test "generated code keeps its name, and a thread its region, from file to file" {
	record '"$runtime" map=early pause wait=go run=early wait=never & map=/tmp/perf-$!.map
		until [[ -s $map ]]; do sleep 0.02; done; switch; touch go
		until grep -q early /proc/$!/comm; do sleep 0.02; done
		"$workloads/regions" phases 100000000 & "$await_cpu_time" $!; switch
		"$await_cpu_time" $!; switch; kill $(jobs -p); rm $map' \
		--switch-output=signal --source timer --all-user
	zibs report --csv --sort symbol -w 'dso ~ "?jit:*"' "${files[1]}" | grep early
	# So long a phase is entered once, before that file begins.
	[ "$(zibs script --csv -F region -w 'symbol == spin' "${files[2]}" | sort -u | xargs)" = 'a region' ]
}

@test "--switch-output by size" {
	record '"$workloads/split" 100000000 & until [[ -n $(find . -name "out.bin.*" | sed -n 2p) ]]; do
		sleep 0.02; done; kill $!' --switch-output=2K --source timer --all-user
	(($(stat -c %s "${files[0]}") >= 2048 && $(stat -c %s "${files[1]}") >= 2048))
	accounts_for_itself "${files[@]}"
}

@test "--switch-max-files keeps the newest, each with its --pprof, and no file but those goes" {
	touch out.bin.2001010100000000{,.pb.gz} out.bin.2001 out.bin.2001010100000000.txt other.2001010100000000
	record 'for _ in 1 2 3; do "$workloads/regions" nested; switch; done; "$workloads/regions" nested' \
		--switch-output --switch-max-files 2 --pprof -e page-faults/period=1/u
	mapfile -t newest < <(grep -o 'out\.bin\.[0-9]*' <<<"$stderr" | tail -2)
	[ "$(printf '%s\n' o* | LC_ALL=C sort | xargs)" = "other.2001010100000000 out.bin.2001 \
out.bin.2001010100000000.txt ${newest[0]} ${newest[0]}.pb.gz ${newest[1]} ${newest[1]}.pb.gz" ]
	zcat "${newest[1]}.pb.gz" | grep -aq fault
}

@test "--overwrite keeps only the window, and writes no sample twice" {
	record '"$workloads/regions" nested; sleep 2.6; ls >seen; switch' --overwrite 1s -e page-faults/period=1/u
	run -1 grep out.bin seen
	[ "$(zibs script --csv -F comm "${files[0]}" | grep -c regions)" = 0 ]
	zibs info --json "${files[0]}" | jq -en 'input | .duration_ns >= 1e9'
	accounts_for_itself "${files[0]}"
	rm out.bin*
	record '"$workloads/regions" nested; switch; "$workloads/regions" nested; "$workloads/regions" nested' \
		--overwrite=1h -e page-faults/period=1/u
	[[ ${#files[@]} == 1 && $(faults "${files[0]}") == '[1,6,3,2,4]' && $(faults out.bin) == '[2,12,6,4,8]' ]]
	accounts_for_itself "${files[0]}" out.bin
}

@test "--overwrite stays within --max-size, names what began before its window, and says so" {
	record '"$workloads/split" 100000000 & for _ in {1..15}; do "$await_cpu_time" $!; done; kill $!' \
		--overwrite=4s --max-size 6K --source timer --all-user
	[[ $stderr == *'fitted into memory; raise --max-size'* ]]
	accounts_for_itself out.bin
	zibs report --csv --sort symbol | grep split_60
}

@test "a file that is cut keeps its .part, and pushes out no whole one" {
	needs_timer
	unshare -rm true || skip "it needs a mount namespace, for a small disk"
	run -0 unshare -rm bash -c 'mount -t tmpfs -o size=4k none "$PWD" && cd "$PWD" &&
		touch out.bin.2001010100000000 && ! zibs record --overwrite --switch-output --switch-max-files 1 \
		-e page-faults/period=1/u -- sh -c "for _ in 1 2 3 4; do $workloads/regions nested; done" && echo out.bin*'
	[[ $output == *'No space left'* && ${lines[-1]} == *.part* && ${lines[-1]} == *out.bin.2001010100000000* ]]
}

@test "SIGUSR2 does not end a recorder that writes one file" {
	record 'kill -USR2 $PPID' --source timer
	accounts_for_itself out.bin
}

@test "options that make no sense together are refused before anything runs" {
	refused 2 "'10' does not say when to switch" record --switch-output 10 -- touch ran
	refused 2 'too often' record --switch-output=1ms -- touch ran
	refused 2 "'1G' is not a time" record --overwrite 1G -- touch ran
	refused 2 'takes no size beside --overwrite' record --overwrite --switch-output=1G -- touch ran
	refused 2 '--pprof is for a run' record --pprof -- touch ran
	refused 2 'cannot write several files' record --switch-output -o - -- touch ran
	refused 1 'cannot write' record --overwrite -o no/out.bin -- touch ran
	[[ ! -e ran && ! -e out.bin ]]
}

@test "--heap goes on tracking from one file to the next" {
	record '"$workloads/allocations" calls; switch; "$workloads/allocations" calls; switch' \
		--heap --switch-output -e page-faults/period=1/u
	((${#files[@]} >= 2))
	accounts_for_itself "${files[@]}"
	[[ $stderr != *"not tracked"* ]]
}
