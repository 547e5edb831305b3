# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# Three ranks under Open MPI's launcher, on two CPUs whose units they share.
. selftests/vm/figures.sh

every_rank_is_sampled() {
	local rank

	busybox ip link set lo up
	# shellcheck disable=SC2016 # each rank's shell expands it
	run 0 mpirun --allow-run-as-root --oversubscribe -n 3 --mca plm isolated \
		zibs record --op -c 262144 -- sh -c 'exec "$0" $((OMPI_COMM_WORLD_RANK == 1 ? 300 : 100))' \
		"$workloads/split"
	for rank in 0 1 2; do
		zibs info --json "out.$rank.bin" |
			jq -en 'input | .source == "module" and .samples > 50 and .lost == 0'
	done
}

# Rank 1 has 60% of the work, which is 80% above the mean.
report_shows_the_heavy_rank() {
	count --sort rank -w 'symbol == split_60' out.*.bin
	near_share "${counts[1]}" "$total" 60
	run 0 zibs report --json out.*.bin
	jq -en "input | .imbalance[0] | .ranks == 3 and (.rows[0] | .symbol == \"split_60\" and
		.heaviest_rank == 1 and (.imbalance - (300 * ${counts[1]} / $total - 100) | fabs) < 0.1)" \
		<<<"$stdout"
}

echo 2 >/proc/sys/kernel/randomize_va_space
modprobe zibs
check "under mpirun every rank gets IBS samples" every_rank_is_sampled
check "report merges the ranks and finds the one with thrice the work" report_shows_the_heavy_rank
finish
