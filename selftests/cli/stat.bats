#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; jq and sh have variables
# What `zibs stat` does on any machine. Core counters are for unit/stat and guest/stat.

load synthetic

# Runs for 10 ms, however fast the CPU is.
spin='until read -r ns _ </proc/self/schedstat && [ $ns -gt 10000000 ]; do :; done'

# json_holds FILTER OPTION...: of the run; with -I, of the array of intervals.
json_holds() {
	local input=input

	[[ " $* " != *' -I '* ]] || input='[inputs]'
	zibs stat -o out.json "${@:2}"
	jq -en "$input | $1" out.json >&2
}

needs_perf() {
	zibs stat --csv -e faults true | grep -q ,measured, || skip 'perf_event is not allowed here'
}

needs_root() {
	needs_perf
	((EUID == 0)) || skip 'it takes root'
}

@test "stat: a plain run counts what it can, gives reasons for the rest, and passes the status on" {
	needs_perf
	run -7 zibs stat -- sh -c 'echo hello; exit 7'
	[[ $output == hello*seconds*ipc*page_faults*'status 7'*Bottleneck*Next*zibs* ]]
	json_holds '.metrics.seconds.value >= 0.2 and .events.page_faults.value > 10 and
		.bottleneck == "waiting" and (.next_command | endswith("-- sleep 0.2")) and
		all(.metrics[], .events[]; (.value == null) == (.reason != null) and
			(.value == null) == (.status == "not measured"))' -- sleep 0.2
	run -143 zibs stat -- sh -c 'kill $$'
}

@test "stat: children count, in user mode and in the kernel" {
	needs_root
	json_holds '.events | .faults.value == ."faults:u".value + ."faults:k".value and
		."faults:k".value > 0 and ."task-clock".value > 5e6' \
		-e faults,faults:u,faults:k -e task-clock -- sh -c "sh -c '$spin'; true"
}

@test "stat: repeats give the spread, and each run starts as the first did" {
	needs_perf
	json_holds '.runs == 3 and (.metrics.seconds | .runs == 3 and .stddev > 0 and
		.min < .value and .value < .max)' -r 3 -- \
		grep -h '^Sig[BI]\|open files' /proc/self/status /proc/self/limits >runs
	[[ $(wc -l <runs) == 9 && $(sort -u runs | wc -l) == 3 ]]
	run -2 zibs stat -r 2 -I 100 -- true
	run -1 zibs stat -r 2 -- sh -c '[ -e once ] || { touch once; exit 1; }'
	[[ $output == *'2 runs'*±* ]]
}

@test "stat: intervals tile the run, after the delay and up to the duration" {
	needs_perf
	json_holds 'length >= 2 and .[-1].elapsed >= 0.3 and
		(.[-1].elapsed - (map(.seconds) | add) | fabs) < 0.001' -I 50 -D 50 -d 0.3 -- sleep 60
	run -0 zibs stat -I 50 -e faults -- sleep 0.12
	[[ ${lines[0]} =~ elapsed\ +faults && $output == *Command* ]]
}

@test "stat: threads, cores and sockets add up to the total" {
	needs_perf
	for split in thread core socket; do
		json_holds "all(.parts[]; .scope == \"$split\") and .events.task_clock.counted == 100 and
			.events.task_clock.value == ([.parts[].events.task_clock.value] | add) and
			.events.task_clock.value > 5e6" "--per-$split" -e task_clock -- \
			sh -c "(sleep 0.1; $spin); true"
	done
}

@test "stat: sockets and cores have their rows without an event of perf's" {
	needs_root
	for split in core socket; do
		json_holds '.parts[0].metrics | has("package_watts")' -a "--per-$split" -M power -d 0.01
	done
}

@test "stat: what Linux will not count is not measured, and no name hides another" {
	needs_root
	json_holds '[.events[] | .value] == [null, null, null, null]' \
		-e cs:u,task-clock:u,task-clock:k,faults:G -- true
	run -2 zibs stat -e software/config=2,name=cs/,cs -- true
	run -2 zibs stat -e software/config=2,name=seconds/ -M time -- true
	install -o 65534 -m 4755 "$(command -v id)" id
	[[ $(./id -u) == 65534 && $(</proc/sys/fs/suid_dumpable) != 1 ]] || skip 'set-ID is off here'
	json_holds '(.events.page_faults.reason | test("set-ID")) and .metrics.seconds.value > 0' -- ./id
	install -o 65534 -m 4755 "$(command -v dd)" dd
	json_holds '.notes | any(test("set-ID"))' -- sh -c './dd if=/dev/zero of=/dev/null bs=1 count=300k; :'
	# Also where it does a fifth of the work, and in each way of splitting the counts.
	for split in -r2 --per-core --per-thread '-I 1h'; do
		# shellcheck disable=SC2086 # an option and its value
		json_holds '[.. | strings | select(test("counts miss"))] | length == 1' $split -- sh -c '
			./dd if=/dev/zero of=/dev/null bs=1M count=1k
			dd if=/dev/zero of=/dev/null bs=1M count=4k'
	done
	chmod u-s dd
	json_holds '.notes | any(test("set-ID")) | not' -- sh -c './dd if=/dev/zero of=/dev/null bs=1 count=300k; :'
}

@test "stat: a running process, and the whole machine" {
	needs_root
	sh -c 'while :; do :; done' 3>&- &
	# Counted twice it would be 2.
	for target in "-p $!" "-t $!" "-p $! -C $(</sys/devices/system/cpu/online)"; do
		# shellcheck disable=SC2086 # several words
		json_holds '.metrics.cpus_utilized.value | 0 < . and . < 1.1' $target -- "$await_cpu_time" $! ||
			failed=$target
	done
	kill $!
	[[ ! ${failed-} ]]
	json_holds '.metrics.cpus_utilized == null and .events.context_switches.value > 0' -a -- sleep 0.05
	json_holds ".next_command | contains(\" -p $$ \")" -p $$,$$ -p $$ -d 0.01
	run -1 zibs stat -p 4194303
	[[ $output == *'no process 4194303'* ]]
}

@test "stat: a user gets user mode alone, and is told so" {
	needs_root
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip 'perf_event_paranoid is not 2'
	nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/9)
	exec 9<"$(command -v zibs)"
	"${nobody[@]}" stat --json -e faults,faults:k,migrations,cs -- sleep 0.01 >out.json
	jq -en 'input | .user_only and (.notes[0] | test("Only user mode")) and (.events |
		.faults.value > 0 and .cs.value > 0 and ."faults:k".value == null and
		(.migrations.reason | test("perf_event_paranoid")))' out.json
	run -1 "${nobody[@]}" stat -a -d 0.1
	[[ $output == *'no permission'*perf_event_paranoid=0* ]]
}

@test "stat: programs get clean output, and an earlier file outlives a failure" {
	needs_perf
	zibs stat --csv -e faults -- echo noise >out.csv
	[[ $(head -n1 out.csv) == time,elapsed,seconds,scope,*,kind,name,value,unit,* ]]
	[[ $(wc -l <out.csv) == 2 ]]
	run -127 zibs stat -o out.csv -- ./absent
	grep -q faults out.csv
	zibs stat -o out.txt --openmetrics out.prom -e faults -- true
	grep -q faults out.txt
	grep -q faults out.prom
	run -1 sh -c 'exec "$@" 2>log' sh zibs stat -o /dev/full -I 10 -e faults -- \
		sh -c 'until grep -q "runs on" log; do sleep 0.05; done; echo finished'
	[[ $output == finished && $(<log) == *'No space left'* ]]
	zibs stat -o '%h.csv' -e cs -- true
	grep -q ,event,cs, "$(uname -n).csv"
}

@test "stat: promtool accepts the OpenMetrics, whatever a thread is called" {
	needs_perf
	promtool=$("$BATS_TEST_DIRNAME/../vm/fetch" promtool)/bin/promtool
	name=$'a"\\\n\xff'
	cp "$(command -v sleep)" "$name"
	zibs stat --per-thread -M all --openmetrics zibs.prom -- "./$name" 0.2
	"$promtool" check metrics <zibs.prom
	sed '/^#/!s/$/ 1/' zibs.prom >stamped.om
	"$promtool" tsdb create-blocks-from openmetrics stamped.om blocks
	grep -F 'zibs_stat_metric{name="seconds",unit="s",scope="total"} ' zibs.prom
	grep -F 'comm="a\"' zibs.prom
}

@test "stat: unknown names get the nearest, and older Zens a substitute" {
	run -2 zibs stat -e branch-mises -- true
	[[ $output == *'did you mean branch_misses?'* ]]
	run -2 zibs stat -M topdwon -- true
	[[ $output == *'did you mean topdown?'* ]]
	run -2 zibs stat -e ipc -- true
	[[ $output == *-M* ]]
	run -1 zibs stat --list=zen3 -M PipelineL1
	[[ $output == *'Zen 3 cannot'*'-M pipeline'* ]]
	run -0 zibs stat --list zen5
	[[ $output == *'[topdown]'*'retiring = 100 * ops / (dispatch_width * cycles)'*'[power]'* ]]
	zibs stat --list-events=zen4 --csv | grep -q '^backend_stalled_slots,core,r100001ea0,'
}

@test "stat: a file of metrics gives the same however it was saved" {
	needs_perf
	cat >unix <<-'END'
		# Ours
		[Paging]
		event soft = minor-faults:u
		Twice = 2 * soft / soft ; unit x ; above 1.5 ; help Two; always  # a comment
		more = twice + 1
		later = sibling_slots + df_beats
	END
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/; s/ = /\xc2\xa0=\t/' unix; } >windows
	tr '\n' '\r' <unix >mac
	iconv -t UTF-16 unix >notepad
	for file in unix windows mac notepad; do
		json_holds '.metrics | .more.value == 3 and .later.value == null and
			(.Twice | .value == 2 and .unit == "x" and .flagged and .group == "Paging")' \
			--metrics $file -- true
	done
	run -2 zibs stat --metrics unix -o ./unix -- true
	run -0 zibs stat --metrics unix -M twice -- true
	[[ $output =~ Twice\ +2.00\ x\ +HIGH\ +Two\;\ always ]]
}

@test "stat: a mistake in a file of metrics has its line and column" {
	while IFS='|' read -r text message; do
		printf '# é\r\n%s\n' "$text" >bad
		run -2 zibs stat --metrics bad -- touch ran
		[[ $output == *"bad: line 2, column "$message* && ! -e ran ]]
	done <<-'END'
		a = (cycles + 1|16: expected ')'
		a = 1 / cyclse|9: no event or metric is called cyclse*did you mean cycles
		a = a|5: no event or metric
		a = 3 − 1|7: this character is not ASCII
		a = 1; unit é; above x|22: expected a number
		a = 1; colour red|8: expected unit
		ipc = 1|1: something is already called ipc
		my metric = 1|3: this cannot be part
		event e = cycles:z|11: 'z' is not a modifier
		[cache]|2: something is already
	END
	awk 'BEGIN { print "m0 = 1"; for (i = 1; i < 99; i++) print "m" i " = m" i - 1 " + m" i - 1 }' >bad
	run -2 zibs stat --metrics bad -- true
	[[ $output == *'more than 200 names'* ]]
	run -2 zibs stat --metrics /dev/zero -- true
}

@test "stat: a file may define what only other CPUs have" {
	printf '%s\n' '[ports]' 'slots = 6 * cycles' 'load_share = 100 * loads / slots' >own.metrics
	zibs stat --list=zen4 --metrics own.metrics -M ports --csv | grep -F 'load_share,,100 * loads / slots'
	printf '%s\n' 'a = retiring_heavy' 'retiring_heavy = a' >circle.metrics
	refused 2 'already called retiring_heavy' stat --list=zen4 --metrics circle.metrics
}
