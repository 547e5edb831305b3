# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# What doctor says on whichever profile was booted.
. selftests/vm/tap.sh

echo 0 >/proc/sys/kernel/kptr_restrict

# finds CHECK STATUS REGEX, in the CSV of the last run
finds() {
	matches "$stdout" $'\n'"$1,$2,"$'[^\n]*'"$3"
}

# no_ibs REGEX
no_ibs() {
	run 1 zibs doctor --csv
	finds ibs problem "$1.*--source timer"
	finds module skipped 'no module can'
	finds trial ok 'from source timer'
	[[ ! $stdout =~ dkms|modprobe|install ]] || fail "it advises a driver"
}

no_fetch() {
	modprobe zibs
	run 0 zibs doctor --csv
	finds ibs warning 'lacks.*Fetch'
	finds trial ok 'Op samples from source module'
}

module_not_loaded() {
	run 0 zibs doctor --csv
	finds module note 'sudo modprobe zibs'
	finds trial ok 'Fetch samples from source perf'
	[[ ! -d /sys/module/zibs ]] || fail "it loaded the module"
}

healthy() {
	modprobe zibs
	run 0 zibs doctor --csv
	[[ ! $stdout =~ ,(warning|problem), ]] || fail "it finds fault"
	finds units ok free
	finds trial ok 'Op and [0-9]+ Fetch samples from source module'
}

plain_user() {
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	run 1 as_tester zibs doctor --csv
	finds privileges warning 'sudo zibs record'
	finds perf_event_paranoid warning 'sudo sysctl kernel.perf_event_paranoid=0'
	finds trial problem perf_event_paranoid
	echo 0 >/proc/sys/kernel/perf_event_paranoid
	run 0 as_tester zibs doctor --csv
	finds trial ok 'from source perf'
}

held_by_a_session() {
	run 0 zibs record --op -a --all-user -o /dev/null -- zibs doctor --csv
	finds units warning 'process [0-9]+ \(zibs\)'
	finds trial skipped 'in use'
}

left_armed() {
	local command

	modprobe msr
	wrmsr 0xc0011033 0xe1000
	run 1 zibs doctor --csv
	finds units problem $'Op is armed.*,sudo (zibs record --force[^\n]*)'
	read -ra command <<<"${BASH_REMATCH[1]}"
	run 0 "${command[@]}"
	run 0 zibs doctor --csv
	finds units ok free
}

case $(zibs doctor --csv 2>&1) in
*'family 0x17, model 0x1,'*)
	check "firmware that hides IBS is named, with its switch" no_ibs 'firmware hides.*BIOS'
	;;
*'model 0x44,'*)
	check "a Zen without Fetch still records Op" no_fetch
	;;
*'hypervisor,note,'*)
	check "a guest is offered the timer, and no driver" no_ibs 'no module can help in a guest'
	;;
*)
	check "an installed module is not loaded behind the user's back" module_not_loaded
	check "a healthy machine has no fault" healthy
	check "a plain user is given the command that helps" plain_user
	check "the session that holds a unit is named" held_by_a_session
	check "a unit left armed is freed by the command given" left_armed
	;;
esac
finish
