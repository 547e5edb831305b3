# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# What must work on every generation and every kernel.
. selftests/vm/figures.sh

records_both_units() {
	echo 0 >/proc/sys/kernel/kptr_restrict
	zenctl reset
	record --op --fetch -c 160000 -o out.bin -- "$workloads/split" 400
	echo 2 >/proc/sys/kernel/kptr_restrict
	balances op fetch
	matches "$(zibs info --json)" "\"generation\": \"${ZIBS_VM_CPU%-*}\""
}

ops_split_as_written() {
	count -e op -w 'symbol ~ split_*'
	holds "$total >= 300"
	near_share "${counts[split_60]}" "$total" 60
	near_share "${counts[split_10]}" "$total" 10
}

fetches_follow_the_code() {
	count -e fetch -w '!kernel && fetch_completed && fetch_latency != null'
	top_row split_60
}

# The workload's start-up runs in the kernel, wherever that has been placed.
kernel_samples_have_names() {
	count -e op -w 'dso == [kernel]'
	holds "$total >= 10 && ${counts[none]-0} * 10 <= $total"
}

check "Op and Fetch at once, with every sample accounted for" records_both_units
check "ops split 60/30/10" ops_split_as_written
check "most fetches are of the hottest function" fetches_follow_the_code
check "kernel samples have names" kernel_samples_have_names
check "a pointer chase loads from DRAM, inside its array" chase_reads_as_dram 1500
finish
