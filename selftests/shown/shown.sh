# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Runs the commands that a page of the manual shows. The table beside this file says where each runs.
shown_folder=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

# shown_read PAGE: sets $shown to the lines of its blocks of shell, and the commands in its text.
# A block of text is an excerpt of what the command before it prints, and goes into $excerpts.
shown_read() {
	local line block='' inline=$'`((sudo|make|zibs|modprobe) [^`]*)`(.*)'

	shown=() excerpts=()
	# shellcheck disable=SC2162 # a backslash continues a line
	while IFS= read line; do
		line=${line//$'\t'/}
		if [[ $line == '```'* && $block ]]; then
			block=''
		elif [[ $line == '```'* ]]; then
			block=${line:3}
			block=${block:-sh}
		elif [[ $block == text ]]; then
			[[ $line == ... ]] || excerpts[${#shown[@]} - 1]+=$line$'\n'
		elif [[ $block && $block != diff ]]; then
			line=${line%%  #*}
			[[ ! $line ]] || shown+=("${line%"${line##*[! ]}"}")
		elif [[ ! $block ]]; then
			while [[ $line =~ $inline ]]; do
				shown+=("${BASH_REMATCH[1]}") line=${BASH_REMATCH[3]}
			done
		fi
	done <"$1"
}

# shown_find COMMAND: sets $place and $pattern.
shown_find() {
	local row

	while IFS= read -r row; do
		place=${row%% | *}
		[[ $row != "$place | $1 | "* ]] || { pattern=${row#"$place | $1 | "} && return; }
	done <"$shown_folder/commands"
	echo "$shown_folder/commands does not say where this is run: $1" >&2
	return 1
}

# Figures differ between runs, and so does how they are hedged. Lines and offsets do not.
without_figures() {
	sed -E 's/^|$/ /g; s/ +/  /g; s/ \+([0-9]+) / @\1 /g
		s/ ([-+~]?[0-9][0-9.,]*%?[.,;]?|[-kMGs]|ms|to|over|more|better|worse|±) / /g; s/ +/ /g'
}

# lines_lacking PRINTED EXCERPT: those whose words no printed line has, in that order. It may have
# more, since one stray sample can add a column.
lines_lacking() {
	awk 'FILENAME == ARGV[1] { printed[NR] = $0; next }
		{
			for (line in printed) {
				found = 0
				count = split(printed[line], words, " ")
				for (i = 1; i <= count && found < NF; i++)
					found += words[i] == $(found + 1)
				if (found == NF)
					next
			}
			print
		}' "$1" "$2"
}

# shown_until_ctrl_c COMMAND: the machine is busy meanwhile. Job control keeps SIGINT from being ignored.
shown_until_ctrl_c() (
	set -m
	eval "exec $1" &
	pid=$!
	until [[ $(<"$printed") == *'until Ctrl-C'* ]]; do
		kill -0 "$pid" || return
		read -rt 0.2 <> <(:) || : # `sleep` is dear under emulation
	done
	COMMAND
	kill -INT "$pid"
	wait "$pid"
)

# shown_run PAGE host|guest: in the current folder. A command that is merely mentioned again runs
# once. The caller provides COMMAND, if the page has it.
shown_run() {
	local i command place pattern status missing printed=$PWD/printed
	local -A ran=()

	shown_read "$1"
	for i in "${!shown[@]}"; do
		command=${shown[i]} status=0
		[[ ! ${ran[$command]-} || ${excerpts[i]-} ]] || continue
		ran[$command]=yes
		shown_find "$command" || return
		case $2:$place in
		guest:ctrl-c) shown_until_ctrl_c "$command" >"$printed" 2>&1 || status=$? ;;
		"$2:$2" | *:both) eval "$command" >"$printed" 2>&1 || status=$? ;;
		*) continue ;;
		esac
		printf '$ %s\n%s\n' "$command" "$(<"$printed")"
		((status == 0)) || { echo "the status is $status" && return 1; }
		[[ $(<"$printed") =~ $pattern ]] || { echo "that lacks /$pattern/" && return 1; }
		[[ ${excerpts[i]-} ]] || continue
		missing=$(lines_lacking <(without_figures <"$printed") \
			<(printf %s "${excerpts[i]}" | without_figures))
		[[ $missing ]] || continue
		printf 'but for its figures, %s also shows:\n%s\n' "$1" "$missing"
		return 1
	done
}
