#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr

load synthetic

# rank NUMBER SAMPLES_IN_SOLVE [MORE_LINES]
rank() {
	synthesize "out.$1.bin" <<-END
		machine rank=$1 ranks=4
		event kind=op period=1000
		function at=0x1000 name=solve
		function at=0x2000 name=steady
		samples count=$2 ip=0x1000
		samples count=$((200 + $1)) ip=0x2000
		${3-}
	END
}

record() {
	zibs record -q --source timer --all-user "$@" -- true 2>stderr
}

@test "ranks: report adds them up and names the heaviest" {
	rank 0 100 && rank 1 100 && rank 2 400 && rank 3 0
	zibs report --json --symfs . out.*.bin | jq -en 'input | .events[0].samples == 1406 and
		(.imbalance[0] | .ranks == 4 and .notes == [] and .total.heaviest_rank == 2 and
		(.rows | length == 1) and (.rows[0] | .symbol == "solve" and .heaviest_rank == 2 and
		.least == 0 and .mean == 150000 and .most == 400000 and
		(.imbalance | round) == 167 and (.excess_share | round) == 71))'
	run -0 zibs report --symfs . out.*.bin
	[[ $output == *"imbalance over 4 ranks"*" 2 "*solve*"(all)"* ]]
	run -0 --separate-stderr zibs report --csv --symfs . --sort rank --where 'symbol == solve' out.*.bin
	[[ ${lines[1]} == 400,*,2,* ]]
}

@test "ranks: sampling error is no imbalance" {
	rank 0 100 && rank 1 115 && rank 2 90
	run -0 zibs report --symfs . out.*.bin
	[[ $output == *"The job had 4 ranks"*"no more than sampling error"* ]]
}

@test "ranks: one with a short period lends no certainty to one with a long" {
	synthesize 0.bin <<<$'machine rank=0 ranks=2\nevent kind=op period=1000\nsamples count=1000'
	synthesize 1.bin <<<$'machine rank=1 ranks=2\nevent kind=op period=100000\nsamples count=13'
	zibs report --json 0.bin 1.bin | jq -en 'input | .imbalance[0] |
		.rows == [] and .total.most == 1300000 and .total.heaviest_rank == null'
}

@test "ranks: a filter's samples are compared, but give no totals" {
	for rank in 0 1; do
		synthesize $rank.bin <<-END
			machine rank=$rank ranks=2
			event kind=op period=1000 latency=128
			samples count=$((100 + 200 * rank)) $dram
		END
	done
	zibs report --json 0.bin 1.bin | jq -en 'input | .imbalance[0].total |
		.heaviest_rank == 1 and .imbalance == 50 and [.least, .mean, .most] == [null, null, null]'
	zibs report 0.bin 1.bin | grep 'imbalance over 2 ranks, in loads that took over 128 cycles$'
}

@test "ranks: those that --where leaves out are not idle ones" {
	rank 0 100 && rank 1 100 && rank 2 100 && rank 3 100
	zibs report --json --symfs . --where 'rank < 2' out.*.bin | jq -en 'input | .imbalance[0] |
		.ranks == 2 and .rows == [] and .total.heaviest_rank == null and (.notes | length == 1)'
	zibs report --json --symfs . --where 'rank == 1' out.*.bin | jq -en 'input | .imbalance == null'
	run -0 zibs report --symfs . --where 'rank == 1' out.*.bin
	[[ $output != *imbalance* ]]
}

@test "ranks: files left from a larger job are pointed out" {
	rank 0 100 'machine rank=0 ranks=2' && rank 1 100 'machine rank=1 ranks=2'
	rank 2 100 && rank 3 100
	run -0 zibs report --symfs . out.*.bin
	[[ $output == *"jobs of different sizes"* ]]
}

@test "ranks: throttled ones are not compared, and other recordings are no ranks" {
	rank 0 100 && rank 1 400 'gap cause=0 count=1 ns=100000000'
	zibs report --json --symfs . out.*.bin | jq -en 'input | .imbalance[0] |
		.total == null and .rows == [] and (.notes[1] | contains("throttled"))'
	refused 1 'out.*.bin' report
	synthesize_ops a.bin && synthesize_ops b.bin
	zibs report --json --symfs . a.bin b.bin | jq -en 'input | .imbalance == null'
}

@test "ranks: each launcher's number goes into the default name and the recording" {
	needs_timer
	OMPI_COMM_WORLD_RANK=1 SLURM_STEP_NUM_TASKS=9 SLURM_PROCID=8 record
	PMI_RANK=2 record
	SLURM_STEP_NUM_TASKS=9 SLURM_PROCID=3 record
	PMIX_RANK=4 record
	SLURM_PROCID=0 record
	[ "$(echo out*)" = 'out.1.bin out.2.bin out.3.bin out.4.bin out.bin' ]
	zibs report --json out.?.bin | jq -en 'input | .imbalance[0].ranks == 4'
}

@test "ranks: -o fills in the host, the pid and the rank, and leaves other signs alone" {
	needs_timer
	PMI_RANK=7 PMI_SIZE=8 record -o '%h-%r-%%r-50%.bin%'
	[ -s "$(uname -n)-7-%r-50%.bin%" ]
	run -1 grep 'other ranks' stderr
	# shellcheck disable=SC2016 # the inner shell's pid becomes zibs's
	sh -c 'echo $$ >pid; exec zibs record -q --source timer --all-user -o %p.bin -- true'
	[ -s "$(<pid).bin" ]
	refused 2 '%r stands for the rank' record -o out.%r.bin -- true
	PMI_RANK=7 PMI_SIZE=8 record -o same.bin
	grep 'other ranks.*put %r into -o' stderr
}

@test "ranks: one of many samples only the CPUs that it is bound to" {
	needs_timer
	(($(nproc) > 1)) && taskset -c 0 true || skip "it needs CPU 0 and another"
	PMI_RANK=0 MPI_LOCALNRANKS=2000 taskset -c 0 zibs record -q --source timer --all-user -- true
	PMI_RANK=1 MPI_LOCALNRANKS=1 taskset -c 0 zibs record -q --source timer --all-user -- true
	PMI_RANK=2 PMI_SIZE=4000 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4000 \
		SLURM_STEP_TASKS_PER_NODE='2000(x2)' taskset -c 0 \
		zibs record -q --source timer --all-user -- true
	zibs info out.0.bin | grep 'true, on CPU 0'
	zibs info out.2.bin | grep 'true, on CPU 0'
	run -1 grep 'on CPU' <(zibs info out.1.bin)
}

# The rings that perf has mapped for the zibs that runs this script, in KiB.
# Those of one page and a header only wake the recorder, and are left out.
list_rings() {
	cat >rings.sh <<-'END'
		grep -F '[perf_event]' /proc/$PPID/maps | while IFS='- ' read -r start end _; do
			echo $(((0x$end - 0x$start) / 1024))
		done | grep -vx 8 | xargs >rings
	END
}

@test "ranks: a bound one locks memory only for its CPUs, and time on others is a gap" {
	needs_timer
	taskset -c 0 true && taskset -c 1 true || skip "it needs CPUs 0 and 1"
	export PMI_RANK=0 MPI_LOCALNRANKS=2000
	list_rings
	taskset -c 0 zibs record -q --source timer --all-user -- sh rings.sh
	[ "$(wc -w <rings)" = 2 ]
	zibs info --json out.0.bin | jq -en 'input | .events[0].gaps.follow == 0 and .sideband_lost == 0'
	# It works on its own CPU first, since a report without samples has other notes.
	# Whether Linux keeps the last times of a child's events depends on how the two took turns.
	for _ in {1..8}; do
		# shellcheck disable=SC2016 # for the inner shell
		run -0 taskset -c 0 zibs record -q --source timer --all-user -- \
			sh -c 'awk "$0"; taskset -c 1 awk "$0"' 'BEGIN { while (i++ < 500000) ; }'
		[[ $output == *'left the CPUs that it was bound to'* ]]
	done
	zibs info --json out.0.bin | jq -en 'input | .events[0].gap_ns.follow > 0 and .sideband_lost == null'
	zibs report --json out.0.bin | jq -en 'input | .events[0].notes | any(contains("had gaps"))'
}

@test "ranks: a few long periods do not pass for many samples" {
	rank 0 100 && rank 1 100 && rank 2 100 && rank 3 100 'samples count=2 ip=0x1000 period=500000'
	zibs report --json --symfs . out.*.bin | jq -en 'input | .imbalance[0].rows == []'
}
