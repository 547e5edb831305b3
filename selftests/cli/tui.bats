#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # synthetic.bash sets the registers, and tmux.bash the screen
# zibs report --tui on recordings made to order, in a tmux server of the test's own.

load annotate
load tmux

# browse [ARGUMENTS]: in a window that is tall enough for any of these documents.
browse() {
	start_session 160 70 "zibs report --tui ${1---symfs .}"
	shows 'q (quit|back)'
}

# press KEY... REGEX: and waits for a screen that has it, and is not being made.
press() {
	terminal send-keys "${@:1:$#-1}"
	shows "${*: -1}" 'Esc cancels'
}

# The lines between the command and the two at the bottom are those that the command prints.
command_gives_this_screen() {
	local command

	command=$(head -1 <<<"$screen")
	[[ $command == 'zibs '* ]]
	diff <(sed '1d; 69,$d' <<<"$screen" | grep .) \
		<(NO_COLOR=1 PAGER='' on_terminal 160 "$command" | grep . | grep -v '^More: ')
}

worker() {
	pgrep -P "$(<pid)"
}

has_ended() {
	for _ in {1..300}; do
		[[ $(ps -o stat= -p "$1") == [^Z]* ]] || return 0
		sleep 0.1
	done
	return 1
}

synthesize_threads() {
	synthesize_ops out.bin '' "comm tid=101 name=helper
		samples count=25 ip=0x3000 tid=101
		samples count=5 ip=0x1000 tid=101"
}

@test "from the table into source, instructions and data, and back; each screen is its command's" {
	build_shop
	synthesize_shop
	browse ''
	command_gives_this_screen
	press a '^zibs annotate --symbol walk.*walk in shop.*160 samples, 80.00% of ops.* mov '
	command_gives_this_screen
	press s '^zibs annotate --symbol walk --source'
	command_gives_this_screen
	press / 'order->next' Enter m "^zibs mem --where 'line == \"$(line_of misses)\"'.*40 loads.*order.next"
	command_gives_this_screen
	press l "^zibs mem --struct 'struct order'.*Layout of struct order"
	command_gives_this_screen
	press Left z '^zibs report.*own_line == .*data == "struct order.next.* 40 +100.00%'
	command_gives_this_screen
	press Left '^zibs mem --where'
	press q '^zibs annotate --symbol walk --source'
	press q '^zibs report'
	press Down Enter 'For this row'
	press Enter '^zibs annotate --symbol settle'
	press Escape '^zibs report'
	press z "symbol == \"settle\".*100.00% .*$(line_of decides)"
	command_gives_this_screen
	terminal send-keys q
	restored 0
	[[ $screen == *'the last screen was: zibs report'*settle* ]]
}

@test "callers and callees, from row to row" {
	synthesize out.bin <<-END
		event kind=op period=1000 stacks=1
		function at=0x1000 name=leaf
		function at=0x2000 name=left
		function at=0x3000 name=right
		function at=0x4000 name=main
		samples count=30 ip=0x1000 stack=0x2010,0x4010
		samples count=10 ip=0x1000 stack=0x3010,0x4020
	END
	browse
	press c '^zibs report --symfs \. --callers leaf.*75.00%[^%]*left.*25.00%[^%]*right'
	command_gives_this_screen
	press Down Down C '--callees main.*100.00%[^%]*main.*75.00%[^%]*left'
	command_gives_this_screen
	press q '^zibs report --symfs \. --limit 0'
	press w Home Enter '--children.*100.00%.* main'
	command_gives_this_screen
}

@test "it sorts, weighs, and narrows to a thread, a binary, a time and a condition" {
	synthesize_threads
	browse
	press '>' '--weight latency_share.*chase.*compute'
	command_gives_this_screen
	press Left t '--sort tid,comm.*101 +helper'
	press Down t "--where 'tid == 101'.*83.33%.*decide.*16.67%.*compute"
	command_gives_this_screen
	press t '^zibs report --symfs \. --limit 0'$'\n'
	press T ,30ms Enter '--time ,30ms.*100.00%.*compute'
	[[ $screen != *chase* ]]
	command_gives_this_screen
	press u f 'level == dram' Enter "--where 'level == dram'.*of the 15 samples"
	command_gives_this_screen
	press u d "--where 'dso == "
	command_gives_this_screen
	press s 'A row for each'
	press / S 'cpu' Enter '--sort cpu'
	command_gives_this_screen
	press i '--verbose.*Period +1000 ops'
	command_gives_this_screen
}

@test "with a timer it ranks by time, and the headline has the timer's losses" {
	synthesize out.bin <<-END
		event kind=op period=1000
		event kind=timer period=1000000 beside=1
		function at=0x1000 name=compute
		function at=0x2000 name=chase
		samples count=90 ip=0x1000
		samples count=10 ip=0x2000
		samples event=1 count=20 ip=0x1000
		samples event=1 count=80 ip=0x2000
		lost event=1 cause=0 count=3
	END
	browse
	[[ $screen == *'100 samples'*', 3 lost'*Time*80.00%*chase*20.00%*compute* ]]
	press w 'Rank by.time_share'
	press Down Down Enter '--weight share.*compute.*chase'
	command_gives_this_screen
}

@test "a finding leads to its command" {
	synthesize_ops out.bin '' "samples count=200 ip=0x2004 $dram"
	browse
	press Up Enter '^zibs mem .*symbol == "chase".*230 loads'
	command_gives_this_screen
}

@test "a search keeps the rows whose names have the text, and a mistake changes nothing" {
	synthesize_ops out.bin '' "function at=0x4000 name='std::list<$(printf 'compute, %.0s' {1..40})int>::clear()'
		samples ip=0x4000"
	browse
	press / COMP Enter "search for 'COMP'"
	[[ $screen == *59.41%*compute* && $screen != *clear* && $screen != *chase* ]]
	press / clear Enter 'list<\.\.>::clear.*list<compute, compute'
	press Left / absent Enter "No row has 'absent'"
	press f 'levl == 3' Enter 'did you mean level'
	press c 'has no call stacks'
	press h 'For the whole screen.*L1 misses per load'
	press x '^zibs report --symfs \. --limit 0.*chase'
}

@test "the titles stay while rows scroll, and any size of window will do" {
	synthesize_ops out.bin '' "$(for at in {10..99}; do
		echo "function at=0x${at}000 name=small_$at"
		echo "samples ip=0x${at}000"
	done)"
	browse
	terminal resize-window -x 60 -y 12
	press End Up $'Share[^\n]*symbol\n.*small_98\n.*\nsmall_99\n'
	for size in '-x 1 -y 1' '-x 3 -y 2' '-x 200 -y 3' '-x 10 -y 7'; do
		# shellcheck disable=SC2086 # two options
		terminal resize-window $size
		terminal send-keys PPage Enter x h x / a C-u Enter Tab
	done
	terminal resize-window -x 160 -y 70
	press Home 'Stores.*compute.*small_10'
}

@test "names stay text, in any locale and on a terminal of 1978" {
	synthesize out.bin <<<$'event kind=op\nfunction at=0x1000 name=\'\e]0;x\a\e[2J%s"$(id)日本\xff\'\nsamples ip=0x1000'
	browse
	shows '\\x1b]0;x\\x07\\x1b\[2J%s"\$\(id\)日本'
	press z '--sort line,symbol.*100.00%'
	command_gives_this_screen
	terminal send-keys q
	restored 0
	teardown
	has_ended "$(<pid)"
	socket=plain start_session 100 30 'env LC_ALL=C TERM=vt100 zibs report --tui --symfs .'
	socket=plain press NPage z '--sort line,symbol.*100.00%.*\(id\)\?\?'
	socket=plain teardown
}

@test "slow work shows that it goes on, and can be cancelled; keys typed meanwhile wait" {
	synthesize_threads
	browse
	for key in Escape C-c; do
		stopped=$(worker)
		kill -STOP "$stopped"
		terminal send-keys t
		shows 'Working.*Esc cancels'
		press $key 'compute.*Cancelled'
		has_ended "$stopped"
		press '>' --weight
		press Left '--limit 0'$'\n'
	done
	kill -STOP "$(worker)"
	terminal send-keys t Down t
	shows Working
	kill -CONT "$(worker)"
	shows 'tid == 101'
	kill -STOP "$(worker)"
	terminal send-keys t
	shows Working
	kill -KILL "$(worker)"
	shows 'ended by a signal'
	press t '--limit 0'$'\n'
}

@test "Ctrl-C, a signal or a lost terminal end it, and its second process too" {
	synthesize_ops
	for socket in interrupt TERM lost; do
		browse
		second=$(worker)
		case $socket in
		interrupt) terminal send-keys C-c ;;
		TERM) kill "$(<pid)" ;;
		lost) teardown ;;
		esac
		[ $socket = lost ] || restored 0
		has_ended "$(<pid)"
		has_ended "$second"
		teardown
	done
}

@test "Ctrl-Z gives the shell its terminal, and fg the same screen" {
	synthesize_ops
	terminal new-session -d -x 100 -y 30 "PS1='ready> ' bash --norc"
	shows 'ready>'
	press 'zibs report --tui --symfs .' Enter 'q quit'
	press Down $'\nchase\n'
	press C-z 'Stopped.*ready>'
	press fg Enter $'\nchase\n q quit'
	press Down $'\ndecide\n'
}

@test "what cannot be browsed gets a cause and a remedy, and a dumb terminal the plain report" {
	synthesize_ops
	refused 1 'needs a terminal' report --tui
	refused 2 'exclude each other' report --tui --csv
	refused 2 'cannot be a pipe' report --tui -i -
	[[ $(on_terminal 100 'TERM=dumb zibs report --tui --symfs .') == *'cannot draw'*compute* ]]
	start_session 100 30 'zibs report --tui missing.bin'
	restored 1
	[[ $screen == *'zibs: '*missing.bin* ]]
}
