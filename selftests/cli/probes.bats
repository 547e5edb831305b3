#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; $retval is for zibs
# Probes in processes that the tests start. Those in the kernel, and -a, are tested in a guest.

load synthetic

setup_file() {
	probed=$(realpath "${BUILD:-$BATS_TEST_DIRNAME/../../build}")/selftests/workloads/probed
	source=$BATS_TEST_DIRNAME/../workloads/probed.c
	export probed source
}

needs_probes() {
	[[ $EUID == 0 && -d /sys/bus/event_source/devices/uprobe ]] || skip "probes take root and uprobes"
	zibs stat --probe main -- "$probed" leaf 0 &>trial || ! grep -q 'kernel refuses' trial ||
		skip "$(<trial)"
}

# count OPTION...: into $result, a line for each region: its calls, threads and timed calls.
count() {
	needs_probes
	zibs stat -e page_faults -o result.json "$@"
	read_result
}

read_result() {
	result=$(jq -r '.parts[] | "\(.region) " + (.events | map_values(.value) |
		"\(.region_calls) \(.region_threads) \(.timed_calls)")' result.json)
	notes=$(jq -r '.notes[]' result.json)
	echo "$result" "$notes"
}

record() {
	needs_probes
	zibs record -q "$@"
}

# values FIELDS OPTION...: those of all samples, on one line.
values() {
	zibs script --csv -F "$@" | tail -n +2 | paste -sd ' '
}

# Starts the scene "serve" as $server.
serve() {
	coproc SERVER { exec "$probed" serve "$1"; }
	server=$SERVER_PID
	read -r <&"${SERVER[0]}"
}

ask_server() {
	echo >&"${SERVER[1]}"
	read -r <&"${SERVER[0]}"
}

# Whether the first byte of leaf() is a breakpoint in the server.
is_probed() {
	local base offset

	base=$(awk -F- 'NR == 1 { print $1 }' "/proc/$server/maps")
	offset=$(nm "$probed" | awk '$3 == "leaf" { print $1 }')
	[ "$(dd if="/proc/$server/mem" bs=1 skip=$((0x$base + 0x$offset)) count=1 status=none | od -An -tx1)" = ' cc' ]
}

teardown() {
	[ -z "${server:-}" ] || kill -9 "$server" || true
}

@test "every call is counted, in threads, children and the programs that those run" {
	count --probe leaf -- "$probed" family 50
	[ "$result" = 'leaf 300 5 300' ]
	jq -en 'input | ([.durations[].calls] | add) == 300 and all(.note_codes[]; . != "partial_probe") and
		(.parts[0].events | map_values(.value) | .call_p50_ns <= .call_p99_ns and .call_p99_ns <= .call_max_ns)' result.json
	count --probe leaf -- "$probed" exec 5
	[ "$result" = 'leaf 10 1 10' ]
	count --per-thread --probe "leaf@$probed" -- sh -c '"$0" leaf 3; "$0" leaf 4' "$probed"
	[ "$(sort <<<"$result")" = $'leaf 3 1 3\nleaf 4 1 4\nleaf 7 2 7' ]
}

@test "a recursive function's events are counted once, however deep it goes" {
	count --probe descend -- "$probed" recursion
	[ "$result" = 'descend 100 1 100' ]
	jq -en 'input | .parts[0].events | map_values(.value) |
		.page_faults >= 100 and .page_faults < 110 and .duration_time == .call_max_ns' result.json
}

@test "tail calls, loops and inlined copies are counted, and calls without an end are told" {
	count --probe wrapper --probe leaf --probe count_down --probe inlined --probe escape -- "$probed" shapes 10
	[ "$result" = $'count_down 10 1 10\nescape 10 1 5\ninlined 20 1 0\nleaf 20 1 20\nwrapper 10 1 10' ]
	[[ $notes == *'20 calls of inlined were inlined'* && $notes == *'5 calls of escape were not seen to return'* ]]
	jq -en 'input | .parts[2].metrics.seconds.value == null' result.json
}

@test "the histogram is in every format, and diff compares the calls" {
	count --probe leaf -r 2 -- "$probed" leaf 10
	jq -en 'input | ([.durations[].calls] | add) == 20' result.json
	zibs stat --probe leaf -e page_faults -o more.json -- "$probed" leaf 30
	zibs diff result.json more.json | grep -E 'region_calls +10(\.0+)? .* 30 '
	zibs stat --probe leaf --csv --openmetrics gauges -- "$probed" leaf 10 >table.csv
	[ "$(awk -F, '$10 == "duration" { sum += $12 } END { print sum }' table.csv)" = 10 ]
	grep -E '^zibs_stat_calls\{region="leaf",under_ns="[0-9]+"\} 10$' gauges
	zibs stat --probe leaf -- "$probed" leaf 10 | grep 'How long the calls of leaf took'
}

@test "C++: overloads are counted together, and an exception passes through a probed function" {
	g++ -O2 -g -o thrower -x c++ - <<-END
		namespace shop { struct cart {
			[[gnu::noipa]] void add(int n) { if (n % 4 == 0) throw n; }
			[[gnu::noipa]] void add(double) {}
		}; }
		int main() {
			int caught = 0;
			for (int i = 0; i < 8; i++)
				try { shop::cart().add(1.5); shop::cart().add(i); } catch (int) { caught++; }
			return caught != 2;
		}
	END
	count --probe cart::add -- ./thrower
	[ "$result" = 'cart::add 16 1 14' ]
	record --probe 'shop::cart::add(int) n' -- ./thrower
	[ "$(values n)" = '0 1 2 3 4 5 6 7' ]
}

@test "Go: calls are timed although stacks move, also in a stripped program" {
	local pprof

	pprof=$("$BATS_TEST_DIRNAME/../vm/fetch" pprof)/bin/pprof
	count --probe regexp.MustCompile -- "$pprof" -help
	jq -en 'input | .exit_status != null and (.parts[0].events | map_values(.value) |
		.region_calls > 20 and .timed_calls == .region_calls)' result.json
	[[ $notes == *'Without debug info'* ]]
}

@test "a function of a library is found, and a process that never has it is told" {
	count --probe munmap -- "$probed" recursion
	[[ $result == 'munmap 100 1 '* ]]
	count --probe "leaf@$probed" -- true
	[[ $result == 'leaf 0 0 0' && $notes == *'No process of the target ran'* ]]
}

@test "arguments, members, strings, variables of a line and the return value are fields" {
	record --probe 'ship order->id priority order->item:string who=order->customer->name:string order->sizes[2]' \
		--probe 'ship%return $retval' \
		--probe "probed.c:$(grep -n 'the probed line' "$source" | cut -d: -f1) total" -- "$probed" orders
	[ "$(values id,priority,item,who,sizes -e ship)" = \
		'100,0,screw,ada,3 101,1,nail,ada,3 102,2,screw,ada,3 103,0,nail,ada,3 104,1,screw,ada,3 105,2,nail,,3' ]
	[ "$(values retval -w 'retval < 0')" = '-1 -2 -1 -2' ]
	[ "$(values total -w 'total in 102..104')" = '102 104 103' ]
	zibs report --json --sort item -w 'priority != 1' -e ship out.bin |
		jq -en 'input | [.rows[] | [.item, .samples]] | sort == [["nail", 2], ["screw", 2]]'
	zibs script | grep 'event=ship .* id=100 priority=0 item=screw'
	refused 2 'did you mean priority?' report --sort priorty
	run -0 zibs archive
	[[ $output == *'the values that ship read'* ]]
	[ "$(values id -w 'item == nail' out.zip)" = '101 103 105' ]
}

@test "unoptimised code, debug info in another file or none, and a name that zibs uses itself" {
	gcc -O0 -g -D_GNU_SOURCE -pthread -o plain "$source"
	objcopy --only-keep-debug plain plain.debug
	objcopy --strip-all --add-gnu-debuglink=plain.debug plain
	record --probe 'ship priority order->customer->rank count' -- ./plain orders 7
	[ "$(values priority,arg_rank,count)" = '0,-3,7 1,-3,7 2,-3,7 0,-3,7 1,-3,7 2,,7' ]
	objcopy --strip-debug "$probed" bare
	record --probe 'ship urgency=$arg2:s32' -- ./bare orders
	[ "$(values urgency)" = '0 1 2 0 1 2' ]
	zibs report | grep 'Without debug info, the count of ship is partial'
}

@test "inlined copies have their arguments, and hits have stacks" {
	record -g --probe 'inlined amount' --probe 'wrapper%return $retval' -- "$probed" shapes 2
	[ "$(values amount -e inlined)" = '1 2 1 2' ]
	[ "$(values retval -e wrapper%return)" = '998 999' ]
	zibs script --json -F stack -e inlined | jq -se 'all(.stack | test("^_start;.*;main"))'
}

@test "hits that find the ring full are counted" {
	local probe

	for probe in touch_page touch_page%return; do
		record -m 16K --probe "$probe@$probed" -- "$probed" unheard 2000
		zibs info --json | jq -en 'input | .samples + .lost == 2000 and .lost > 0'
	done
}

@test "each file of --switch-output has its fields, and no hit is lost between them" {
	record --switch-output 100ms --probe 'leaf%return $retval' -- "$probed" family 5000
	zibs report --json -w 'retval == -2' out.bin.*[0-9] | jq -en 'input | .rows[0].samples == 6'
	zibs report --json out.bin.*[0-9] | jq -en 'input | .rows[0].samples == 30000'
}

@test "only the target is probed, and nothing stays in it after kill -9" {
	needs_probes
	serve 25
	count --probe leaf -p "$server" -- bash -c '"$0" leaf 7; echo >"/proc/$1/fd/0"; read -r <"/proc/$1/fd/1"' \
		"$probed" "$server"
	[ "$result" = 'leaf 25 1 25' ]
	zibs stat --probe leaf -p "$server" &>/dev/null 3>&- &
	until is_probed; do
		kill -0 $!
		sleep 0.05
	done
	kill -9 $!
	wait $! || true
	run ! is_probed
	ask_server
}

@test "a command runs on, untraced, after kill -9" {
	needs_probes
	run -137 zibs stat --probe "leaf@$probed" -- bash -c 'kill -9 $PPID
		until grep -q "^TracerPid:.0$" /proc/$$/status; do sleep 0.05; done
		"$0" family 5 && echo survived' "$probed"
	[[ $output == *survived* ]]
}

@test "a probed program behaves as it does alone" {
	needs_probes
	g++ -O1 -g -fnon-call-exceptions -o fragile -x c++ - <<-END
		#include <csignal>
		#include <sys/epoll.h>
		#include <unistd.h>
		[[gnu::noipa]] int divide(int a, int b) { return a / b; }
		[[gnu::noipa]] int get(int x) { return x; }
		[[gnu::noipa]] long get(long x) { return x; }
		[[gnu::noipa]] void nothing() {}
		int main() {
			epoll_event event;
			get(-1), get(-2L), nothing();
			if (!fork())
				_exit(usleep(50000));
			if (epoll_wait(epoll_create1(0), &event, 1, 300))
				return 1;
			signal(SIGFPE, [](int) { throw 1; });
			try { return divide(1, 0); } catch (int) { return 0; }
		}
	END
	zibs stat --probe divide -- ./fragile
	refused 1 'returns nothing' record --probe 'nothing%return $retval' -- ./fragile
	refused 1 'has several types' record --probe 'get%return $retval' -- ./fragile
}

@test "a command is not held for long by a zibs that is stopped" {
	count --probe "leaf@$probed" -- bash -c 'kill -STOP $PPID; /bin/true; kill -CONT $PPID'
	[[ $result == 'leaf 0 0 0' ]]
}

@test "what cannot be probed is refused, with the reason" {
	refused 1 'no such function' stat --probe "no_such@$probed" -- "$probed" leaf
	refused 1 'has no code for that line' record --probe "probed.c:2@$probed" -- "$probed" leaf
	refused 1 'there are order, priority' record --probe 'ship urgency' -- "$probed" orders
	refused 1 'it has id item customer sizes' record --probe 'ship order->price' -- "$probed" orders
	refused 1 'not a number or a pointer' record --probe 'ship order->sizes' -- "$probed" orders
	refused 1 'always inlined' record --probe 'inlined%return' -- "$probed" shapes
	refused 1 'several variants' stat --probe strlen -- "$probed" leaf
	refused 2 'is not an argument' record --probe 'ship order->' -- true
	refused 2 'needs %return' record --probe 'ship $retval' -- true
	refused 2 'a count needs no arguments' stat --probe 'ship order' -- true
	refused 2 '--probe excludes -I' stat --probe leaf -I 100 -- true
	refused 2 'tracepoint' record -e no_such:event -- true
	[ ! -e out.bin ]
}
