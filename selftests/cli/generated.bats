#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2030,SC2031,SC2154 # set by bats
# Code that is generated at run time. symbols/runtime.c names its thread after what it really runs.

load synthetic

setup_file() {
	gcc -O1 -static -o "$BATS_FILE_TMPDIR/runtime" "$BATS_TEST_DIRNAME/symbols/runtime.c"
	gcc -O1 -pthread -o "$BATS_FILE_TMPDIR/java" "$BATS_TEST_DIRNAME/symbols/jvm.c"
	export runtime=$BATS_FILE_TMPDIR/runtime
}

teardown() {
	[[ -z ${background-} ]] || { disown && kill -9 "$background"; } || true
	[[ ! -e maps ]] || xargs rm -f <maps
}

record() {
	needs_timer
	zibs record --source timer --all-user -q "$@" >>maps
}

# pairs [OPTION...]: "TRUTH:NAME" for each name that generated code was given, sorted.
pairs() {
	zibs report --json --sort comm,symbol -w 'dso ~ "?jit:*"' "$@" |
		jq -r '[.rows[] | "\(.comm):\(.symbol)"] | unique | join(" ")'
}

# How many samples have no name depends on when zibs got to look. None may have a wrong one.
named_pairs() {
	pairs | xargs -n1 | grep -v ':null$' | xargs
}

@test "an address that a perf map lists twice has each name in its time" {
	record -- "$runtime" map=old run=old pause map=new pause run=new
	xargs rm -f <maps
	[ "$(named_pairs)" = 'new:new old:old' ]
	record -g -- "$runtime" map=a run=a map=b run=b map=c pause run=c
	[[ $(named_pairs) =~ ^(a:a )?(b:b )?c:c$ ]]
	zibs export --format folded -o - | grep -E '(^|;)c [0-9]+$'
}

@test "without times, only an address that is listed once has a name" {
	synthesize out.bin <<-END
		event
		samples count=3 ip=0x1000
		samples count=5 ip=0x1010
		samples count=7 ip=0x2000
	END
	printf '\xef\xbb\xbf1000 20 old\n1010 20 new\n2000 10 last' >perf-100.map
	[ "$(zibs report --symfs . --json | jq -c '[.rows[] | [.symbol, .samples]]')" = \
		'[["last",7],[null,5],["old",3]]' ]
}

@test "PostgreSQL's compiled queries get the name of its own setting as advice" {
	synthesize out.bin <<-END
		event
		map at=0x100000 size=0x1000 name=/usr/lib/postgresql/15/lib/llvmjit.so
		samples count=3 ip=0x1000
	END
	zibs report --symfs . 2>&1 | grep -F 'no function names for [jit:100]' | grep -F jit_profiling_support=on
}

@test "a child has its parent's code until it makes its own, and an exec ends it" {
	record -- "$runtime" map=parent pause fork run=parent exit fork map=child pause run=child exit \
		run=parent pause exec run=unlisted
	[ "$(named_pairs)" = 'child:child parent:parent' ]
	[[ $(pairs) == *unlisted:null* ]]
	[ "$(zibs report --json --sort pid -w 'symbol == parent' | jq '.rows | length')" = 2 ]
}

@test "a map that an earlier process left is not used" {
	# shellcheck disable=SC2016 # for the inner shell
	record -- sh -c 'map=/tmp/perf-$$.map && echo $map && echo 70000000 a stale >$map &&
		touch -d "1 hour ago" $map && exec "$0" run=new pause' "$runtime"
	run -0 --separate-stderr pairs
	[[ $output == new:null && $stderr == *'is not from this run'* ]]
}

@test "a map that is written after the recording is used while its process runs" {
	needs_timer
	# shellcheck disable=SC2046 # many steps
	"$runtime" wait=go $(yes run=late | head -10) wait=recorded map=late wait=never >maps 3>&- &
	background=$!
	until grep -q ^70000000 "/proc/$background/maps"; do sleep 0.01; done
	# shellcheck disable=SC2016 # for the inner shell
	record -p $background -- sh -c 'touch go; until grep -q late /proc/$0/comm &&
		grep -q sleeping /proc/$0/status; do sleep 0.02; done' $background
	touch recorded
	until [[ -s maps ]]; do sleep 0.01; done
	[ "$(pairs)" = late:late ]
}

@test "a container's map is read although the container ends first" {
	unshare --mount --pid --fork true || skip "this user cannot make namespaces"
	mkdir -p root/tmp
	cp "$runtime" root
	# It stays until zibs holds its map open.
	# shellcheck disable=SC2016 # for the inner shell
	record -- sh -c '(until ls -l /proc/$PPID/fd | grep -q perf-1.map; do sleep 0.02; done; touch root/seen) &
		timeout 60 unshare --mount --pid --fork --root=root /runtime map=inside run=inside wait=seen >/dev/null
		rm -r root; kill $! 2>/dev/null || true'
	[ "$(pairs)" = inside:inside ]
}

@test "a jitdump gives exact times, instructions and lines, which the recording keeps" {
	seq -f 'statement %g' 9 >loop.js
	record -- "$runtime" dump=old run=old dump=new run=new move run=new
	rm jit-*.dump
	[ "$(pairs)" = 'new:new old:old' ]
	[ "$(zibs annotate old --json | jq -r '[.functions[0].instructions[] | "\(.address) \(.line)"] | join(", ")')" = \
		'0x70000000 loop.js:7, 0x70000005 loop.js:8, 0x70000007 loop.js:8, 0x70000009 loop.js:8' ]
	zibs annotate new | grep -E 'j(nz|ne) 0x700000[04]5 <new\+0x5>'
	zibs annotate old --source | grep -F 'statement 8'
	[ "$(zibs report --sort line --json | jq -r '.rows[0].line')" = loop.js:8 ]
}

@test "a recording without names finds its jitdump, and its archive keeps that" {
	needs_timer
	zibs record --source timer --all-user -q -o - -- "$runtime" dump=old run=old dump=new run=new | cat >out.bin
	[ "$(pairs)" = 'new:new old:old' ]
	zibs archive
	rm jit-*.dump
	[ "$(pairs out.zip)" = 'new:new old:old' ]
}

# Runs $runtime, which lists no code, until the test ends.
start_without_map() {
	"$@" run=unlisted wait=go run=unlisted run=unlisted run=done wait=never 3>&- &
	background=$!
	map=/tmp/perf-$background.map
	echo "$map" >>maps
	until grep -q ^70000000 "/proc/$background/maps"; do sleep 0.01; done
}

record_to_its_end() {
	# shellcheck disable=SC2016 # for the inner shell
	record -p $background -- sh -c 'touch go; until grep -q done /proc/$0/comm; do sleep 0.02; done' \
		$background
}

# Neither a report nor an archive has anything of the map.
map_is_refused() {
	run -0 --separate-stderr pairs
	[[ $output == *:null* && $output != *secret* && $stderr == *'is a link, or is no plain file'* ]]
	run -0 --separate-stderr zibs archive --json -o "$1.zip"
	[[ $output == *recording* && $output != *perf-map* ]]
}

@test "a map that is a link is neither read nor archived" {
	start_without_map "$runtime"
	echo "$map.target" >>maps
	echo '70000000 a secret' >"$map.target"
	ln -s "$map.target" "$map"
	record_to_its_end
	map_is_refused symbolic
	ln -f "$map.target" "$map"
	map_is_refused hard
	rm "$map.target"
	[[ $(pairs) == *:secret* ]]
	disown && kill -9 $background
	while [[ -e /proc/$background ]]; do sleep 0.01; done
	mv "$map" "$map.target"
	ln -s "$map.target" "$map"
	map_is_refused ended
}

@test "a living process's map is its user's, or root's and no secret" {
	((EUID == 0)) || skip "only root can give a file away"
	chmod 755 .
	cp "$runtime" .
	start_without_map setpriv --reuid 65534 ./runtime
	echo '70000000 a secret' >"$map"
	chown 65533 "$map"
	record_to_its_end
	map_is_refused stranger
	chown 0 "$map"
	chmod 600 "$map"
	map_is_refused root
	chmod 644 "$map"
	[[ $(pairs) == *:secret* ]]
	chown 65534 "$map"
	chmod 600 "$map"
	[[ $(pairs) == *:secret* ]]
}

@test "a map that is beyond the budget is left out, with a warning" {
	start_without_map "$runtime"
	truncate -s 1025M "$map"
	record_to_its_end 2>warnings
	[ "$(grep -c "the perf map of process $background is left out" warnings)" = 1 ]
	run -0 --separate-stderr pairs
	[[ $stderr == *'together may take 1 GiB'* ]]
}

# start_mock PROGRAM [MODE]: symbols/jvm.c, under that name.
start_mock() {
	cp "$BATS_FILE_TMPDIR/java" "$1"
	[[ -e libjvm.so ]] || touch libjvm.so libjli.so
	rm -f said
	"./$1" "${@:2}" >said 3>&- &
	background=$!
	trigger=/tmp/.attach_pid$background
	printf '%s\n' "$trigger" "/tmp/.java_pid$background" >>maps
	until grep -sq ready said && grep -q sleeping "/proc/$background/status"; do sleep 0.01; done
}

# mock_said WORDS: ends it. Repeats count once.
mock_said() {
	kill $background
	wait $background
	background=
	[ "$(uniq said | xargs)" = "$1" ]
}

# record_until WORD [OPTION...]: until the mock says it.
record_until() {
	record "${@:2}" -p $background -- timeout 60 sh -c "until grep -q $1 said; do sleep 0.05; done"
}

# record_a_look [OPTION...]: until zibs holds the map open, which comes after its asking.
record_a_look() {
	echo "/tmp/perf-$background.map" | tee -a maps | xargs touch
	# shellcheck disable=SC2016 # for the inner shell
	record "$@" -p $background -- sh -c 'for _ in $(seq 3000); do
		ls -l /proc/$PPID/fd | grep -q perf-$0.map && exit; sleep 0.02; done; exit 1' $background
}

is_not_signalled() {
	record_a_look "$@"
	[ ! -e "$trigger" ]
	kill -CONT $background
	mock_said ready
}

@test "only a java launcher that has a signal dispatcher is signalled" {
	start_mock java
	record_until asked
	[ ! -e "$trigger" ]
	mock_said 'ready signalled asked'
	start_mock postgres
	is_not_signalled
	start_mock java xrs
	is_not_signalled
	rm libjli.so
	start_mock java
	is_not_signalled
}

@test "a JVM that is stopped or traced is not signalled" {
	start_mock java
	kill -STOP $background
	until grep -q stopped "/proc/$background/status"; do sleep 0.01; done
	is_not_signalled
	start_mock java traced
	! grep -q untraceable said || skip "this user cannot trace"
	is_not_signalled
}

@test "a recording of CPUs signals no JVM, but uses a socket that is there" {
	cpus=$(</sys/devices/system/cpu/online)
	start_mock java
	is_not_signalled -C "$cpus"
	start_mock java listening
	record_until asked -C "$cpus"
	mock_said 'ready asked'
}

@test "a JVM that the command starts is signalled" {
	cp "$BATS_FILE_TMPDIR/java" .
	touch libjvm.so libjli.so
	# shellcheck disable=SC2016 # for the inner shell
	record -- timeout 60 sh -c 'sleep 0.05; ./java >said & echo /tmp/.java_pid$!
		until grep -sq asked said; do sleep 0.02; done; kill $!; wait'
	[ "$(uniq said | xargs)" = 'ready signalled asked' ]
}

@test "the trigger file outlasts a signal that had no effect yet" {
	start_mock java deaf
	record_until signalled
	[ -f "$trigger" ]
	mock_said 'ready signalled'
}

@test "a trigger file that was left over is used, unless it is a link" {
	start_mock java
	ln -s "$PWD/said" "$trigger"
	record_a_look
	[ "$(<said)" = ready ]
	rm "$trigger"
	touch "$trigger"
	record_until asked
	[ ! -e "$trigger" ]
	mock_said 'ready signalled asked'
}

@test "a JVM that once did not answer is still asked at the end" {
	start_mock java slow
	record_until given
	mock_said 'ready given up on asked'
}

@test "a JVM is asked for its map, and is told nothing if it forbids that" {
	command -v javac >/dev/null || skip "there is no JDK"
	cat >Spin.java <<-END
		public class Spin {
			static long churn(long sum) { for (int i = 0; i < 1000; i++) sum = sum * 31 + i; return sum; }
			public static void main(String[] args) throws Exception {
				long sum = 0;
				for (int i = 0; i < 2000; i++) sum = churn(sum);
				System.out.println("warm");
				for (;; Thread.sleep(10)) for (int i = 0; i < 2000; i++) sum = churn(sum);
			}
		}
	END
	javac -J-XX:TieredStopAtLevel=1 Spin.java
	for attach in - +; do
		java -Xbatch -XX:TieredStopAtLevel=1 -XX:${attach}DisableAttachMechanism Spin >"said$attach" 3>&- &
		background=$!
		printf '%s\n' "/tmp/perf-$background.map" "/tmp/.java_pid$background" >>maps
		until [[ -s said$attach ]]; do sleep 0.05; done
		record -g -p $background -- sleep 0.5
		kill $background
		wait $background || true
		[ "$(<"said$attach")" = warm ]
		[ ! -e "/tmp/.attach_pid$background" ]
		background=
		if [ $attach = - ]; then
			[[ $(pairs) == *'long Spin.churn(long)'* ]]
		else
			[ -z "$(named_pairs)" ]
		fi
	done
}
