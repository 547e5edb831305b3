#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Code that is gone, or is not where its file says, when the recording ends.

load synthetic

# record COMMAND NAME: lets COMMAND end once zibs has taken hold of a file of that name, and of
# one that is run later, which shows that it has heard of all that came between.
record() {
	needs_timer
	gcc -O1 -static -Wl,--build-id="${id:-sha1}" -o program "$BATS_TEST_DIRNAME/symbols/elusive.c"
	cp /bin/true later
	rm -f go
	zibs record --source timer --all-user -q -- timeout 60 sh -c "
		held() { until ls -l /proc/\$zibs/fd | grep -q \"\$1\"; do sleep 0.02; done; }
		read -r _ _ _ zibs _ </proc/\$PPID/stat
		$1 &
		held $2
		until grep -qs 'S (sleeping)' /proc/\$!/status; do sleep 0.02; done
		./later; held /later
		touch go; wait; rm -r program"
}

# The hottest row outside the shell and its tools.
hottest() {
	zibs report --json -w 'comm == program || comm ~ "[0-9]" || comm ~ "memfd*"' |
		jq -r '.rows[0] | "\(.symbol) in \(.dso)"'
}

@test "a binary that is deleted before the recording ends" {
	for id in sha1 none; do
		record ./program /program
		[ "$(hottest)" = 'hot in program' ]
	done
}

@test "a program that runs from a memfd" {
	record './program memfd' memfd:payload
	[ "$(hottest)" = 'hot in memfd:payload' ]
}

@test "text that was copied to anonymous memory is the file's, unless it was changed" {
	record './program copy' /program
	[ "$(hottest)" = 'hot in program' ]
	record './program overwrite' /program
	[[ $(hottest) == 'null in [jit:'* ]]
}

@test "a container's binary that has ended before zibs hears of it is found through its parent" {
	needs_timer
	unshare -m true 2>/dev/null || skip "it takes root to make a mount namespace"
	gcc -O1 -static -o program "$BATS_TEST_DIRNAME/symbols/elusive.c"
	mkdir inside
	touch go
	# shellcheck disable=SC2016 # for the inner shell
	zibs record --source timer --all-user -q -- timeout 60 unshare -m sh -c '
		read -r _ _ _ zibs _ </proc/$PPID/stat
		mount -t tmpfs none inside && mv program inside
		kill -STOP $zibs; inside/program; kill -CONT $zibs
		until ls -l /proc/$zibs/fd | grep -q inside/program; do sleep 0.02; done'
	[ "$(hottest)" = 'hot in program' ]
}
