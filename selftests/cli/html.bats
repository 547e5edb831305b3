#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by the files that are loaded
# `zibs report --html`, used in a browser.

load synthetic
load export
load browser

setup_file() {
	browser_start
}

teardown_file() {
	browser_stop
}

teardown() {
	local log

	log=$(console_log)
	[ -z "$log" ] || { echo "on the console: $log" && return 1; }
}

open_page() {
	zibs report --symfs . --html page.html "$@"
	visit page.html
}

# The flame graph's frames, by depth and from the left, each with its width in percent.
frames() {
	evaluate 'all(".flame button").sort((a, b) => a.offsetTop - b.offsetTop || a.offsetLeft - b.offsetLeft)
		.map(e => e.textContent + " " + Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth)).join(",")'
}

names='#tables tbody [data-name=symbol]'

# A second of ops in two phases and three threads, with unequal periods, and a timer beside them.
synthesize_phases() {
	local l3='op_data3=0x2800160081 op_data2=2 dc_lin_addr=0x7f0000002000' round

	{
		cat <<-END
			event kind=op period=1000 stacks=1
			event kind=timer beside=1 period=1000000 stacks=1
			comm tid=101 name=reader
			comm tid=102 name=writer
			map at=0x7f0000000000 size=0x100000 name=[heap]
		END
		printf 'function at=%s name=%s\n' 0x1000 compute 0x2000 chase 0x3000 decide 0x4000 save 0x5000 main
		for round in {1..10}; do
			echo "samples count=$((10 + round)) ip=0x1010 stack=0x5011 period=$((997 * round))"
			echo "samples count=$((30 - round)) ip=0x2010 tid=101 stack=0x5011 period=1234 $hit"
			echo "samples count=17 ip=0x2020 tid=101 stack=0x5011 $([ "$round" -le 5 ] && echo "$dram" || echo "$l3")"
			echo "samples count=$round ip=0x2020 tid=102 stack=0x4011,0x5021 period=4321 $dram"
			echo "samples count=$((11 - round)) ip=0x3010 tid=102 stack=0x4011,0x5021 $mispredicted"
			echo "samples count=12 ip=0x3010 tid=102 stack=0x4011,0x5021 $store"
			echo "samples count=$round event=1 ip=0x2020 tid=101 stack=0x5011"
			echo "samples count=$((20 - round)) event=1 ip=0x4010 tid=102 stack=0x5021"
		done
	} | synthesize out.bin
}

# The options of the command that the page gives for its selection.
selected_options() {
	eval "options=(--symfs . $(texts '#timeline .command' | cut -d ' ' -f 3-))"
}

@test "the flame graph is weighed, zoomed and searched with the mouse and with keys" {
	synthesize_calls
	open_page
	shows h1 './calls'
	shows '.tile b' '100|50.00%|300.0|*'
	[ "$(frames)" = 'all 100,synth 100,main 100,compute 60,load 30,save 10,chase 30,chase 10' ]
	click '.flame button' save
	[ "$(frames)" = 'all 100,synth 100,main 100,save 100,chase 100' ]
	shows .detail 'save * 10.00% of ops 25.00% of miss latency 10 samples in this stack'
	press Escape Down Down Down Right Enter
	[ "$(frames)" = 'all 100,synth 100,main 100,load 100,chase 100' ]
	click button 'Reset zoom'
	press / C H A
	shows '.flame .match' 'chase|chase'
	shows output 'Matched: 40.00% of ops'
	click 'nav button' 'miss latency'
	[ "$(frames)" = 'all 100,synth 100,main 100,load 75,save 25,chase 75,chase 25' ]
	shows output 'Matched: 100.00% of miss latency'
}

@test "a drag and a click on a thread narrow every table to the figures of the CSV" {
	synthesize_phases
	open_page
	same_as_csv '#tables' report --symfs . --children
	drag '#timeline .plot' 32 68
	shows .chip '0.3 to 0.7 s'
	selected_options
	same_as_csv '#tables' report --children "${options[@]}"
	click '.lane button' reader
	click '.lane button' writer
	shows '#timeline .command' "zibs report -i out.bin --time 0.3,0.7 -w 'tid == 102 || tid == 101'"
	selected_options
	same_as_csv '#tables' report --children "${options[@]}"
	click '#tables .choices button' Threads
	same_as_csv '#tables' report --sort pid,tid,comm "${options[@]}"
	same_as_csv '#memory' mem --show sites "${options[@]}"
	for table in Levels:levels TLB:tlb Nodes:nodes Data:data; do
		click '#memory .choices button' "${table%:*}"
		same_as_csv '#memory' mem --show "${table#*:}" "${options[@]}"
	done
	click '.flame button' save
	shows .detail "save * $(zibs report --children --csv "${options[@]}" | awk -F, '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$at["symbol"] == "save" { printf "%.2f%% of CPU time %.2f%%", $at["total_time_share"], $at["total_share"] }') of ops *"
	click .chip 0.3
	click .chip '2 threads'
	[ "$(frames)" = 'all 100,writer 100,main 100,save 100' ]
}

@test "what the reader chose outlasts a change of weight, a reload, a link and Back" {
	local chosen fragment

	view() {
		echo "$(frames) $(texts ".chip, output, [aria-pressed=true], [aria-sort], $names")"
	}
	synthesize_phases
	open_page
	drag '#timeline .strip' 52 99
	click '.flame button' save
	click '#tables th button' Samples
	click '#tables input'
	press c
	chosen=$(view)
	click 'nav button' ops
	[ "$(frames)" = 'all 100,writer 100,main 100,save 100,chase 70,decide 30' ]
	shows ".chip, #tables [aria-sort], $names" '0.5 to 1 s|Samples|chase|compute|decide'
	drive /back '{}'
	shows 'nav [aria-pressed=true]' 'CPU time'
	[ "$(view)" = "$chosen" ]
	drive /refresh '{}'
	await_page
	[ "$(view)" = "$chosen" ]
	fragment=$(evaluate location.hash)
	visit "page.html$fragment"
	[ "$(view)" = "$chosen" ]
	visit 'page.html#time=9,x&threads=7&zoom=%3Cb&event=0&tables=1&source=2&line=3&finding=9&at=data'
	shows .chip '0.95 to 1 s'
}

@test "keys alone narrow the page; 800 pixels show every name" {
	synthesize_phases
	resize 800
	open_page
	press Tab Tab Tab Enter Tab Right Right +Shift Right Right -Shift
	shows .chip '0.05 to 0.2 s'
	press Tab Enter
	shows .chip '0.05 to 0.2 s|writer 102'
	press Tab Enter
	shows .chip '0.05 to 0.2 s|2 threads'
	[ "$(evaluate 'document.documentElement.scrollWidth <= innerWidth &&
		all("[data-name=symbol], [data-name=Data]").every(e => e.getBoundingClientRect().right < innerWidth)')" = true ]
	resize 1280
}

@test "a search matches what is shown, and methods that differ read so" {
	table="std::_Hashtable<$(printf 'std::allocator<long>, %.0s' {1..20})"

	synthesize out.bin <<-END
		event kind=op
		function at=0x1000 name='${table}Order>::clear()'
		function at=0x2000 name='${table}Item>::clear()'
		function at=0x3000 name=malloc
		samples count=50 ip=0x1000
		samples count=30 ip=0x2000 tid=4321
		samples count=20 ip=0x3000
	END
	visit_with() {
		visit "page.html#search=$1&tables-filter=$1&tables=${2:-}"
	}
	open_page
	shows "$names" '*clear*Order*|*clear*Item*|malloc'
	visit_with clear
	shows output 'Matched: 80.00% of ops'
	shows '#tables tfoot tr:first-child' '(these 2) 80 80.00%*'
	visit_with alloc
	shows output 'Matched: 20.00% of ops'
	shows "$names" malloc
	visit_with 4321 Threads
	shows '#tables tbody [data-name=tid]' 4321
}

@test "a diff's page colours what surely changed, and has the table of the CSV" {
	synthesize_calls '' "samples count=2000 ip=0x1010 stack=0x5011"$'\n'"samples count=1000 ip=0x2010 stack=0x3011,0x5021"
	mv out.bin before.bin
	synthesize_calls '' "samples count=2000 ip=0x1010 stack=0x5011"$'\n'"samples count=1000 ip=0x2010 stack=0x4011,0x5021"
	zibs diff --symfs . --html page.html before.bin out.bin
	visit page.html
	shows '.flame [class^=more]' 'save|chase'
	shows '.flame [class^=less]' 'load|chase'
	click '.flame button' load
	shows .detail 'load * 1.03 M before, 30 k after -97.1% (-9*% to -9*%) a sure change'
	[ "$(texts '#changes tbody [data-name=change_low]')" = "$(zibs diff --symfs . --json before.bin out.bin |
		jq -r '.rows[] | select(.figure == "ops" and (.total | not)) | .change_low, .change_high' |
		xargs printf '%+.1f%% to %+.1f%%\n' | paste -sd '|')" ]
	synthesize_phases
	zibs diff --symfs . --html page.html out.bin out.bin
	visit page.html
	shows 'nav .control:first-child button' 'sampled time|ops|miss latency'
	shows .detail 'all 200 ms before, 200 ms after * no sure change'
	refused 2 'the recording itself' diff --html out.bin before.bin out.bin
	refused 2 'exclude each other' diff --html page.html --csv before.bin out.bin
}

@test "tables are sorted and narrowed, and hold the figures of the CSV" {
	synthesize_ops
	open_page --weight latency
	shows "$names" 'chase|compute|decide'
	same_as_csv '#tables' report --symfs .
	click '#tables th button' Samples
	shows "$names" 'compute|chase|decide'
	click '#tables th button' Samples
	shows "$names" 'decide|chase|compute'
	click '#tables th button' symbol
	shows "$names" 'chase|compute|decide'
	click '#tables input'
	press d e c
	shows "$names" decide
	click '#tables .choices button' Threads
	shows '#tables tbody tr' 'No row matches.'
	shows '#flame .remark' '*zibs record -g*'
}

@test "the histogram and the timeline are read with keys" {
	synthesize_calls
	open_page
	click '#memory .plot'
	press Left Right
	shows .tip '256 to 511 cycles dram 20 loads'
	click '#timeline .plot'
	press Right Right Right Right Right
	shows .tip '0.09 to 0.1 s chase 1 M ops/s'
	shows '#timeline .remark' '*zibs record --bandwidth*'
}

@test "findings are the text report's, and lead to their data" {
	synthesize_ops out.bin '' "map at=0x7f0000000000 size=0x1000000 name=[heap]
		samples count=500 ip=0x2004 ${dram/op_data2=3/op_data2=0x13} stride=4096"
	open_page
	shows '#findings .change' 'Advice: Let each thread*'
	[ "$(texts '#findings li p, #findings .command')" = "$(zibs report --symfs . --json |
		jq -r '[.findings[] | .statement, .evidence, "Advice: " + (.change // empty), .command] |
			join("|")')" ]
	click '#findings .link' 'Show its data'
	shows '#memory tbody [data-name=Code]' 'chase*'
	[[ $(texts '#memory tbody tr') != *compute* ]]
	[ "$(evaluate 'document.activeElement.id + (all("#memory")[0].getBoundingClientRect().top < innerHeight)')" = memorytrue ]
}

@test "bandwidth is drawn where it was recorded, and a hole is not a zero" {
	synthesize_traffic out.bin zen4 umc 1 0 10,5 10,5 10,5 10,5 10,5 10,5 10,5 10,5 10,5,spoiled 60,20
	open_page
	shows '#timeline .limit' 'peak 100 GB/s'
	click '#timeline figure:last-of-type .plot'
	press Right Right Right Right Right
	shows .tip '* write 20 GB/s read 60 GB/s'
	press Left
	shows .tip '* write not measured read not measured'
	synthesize_traffic out.bin zen4 umc 1 0 1,1 2,1
	open_page
	shows '#timeline .y, .beyond' '0|1|2|3|peak 100 GB/s*'
}

@test "names full of markup are shown as they are" {
	synthesize_hostile
	open_page
	[ "$(evaluate document.title)" = "</title>${markup%% *} - zibs" ]
	click '.flame button' '</script>'
	[ "$(texts '.detail code')" = "$markup" ]
	[[ $(texts "$names") == *"$markup"* && $(texts "$names") == *'bad�\x1b[2J'* ]]
	[[ $(texts '#timeline .key') == *"$markup"* ]]
	[ "$(evaluate 'all("img, b b, script").length')" = 2 ]
}

@test "the page may run and load nothing else" {
	in_chromium || skip "only Chromium's driver shows the console"
	synthesize_ops
	zibs report --symfs . --html - |
		sed 's|^<noscript>|<img src="perf-100.map"><script>document.body.id = "ran"</script>&|' >page.html
	visit page.html
	[ "$(evaluate document.body.id)" = '' ]
	[ "$(console_log | grep -c 'Content Security Policy')" = 2 ]
}

@test "losses, throttling and filters are told as in the text report; each event has its own view" {
	synthesize out.bin <<-END
		event kind=op latency=128
		event kind=fetch
		function at=0x1000 name=loader
		function at=0x2000 name=fetcher
		samples count=100 $dram
		samples count=50 event=1 ip=0x2000 $fetched
		lost cause=0 count=5
		gap cause=0 count=2 ns=1000000
	END
	open_page
	shows .alarming 'ibs_op: 100, 5 lost (*)|ibs_op: throttled 2 times (1 ms)'
	[ "$(texts '#summary .note')" = "$(zibs report --symfs . -e op | sed -n 's/^Note: //p' | paste -sd '|')" ]
	[[ $(texts '.tile .label') != *'Miss rate'* && $(texts '#timeline h3') == 'Samples a second|'* ]]
	click 'nav button' ibs_fetch
	shows "$names" fetcher
	shows 'nav .control:last-child button' 'fetches|fetch latency'
}

@test "a real program's source is a click away; sections that a timer cannot fill say why" {
	record_secret
	open_page secret.bin
	holds_no_secret page.html
	click '#tables .link' spin
	shows '#source tbody tr' '*the hot line*'
	click '#tables .choices button' Lines
	click '#tables tbody .link'
	shows '#source [aria-current] [data-name=line]' "$(texts '#tables tbody tr:first-child .link' | cut -d : -f 2)"
	click '.flame button' spin
	hover '.flame button' all
	shows '.detail .link' 'Show source'
	shows '#memory .remark' '*zibs record*'
	shows '#findings .remark' '*zibs record*'
	shows 'nav .control' ''
}

@test "it follows a dark desktop, and paper gets every table and no controls" {
	local colour='getComputedStyle(document.body).backgroundColor' light

	in_chromium || skip "only Chromium's driver emulates media"
	synthesize_calls
	open_page
	light=$(evaluate "$colour")
	emulate '"features": [{ "name": "prefers-color-scheme", "value": "dark" }]'
	[ "$(evaluate "$colour")" != "$light" ]
	emulate '"media": "print"'
	evaluate 'dispatchEvent(new Event("beforeprint"))'
	shows 'nav, input' ''
	shows '#tables h3' 'Functions|Binaries|Threads'
	emulate ''
}

@test "a job's ranks are compared" {
	for rank in 0 1; do
		synthesize $rank.bin <<-END
			machine rank=$rank ranks=2
			event kind=op
			function at=0x1000 name=solve
			samples count=$((100 + 200 * rank))
		END
	done
	open_page 0.bin 1.bin
	click '#tables .choices button' Ranks
	shows '#tables tbody tr' 'solve 50.00% 50.00% 100,000 200,000 300,000 1 *'
}

@test "a page is pruned to under 5 MB, keeps what is heavy by either weight, and says so" {
	awk -v dram="$dram" 'BEGIN {
		name = sprintf("%300s", "")
		gsub(/  /, "</", name)
		print "event kind=op\nfunction at=0x1000 name=waiter\nsamples " dram
		for (at = 17; at < 4000; at++)
			printf "function at=%d name=%d%s\nsamples count=2 ip=%d\n", at * 256, at, name, at * 256
	}' | synthesize out.bin
	zibs report --symfs . --html page.html
	[ "$(stat -c %s page.html)" -lt 5000000 ]
	sed -n 's/.* id="data">\(.*\)<.script>$/\1/p' page.html | jq -en 'input | .events[0] |
		(.flame.notes | any(test("of 3986 frames are left out"))) and
		(.tables[0].notes | any(test("of 3984 rows"))) and
		(.flame.routines | any(.name == "waiter")) and (.tables[0].rows | any(last == "waiter"))'
}

@test "a recording without samples gives a page that says so; bad uses are refused" {
	synthesize out.bin <<<'event kind=op'
	open_page
	shows '#summary .note' 'No samples*'
	refused 2 'the recording itself' report --html out.bin
	cp out.bin other.bin
	refused 2 'other.bin holds a recording' report --html other.bin
	cmp out.bin other.bin
	refused 1 'with --html' report --html nowhere/page.html
	refused 2 'exclude each other' report --html page.html --csv
}

@test "threads show their waits, and a wait counts for its part in the selection" {
	needs_timer
	zibs record --source timer --off-cpu -- sh -c 'sleep 0.3; sleep 0.3; :' 2>record.log
	zibs report --html page.html
	visit 'page.html#event=wall-clock&tables=Threads'
	shows '.lanes .key span' 'running|runnable|blocked'
	[ "$(evaluate 'all(".lane").filter(e => e.querySelector(".blocked").getBBox().height > 90).length')" = 3 ]
	drag '#timeline .plot' 30 70
	selected_options
	same_as_csv '#tables' report -e wall --sort pid,tid,comm "${options[@]:2}"
	click '#tables .choices button' Waits
	same_as_csv '#tables' report -e wall --sort wait,state,lock,waker "${options[@]:2}"
}
