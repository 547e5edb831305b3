# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# `zibs validate` on Linux's own driver, and on hardware that misbehaves. It needs a client Zen 3.
. selftests/vm/tap.sh

# with SWITCH=VALUE COMMAND...
with() {
	# shellcheck disable=SC2064 # the switch is known now
	trap "zenctl set ${1%=*}=0" EXIT
	zenctl set "$1"
	"${@:2}"
}

perf_alone() {
	run 0 zibs validate --source perf --only 'driver,op.count,op.*-period,op.loads,memory.dram' \
		--only fetch.ip,fetch.page-2m,agree
	matches "$stdout" "through perf's driver.*ok [0-9]+ agree.op # SKIP.*pass:1[0-9] fail:0"
	[[ ! -e /sys/module/zibs ]]
}

failure_shows_registers() {
	run 1 zibs validate --source perf --only fetch.page-2m
	matches "$stdout" $'zibs (decode [^\n]*)\n.*by AMD64.*\nnot ok 1 fetch.page-2m\n'
	# shellcheck disable=SC2086 # a command line
	run 0 zibs ${BASH_REMATCH[1]}
	matches "$stdout" 'page_size +1073741824 bytes'
}

heuristics_fail_nothing() {
	run 0 zibs validate --source perf --only op.invalid-ips
	matches "$stdout" 'ip == null in .*ok 1 op.invalid-ips # heuristic, outside its bounds'
}

erratum_is_named() {
	run 0 zibs validate --source module --only driver.interrupts
	matches "$stdout" 'ok 1 driver.interrupts # XFAIL erratum 1285'
}

refusals() {
	echo earlier >kept
	run 1 as_tester zibs validate --bundle kept
	matches "$stdout|$stderr" '^\|.*(sudo|root|CAP_PERFMON)'
	matches "$(<kept)" '^earlier$'
	run 1 zibs validate --bundle absent/bundle.json
	matches "$stdout|$stderr" "^\|.*cannot write absent/bundle.json"
	run 1 zibs validate -C 99
	matches "$stderr" 'cannot run on CPU 99'
}

check "--source perf checks the kernel's driver without the module" perf_alone
check "a failure shows registers that zibs decode takes" with erratum1347=1 failure_shows_registers
check "a heuristic check prints, and fails nothing" with rip_invalid=5 heuristics_fail_nothing
modprobe zibs
check "a result that an erratum explains names it" with erratum1285=1 erratum_is_named
check "no privilege, no place for the bundle and no such CPU are refused" refusals
finish
