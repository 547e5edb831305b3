#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats
# Code that is generated at run time. symbols/runtime.c names its thread after what it really runs.

load synthetic

setup_file() {
	gcc -O1 -static -o "$BATS_FILE_TMPDIR/runtime" "$BATS_TEST_DIRNAME/symbols/runtime.c"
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
