#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # tmux.bash sets the screen
# zibs top on the timer, in a tmux server of the test's own.

load synthetic
load tmux

# start ARGUMENTS
start() {
	needs_timer
	cp "$(dirname "$(command -v zibs)")/selftests/workloads/split" .
	start_session 100 30 "zibs top --source timer --all-user --refresh 100ms $1"
}

@test "the report's table, live, with keys" {
	start '-- ./split 100000000'
	shows 'ranked by share.*Share.*split_60.*split_30.*split_10'
	terminal send-keys p
	shows PAUSED
	frozen=$screen
	sleep 0.4
	[ "$(terminal capture-pane -p)" = "$frozen" ]
	terminal send-keys Left
	shows 'ranked by samples'
	terminal send-keys s
	shows '%  split' split_60
	terminal send-keys S h
	shows 'this help'
	terminal send-keys x
	terminal resize-window -x 40 -y 12
	shows $'split_60\n.*q quit'
	[ "$(wc -l <<<"$screen")" = 12 ]
	terminal resize-window -x 3 -y 2
	terminal resize-window -x 100 -y 30
	terminal send-keys r
	shows '^0 samples' split_60
	terminal send-keys p
	shows split_60 PAUSED
	terminal send-keys q
	restored 0
}

@test "old samples leave the window, and names outlive it" {
	start "--window 300ms -- sh -c 'sleep 0.6; ./split 100000000 & echo \$! >busy; exec sleep 100'"
	shows split_60
	kill "$(<busy)"
	shows 'No samples' split_60
}

@test "names stay text, and a command cannot write on the screen" {
	objcopy --redefine-sym $'split_60=\e]0;x\a\e[2J%s\n日本' \
		"$(dirname "$(command -v zibs)")/selftests/workloads/split" $'bad\e[31m'
	start "-- sh -c 'echo scr\"\"ibble; exec ./bad* 100000000'"
	shows 'bad\\x1b\[31m +\\x1b]0;x\\x07\\x1b\[2J%s\\x0a日本' scribble
}

@test "the terminal is restored however it ends" {
	for ending in TERM:0 SEGV:139 QUIT:131; do
		start '-p $$'
		shows 'q quit'
		kill "-${ending%:*}" "$(<pid)"
		restored "${ending#*:}"
	done
}

@test "a command that ends leaves its table and its status" {
	start "-- sh -c './split 300; exit 5'"
	restored 5
	[[ $screen == *Share*split_60* ]]
	start '-- ./missing'
	restored 127
	[[ $screen == *'command not found'* ]]
}

@test "without a terminal, or with a sort that cannot be, it says so" {
	refused 1 'top needs a terminal' top
	refused 2 'not a time from 100ms to 10m' top --refresh 1us
	start '--sort level -- true'
	restored 1
	[[ $screen == *'no field level'* ]]
}
