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

@test "the flame graph is weighed, zoomed and searched with the mouse and with keys" {
	synthesize_calls
	open_page
	shows h1 './calls'
	shows '.tile b' '100|50.00%|300.0|*'
	[ "$(frames)" = 'all 100,synth 100,main 100,compute 60,load 30,save 10,chase 30,chase 10' ]
	click '.flame button' save
	[ "$(frames)" = 'all 100,synth 100,main 100,save 100,chase 100' ]
	shows .detail 'save * 10.00% of ops (0.00% self) 25.00% of miss latency (0.00% self) 10 samples'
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

@test "tables are sorted and narrowed, and hold the text report's figures" {
	synthesize_ops
	open_page --weight latency
	shows "$names" 'chase|compute|decide'
	[ "$(texts '#tables tbody tr:first-child')" = "$(zibs report --symfs . | awk '/ chase$/ { $1 = $1; print }' |
		sed 's/ 4500/ 4,500/')" ]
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
	shows .tip '90 ms to 100 ms chase 1 M ops/s'
	shows '#timeline .remark' '*zibs record --bandwidth*'
}

@test "findings are the text report's" {
	synthesize_ops out.bin '' "samples count=500 ip=0x2004 $dram stride=4096"
	open_page
	[ -n "$(texts '#findings li')" ]
	[ "$(texts '#findings li > *')" = "$(zibs report --symfs . --json |
		jq -r '[.findings[] | .statement, .evidence, .command] | join("|")')" ]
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
	shows '#memory .remark' '*zibs record*'
	shows '#findings .remark' '*zibs record*'
	shows 'nav button' ''
}

@test "it follows a dark desktop, and paper gets every table and no controls" {
	local colour='getComputedStyle(document.body).backgroundColor' light

	synthesize_calls
	open_page
	light=$(evaluate "$colour")
	emulate '"features": [{ "name": "prefers-color-scheme", "value": "dark" }]'
	[ "$(evaluate "$colour")" != "$light" ]
	emulate '"media": "print"'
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
	shows '#tables tbody tr' '50.00% 50.00% 100,000 200,000 300,000 1 solve *'
}

@test "a page is pruned to under 5 MB, keeps what is heavy by either weight, and says so" {
	awk -v dram="$dram" 'BEGIN {
		name = sprintf("%300s", "")
		gsub(/ /, "<", name)
		print "event kind=op\nfunction at=0x1000 name=waiter\nsamples " dram
		for (at = 17; at < 3000; at++)
			printf "function at=%d name=%d%s\nsamples count=2 ip=%d\n", at * 256, at, name, at * 256
	}' | synthesize out.bin
	zibs report --symfs . --html page.html
	[ "$(stat -c %s page.html)" -lt 5000000 ]
	sed -n 's/.* id="data">\(.*\)<.script>$/\1/p' page.html | jq -en 'input | .events[0] |
		(.flame.notes | any(test("of 2986 frames are left out"))) and
		(.tables[0].notes | any(test("of 2984 rows"))) and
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
