# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# `zibs stat` on a Zen that counts no dispatch slots.
. selftests/vm/tap.sh

topdown_is_refused_and_its_substitute_works() {
	run 1 zibs stat -M topdown -- true
	matches "$stderr" 'came with Zen 4.*-M pipeline'
	run 0 zibs stat -M pipeline -- "$workloads/trouble" guess 1500
	matches "$stdout" 'branch_mpki +~?[0-9.]+ pki +HIGH'
	matches "$stdout" 'Bottleneck +probably mispredicted branches'
}

check "top-down is refused, and its substitute works" topdown_is_refused_and_its_substitute_works
finish
