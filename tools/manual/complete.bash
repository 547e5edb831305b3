# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # the build puts completion.c's tables first
# Completion for zibs, on top of bash-completion.

_zibs_offer() {
	mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$1" -- "$2")
}

# _zibs_list WORDS TYPED: completes the last name of a list or a condition.
_zibs_list() {
	local stem=${2##*[^[:alnum:]_.-]}

	stem=${stem#-}
	_zibs_offer "$1" "$stem" "${2%"$stem"}"
	compopt -o nospace
}

# _zibs_value KIND TYPED
_zibs_value() {
	case $1 in
	files) _filedir ;;
	directories) _filedir -d ;;
	cgroups)
		mapfile -t COMPREPLY < <(cd /sys/fs/cgroup 2>/dev/null && compgen -d -S / -- "$2")
		compopt -o nospace
		;;
	pids) _zibs_list "$(cd /proc && echo [0-9]*)" "$2" ;;
	one/*) _zibs_offer "${_zibs_lists[${1#*/}]}" "$2" ;;
	many/*) _zibs_list "${_zibs_lists[${1#*/}]}" "$2" ;;
	esac
}

# Return: whether the cursor is in the program to run, or its arguments. They complete as their own.
_zibs_program() {
	local at offset

	for ((at = 2; at <= cword; at++)); do
		if [[ ${words[at]} != -* || ${words[at - 1]} == -- ]]; then
			break
		elif [[ ${_zibs_arguments[$command ${words[at]}]-} == required* ]]; then
			((at++))
		fi
	done
	((at <= cword)) || return
	# COMP_WORDS is also split at = and :, so the same word may come later there.
	for ((offset = at; offset < COMP_CWORD; offset++)); do
		[[ ${COMP_WORDS[offset]} != "${words[at]}" ]] || break
	done
	_command_offset "$offset"
	return 0
}

_zibs() {
	local cur prev words cword split command argument typed=${2#=}

	_init_completion -s -n : || return
	command=${words[1]}
	if ((cword == 1)); then
		_zibs_offer "${!_zibs_summaries[*]} help --help --version" "$cur"
		return
	elif [[ $command == help ]]; then
		((cword > 2)) || _zibs_offer "${!_zibs_summaries[*]}" "$cur"
		return
	fi
	[[ $command && ${_zibs_operands[$command]-} ]] || return
	[[ ${_zibs_operands[$command]} == program ]] && _zibs_program && return

	argument=${_zibs_arguments[$command $prev]-}
	if [[ $argument == required* || $split == true ]]; then
		_zibs_value "${argument#* }" "$typed"
	elif [[ $cur == -* ]]; then
		_zibs_offer "${_zibs_options[$command]}" "$cur"
	else
		_zibs_value "${_zibs_operands[$command]}" "$typed"
	fi
}

complete -F _zibs zibs
