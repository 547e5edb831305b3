#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr
# Regions, counted with software events and sampled with the timer.

load synthetic

setup_file() {
	top=$(realpath "$BATS_TEST_DIRNAME/../..")
	regions=$(realpath "${BUILD:-$top/build}")/selftests/workloads/regions
	export top regions
}

# count SCENE [OPTION...]: into $result, a line for each region: its calls, threads, and page faults
# in hundreds. Code and stack add a few of those.
count() {
	# shellcheck disable=SC2086 # a scene may have a number
	zibs stat --regions -e page_faults --json -o result.json "${@:2}" -- "$regions" $1 || ended=$?
	result=$(jq -r '.parts[] | (.events | map_values(.value)) as $value |
		"\(.region | @json) \($value | "\(.region_calls) \(.region_threads) \(.page_faults / 100 | floor)")"' \
		result.json | sed 's/^"\([a-z0-9 /]*\)"/\1/')
	notes=$(jq -r '.notes[]' result.json)
	echo "$result" "$notes"
}

nested='"=\u001b[2J,\"" 1 1 1
inner 1 1 3
outer 1 1 7
outer/inner 3 1 6
step 0 2 1 2
step 1 2 1 4'

@test "regions nest, and a name is its text and not its address" {
	count nested
	[ "$result" = "$nested" ]
	count nested -r 2
	[ "$result" = "$nested" ]
	run -0 zibs stat --regions -- "$regions" nested
	[[ $output =~ outer/inner\ +3\ +1\  && $output == *'=\x1b[2J,"'* ]]
}

@test "each thread has its own regions" {
	count threads
	[ "$result" = $'main 1 1 0\nwork 4 4 8' ]
	count threads --per-thread
	[ "$(grep -cx 'work 1 1 2' <<<"$result")" = 4 ]
}

@test "more threads than slots come and go" {
	count 'churn 600'
	[[ $result == 'work 2400 2400 '* ]]
}

@test "a thread in another pid namespace is known by zibs's number for it" {
	unshare --pid --fork true || skip "this user cannot make a pid namespace"
	zibs stat --regions --per-thread -e page_faults --json -o result.json -- \
		unshare --pid --fork "$regions" nested
	jq -en 'input | [.parts[].tid | values] | length > 0 and all(. > 1)' result.json
}

@test "a fork starts afresh, and an exec goes on" {
	count family
	[ "$(grep -v '^child\|^parent' <<<"$result")" = "$nested" ]
	[[ $result == *'child 1 1 4'*'parent 1 1 0'* && $notes != *'matched no'* ]]
}

@test "a crash loses only the calls that were open" {
	count crash
	[ "$ended" = 137 ]
	[ "$result" = 'done 1 1 1' ]
	[[ $notes == *'still open'*doomed* ]]
}

@test "unbalanced calls are counted, and spoil nothing after them" {
	count unbalanced
	[[ $result == 'after 1 1 1'*'outer/forgotten 1 1 0' ]]
	[[ $notes == *'past 32 levels'*': 8.'*'were ignored: 2.'*'an outer one: 1.'* ]]
}

@test "stat says what --regions needs" {
	refused 2 'needs a command' stat --regions -p 1
	refused 2 excludes stat --regions -I 100 -- true
	[[ $(zibs stat --regions -- true) == *'No region was entered'* ]]
}

@test "unwatched, or with a variable that leads nowhere, the library does nothing" {
	echo precious >file
	for value in '' junk "0:$PWD/file" "0:$PWD/$(printf 'x%.0s' {1..100})"; do
		ZIBS_REGIONS=$value run -0 "$regions" family
		[ -z "$output" ]
	done
	[ "$(<file)" = precious ]
}

@test "report splits samples by region" {
	needs_timer
	# Shares of time would follow the host's speed from moment to moment. Page faults are exact.
	zibs record -q -e page-faults/period=1/u -- "$regions" nested
	zibs report --sort region --json -w 'symbol ~ fault*' | jq -en 'input | .rows |
		map({(.region): (.samples / 100 | floor)}) | add |
		[.outer, .["outer/inner"], .inner, .["step 0"], .["step 1"]] == [1, 6, 3, 2, 4]'
	zibs record -q --source timer --all-user -- "$regions" phases 200
	[ "$(zibs script --csv -F region -w 'symbol == spin' | LC_ALL=C sort -u | xargs)" = '[none] a a/b c region' ]
	[ "$(zibs script --csv -F region -w 'region ~ "a*"' | sort -u | xargs)" = 'a a/b region' ]
}

@test "an exec leaves its region" {
	needs_timer
	zibs record -q --source timer --all-user -- "$regions" abandon
	[ "$(zibs script --csv -F region -w 'symbol == spin' | sort -u | xargs)" = '[none] region' ]
}

@test "entries that find no room are counted, and their samples are unknown" {
	needs_timer
	# shellcheck disable=SC2016 # for the inner shell, which keeps its zibs from draining
	run -0 --separate-stderr zibs record -q --source timer --all-user -- \
		sh -c 'kill -STOP $PPID; "$0" empty 3000000; kill -CONT $PPID' "$regions"
	[[ $stderr == *"$((2 * 3000001 - 131071)) entries and exits of regions were lost"* ]]
	run -0 --separate-stderr zibs report --sort region -l 1
	[[ $output =~ %\ +\[unknown\] && $stderr == *'were lost'* ]]
	[ "$(stat -c %s out.bin)" -lt 50000 ]
}

@test "a recording without regions says so" {
	synthesize_ops
	run -0 --separate-stderr zibs report --symfs . --sort region
	[[ $stderr == *'holds no regions'* ]]
}

@test "the installed library needs only libc, shared and static" {
	MAKEFLAGS='' make -s -C "$top" install-region PREFIX="$PWD/root"
	export PKG_CONFIG_PATH=$PWD/root/lib/pkgconfig
	[ "$(readelf -d root/lib/libzibs-region.so | grep -o 'library: .*' | grep -v ld-linux)" = 'library: [libc.so.6]' ]
	[ "$(nm -Dj --defined-only root/lib/libzibs-region.so | sed -n 's|@@.*||p' | xargs)" = 'zibs_region_begin zibs_region_end' ]
	# shellcheck disable=SC2046 # a list of flags
	cc -o static "$top/selftests/workloads/regions.c" $(pkg-config --cflags --static --libs zibs-region) -static
	regions=./static count threads
	[ "$result" = $'main 1 1 0\nwork 4 4 8' ]
}

@test "it cross-compiles for arm64" {
	command -v aarch64-linux-gnu-gcc || skip 'gcc-aarch64-linux-gnu is not installed'
	MAKEFLAGS='' make -s -C "$top" region CC=aarch64-linux-gnu-gcc BUILD="$PWD/arm64"
	aarch64-linux-gnu-gcc -I"$top/lib/include" -o program "$top/selftests/workloads/regions.c" \
		-Larm64 -lzibs-region
	readelf -h program | grep AArch64
}

@test "a limit on file sizes that keeps regions out is told to those who have some" {
	ulimit -f 10000
	run -0 zibs record -q -e cpu-clock -- "$regions" nested
	[[ $output == *'regions are not in the recording'*'ulimit -f'* ]]
	run -0 zibs record -q -e cpu-clock -- true
	[ -z "$output" ]
}
