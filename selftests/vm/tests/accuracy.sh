# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# Workloads whose profiles are known read as they should through the module.
. selftests/vm/figures.sh

# splits_as_written FILE
splits_as_written() {
	local percent

	count -w 'symbol ~ split_*' "$1"
	holds "$total >= 1000"
	for percent in 60 30 10; do
		near_share "${counts[split_$percent]}" "$total" $percent
	done
}

through_the_module() {
	record -c 50000 -o module.bin -- "$workloads/split" 200
	splits_as_written module.bin
}

through_perfs_driver() {
	run 0 zibs record --source perf --op -c 50000 -o perf.bin -- "$workloads/split" 100
	splits_as_written perf.bin
}

# Two samples of one population: five standard errors of the difference between their shares.
agrees_with_perf_record() {
	local percent theirs all

	run 0 perf record -B -N --no-bpf-event --synth=no -a -e ibs_op/cnt_ctl=1/ -c 63008 -- \
		"$workloads/split" 120
	perf script -F ip,sym >symbols
	all=$(grep -c ' split_' symbols)
	holds "$all >= 1000"
	count -w 'symbol ~ split_*' module.bin
	for percent in 60 30 10; do
		theirs=$(grep -c " split_$percent\$" symbols)
		awk -v a="${counts[split_$percent]}" -v m="$total" -v b="$theirs" -v n="$all" 'BEGIN {
			print "zibs", a / m, "perf", b / n
			pooled = (a + b) / (m + n)
			exit (a / m - b / n) ^ 2 > 25 * pooled * (1 - pooled) * (1 / m + 1 / n)
		}'
	done
}

# loop_is_even PERIOD. With six degrees of freedom, chance takes chi-squared past 39 once in a million.
loop_is_even() {
	local samples squares=0

	# Enough also where a fast host is throttled for most of the run.
	record -c "$1" -- "$workloads/loop7" $(($1 / 150 + 40))
	count --sort ip -w 'symbol == loop7 && !return'
	holds "$total >= 350 && ${#counts[@]} == 7"
	for samples in "${counts[@]}"; do
		squares=$((squares + (7 * samples - total) ** 2))
	done
	holds "$squares < 39 * 7 * $total"
}

small_chase_hits_l1() {
	record -c 100000 -- "$workloads/chase" 8 30000
	count --sort level -w 'symbol == chase && load'
	holds "$total >= 50 && ${counts[l1]} * 10 >= $total * 9"
}

profiles_xz() {
	head -c 100K /bin/bash >input
	record -c 50000 -- xz -k input
	xz -dc input.xz | cmp - input
	count --sort dso --weight loads -w '!kernel'
	top_row "$(basename "$(realpath /usr/lib/x86_64-linux-gnu/liblzma.so.5)")"
	holds "$total >= 300"
	count -w 'dso ~ liblzma* && mispredicted'
	holds "$total > 0"
}

# But for its return, split_60() touches no memory. Its samples' registers still hold addresses and
# miss flags, of earlier ops or of none.
junk_is_never_a_field() {
	local plain='symbol == split_60 && !branch'

	record --raw -c 20000 -- "$workloads/split" 30
	count -w "$plain && dc_lin_addr != 0 && br_target != 0 && op_data3 != 0"
	holds "$total >= 30"
	count -w "$plain && (load || store || data_addr || phys_addr || width || level || tlb ||
		page_size || miss_latency || target || l1_miss != null || taken != null ||
		mispredicted != null || hitm != null || remote != null)"
	holds "$total == 0"
}

# dd enters the kernel all the time, so that kernel addresses are left in every register.
user_recording_has_no_kernel_address() {
	record --op --fetch --all-user -c 5000 -- dd if=/dev/zero of=/dev/null bs=1 count=30000
	zibs script --csv -F all >samples.csv
	holds "$(wc -l <samples.csv) >= 50"
	awk -F, 'NR == 1 { split($0, name) }
		 { for (i = 1; i <= NF; i++)
			if (name[i] ~ /ip$|addr$|target$/ && $i ~ /^0xff/ && length($i) == 18) {
				print name[i], $i
				leaks++
			} }
		 END { exit leaks > 0 }' samples.csv
}

check "60/30/10 reads so through the module" through_the_module
check "60/30/10 reads so through perf's driver" through_perfs_driver
check "the module agrees with perf record" agrees_with_perf_record
# Multiples of 7 could keep step with the loop; 28048 becomes one when the module adds 64 to it.
for period in 7168 16384 28048 56000; do
	check "a loop of 7 is sampled evenly at a period of $period" loop_is_even $period
done
check "a pointer chase loads from DRAM, inside its array" chase_reads_as_dram 3000
check "a chase through 8 KiB hits L1" small_chase_hits_l1
check "xz is profiled" profiles_xz
check "junk in invalid registers never becomes a field" junk_is_never_a_field
check "--all-user leaves no stale kernel address" user_recording_has_no_kernel_address
finish
