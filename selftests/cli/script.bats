#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by synthetic.bash

load synthetic

samples() {
	zibs script --symfs . "$@"
}

@test "CSV has every decoded field, and a row for each sample in order of time" {
	synthesize_ops
	samples --csv >all.csv
	[[ $(head -1 all.csv) == event,time,period,cpu,core,ccx,node,socket,pid,tid,comm,ip,symbol,dso,* ]]
	[ "$(head -1 all.csv)" = "$(zibs script --list-fields --json |
		jq -r 'map(select(.help | test("^MSR|Only when named$") | not).name) | join(",")')" ]
	[ "$(awk -F, '{ print NF }' all.csv | uniq | wc -l)" = 1 ]
	[ "$(tail -n +2 all.csv | cut -d, -f2)" = "$(seq 1000000000000 1000000 1000099000000)" ]
}

@test "the order holds over many batches, on any number of CPUs" {
	synthesize out.bin <<<$'event\nsamples count=40000'
	seq 1000000000000 1000000 1039999000000 >expected
	samples --csv -F time | tail -n +2 | cmp - expected
	taskset -c "$(taskset -pc $$ | grep -o '[0-9]*$')" zibs script --csv -F time | tail -n +2 | cmp - expected
}

# A thread's stack is as large as the limit on stacks, which here exceeds the limit on memory.
@test "it does without threads that cannot be started" {
	synthesize out.bin <<<$'event\nsamples count=40000'
	(ulimit -s 4000000 -v 2000000 && timeout 300 zibs script --csv -F time) | tail -n +2 |
		cmp - <(seq 1000000000000 1000000 1039999000000)
}

@test "JSON Lines have typed values, addresses as strings, and null for the invalid" {
	synthesize_ops
	[ "$(samples --json | jq -s length)" = 100 ]
	[ "$(samples --json -w 'level == dram' -F symbol,ip,load,miss_latency,target | uniq)" = \
		'{"symbol":"chase","ip":"0x2004","load":true,"miss_latency":300,"target":null}' ]
	[ "$(samples --csv -w store -F store,load,miss_latency,data_addr | uniq)" = \
		$'store,load,miss_latency,data_addr\n1,0,,0x5008' ]
}

@test "text shows what is known and set" {
	synthesize_ops
	[ "$(samples -w mispredicted -F -dso,-time,-load,-store | uniq)" = \
		'event=ibs_op cpu=0 comm=synth pid=100 tid=100 ip=0x3000 symbol=decide branch=yes taken=yes mispredicted=yes' ]
	run -0 samples --time ,1ms
	[[ $output == "time=1000.000000000 event=ibs_op "*symbol=compute* && $output != *load=* ]]
}

@test "--fields adds to the default, takes away from it, or has the registers too" {
	synthesize_ops
	[[ $(samples --csv -F +op_data3,-event | head -1) == time,*,op_data3 ]]
	[ "$(samples --json -F all -w 'level == dram' | jq -r .op_data2 | uniq)" = 0x3 ]
	refused 2 "did you mean data_addr?" script --fields time,data_adr
}

@test "a thread's name is the one that it had at the time, and stays text" {
	synthesize out.bin <<<$'event\nsamples\ncomm name=\'@a,"b"\'\nsamples'
	[ "$(samples --csv -F comm)" = $'comm\nsynth\n"\'@a,""b"""' ]
	[ "$(samples --json -F comm | jq -r .comm)" = $'synth\n@a,"b"' ]
}

@test "it reads standard input, and says when its output cannot be written" {
	synthesize_ops
	[ "$(samples --csv -i - <out.bin)" = "$(samples --csv)" ]
	run -1 bash -c 'zibs script --symfs . --csv >/dev/full'
	[[ $output == *"cannot write the output: No space left"* ]]
	refused 2 "one recording" script out.bin out.bin
}

@test "the help has an example" {
	[[ $(zibs script --help) == *"  zibs script --csv"* ]]
}
