# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Every check of `zibs validate`, through the module. It needs a Zen 6, which has all capabilities.
. selftests/vm/tap.sh

all_checks_pass() {
	modprobe zibs
	zibs validate >ktap || fail "$(grep -E '^not ok|: ! ' ktap)"
	matches "$(<ktap)" $'^KTAP version 1\n1\\.\\.([0-9]+)\n.*through the zibs module'
	holds "$(grep -c '^ok ' ktap) == ${BASH_REMATCH[1]}"
	# The guest has no room for a page of 1 GiB. A count is skipped if its run was throttled.
	run 1 grep -vE '^#|page-1g|the run had|other tasks ran' <(grep SKIP ktap)
}

bundle_has_the_samples() {
	trap 'zenctl set rip_invalid=0' EXIT
	zenctl set rip_invalid=5
	run 0 zibs validate --only op.invalid-ips --bundle bundle.json
	run 0 jq -r '.cpu.generation, (.runs | map(.run) | join(" ")), .ktap[0], .runs[0].samples[0]' \
		bundle.json
	matches "$stdout" $'^zen6\nmix under --source module.*\nKTAP version 1\nop_ctl=0x'
}

check "every architectural check passes" all_checks_pass
check "the bundle has the machine, the results and the samples in doubt" bundle_has_the_samples
finish
