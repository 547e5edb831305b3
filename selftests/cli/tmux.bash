# SPDX-License-Identifier: GPL-2.0-or-later
# For tests of what takes the whole screen, in a tmux server of the test's own.

# A test that starts several servers gives each its own $socket.
terminal() {
	LC_ALL=C.UTF-8 tmux -S "$BATS_TEST_TMPDIR/${socket:-tmux}" -f /dev/null "$@" 3>&-
}

teardown() {
	terminal kill-server 2>/dev/null || true
}

# start_session COLUMNS ROWS COMMAND: it runs in a shell, which afterwards says how it ended and left
# the terminal. Its process id is in the file pid.
start_session() {
	cat >session <<-END
		ulimit -c 0
		trap : INT
		before=\$(stty -g)
		sh -c 'echo \$\$ >pid; exec "\$@"' - $3
		status=\$?
		[ "\$(stty -g)" = "\$before" ] && echo "status \$status, modes restored"
		read -r _
	END
	terminal new-session -d -x "$1" -y "$2" 'bash session'
}

# shows REGEX [UNWANTED]: waits until the screen has the one, and lacks the other.
shows() {
	for _ in {1..300}; do
		screen=$(terminal capture-pane -p)
		[[ $screen =~ $1 && ! $screen =~ ${2:-$^} ]] && return
		sleep 0.1
	done
	echo "$screen"
	return 1
}

restored() {
	shows "status $1, modes restored"
	[ "$(terminal display -p '#{alternate_on} #{cursor_flag}')" = '0 1' ]
}
