# SPDX-License-Identifier: GPL-2.0-or-later
# Completion for zibs. The build puts completion.c's tables first.

_zibs_value() {
	local -a expl

	case $1 in
	files) _files ;;
	directories) _files -/ ;;
	cgroups) _files -/ -W /sys/fs/cgroup ;;
	pids) _sequence _pids ;;
	one/*) _wanted values expl value compadd -- ${=_zibs_lists[${1#*/}]} ;;
	many/*)
		compset -P '*[^[:alnum:]_.-]'
		compset -P -
		_wanted values expl value compadd -S '' -- ${=_zibs_lists[${1#*/}]}
		;;
	*) return 1 ;;
	esac
}

_zibs() {
	local command=$words[2] name
	local -a specs

	if ((CURRENT == 2)) || [[ $command == help && $CURRENT == 3 ]]; then
		for name in ${(k)_zibs_summaries}; do
			specs+=("$name:$_zibs_summaries[$name]")
		done
		_describe command specs
		return
	fi
	specs=(${(f)_zibs_options[$command]})
	shift words
	((CURRENT--))
	case $_zibs_operands[$command] in
	program)
		if ((${words[(i)--]} < CURRENT)); then
			compset -N --
			_normal
		else
			_arguments -s -A '-*' $specs '*::program:_normal'
		fi
		;;
	files) _arguments -s -S $specs '*:file:_files' ;;
	none) _arguments -s -S $specs ;;
	esac
}

_zibs "$@"
