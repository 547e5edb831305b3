# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# Each fault of selftests/soak by itself: the module owns up to it, samples on, and loses count of
# nothing. selftests/cli/suspend.bats has S3.
. selftests/vm/tap.sh

modprobe -a zibs msr
for fault in $(soak list); do
	[[ $fault == s3 ]] || check "survives $fault" soak "$fault"
done
check "late NMIs give no sample to the next task" attribution-test task late
check "nor do missing ones" attribution-test task missing
check "a sample that another NMI finds does not get its time" attribution-test time
check "a handler that claims every NMI costs no run of samples" attribution-test claimed
finish
