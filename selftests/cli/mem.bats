#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by synthetic
# zibs mem on recordings made to order. data.bats has the naming of data in real programs.

load synthetic

# missed CYCLES SOURCE [BITS]: the registers of a load that missed L2.
missed() {
	printf 'op_data3=0x%x op_data2=%s' $(($1 << 32 | 0x160081 | ${3:-0})) "$2"
}

# 100 loads from DRAM wait 201 to 300 cycles, 10 from a remote one 1000, and 10 from L2 10.
synthesize_loads() {
	{
		echo "event kind=op ${2:-}"
		echo 'map at=0x200000 size=0x10000 name=[heap]'
		echo 'map at=0x300000 name=/data/table.db'
		echo 'function at=0x2000 name=chase'
		echo 'function at=0x3000 name=lookup'
		echo 'samples count=200'
		echo 'samples count=80 ip=0x2000 op_data3=0x60001 dc_lin_addr=0x200000'
		echo 'samples count=10 ip=0x2000 op_data3=0xa00060081 dc_lin_addr=0x900000'
		echo 'samples count=30 ip=0x2000 op_data3=0x60012 dc_lin_addr=0x200008'
		echo 'samples count=5 ip=0x2000 op_data3=0x260001 dc_lin_addr=0x200008'
		echo "samples count=10 ip=0x3000 $(missed 1000 0x13 0xc) dc_lin_addr=0x300000"
		seq 201 300 | awk '{ printf "samples ip=0x2000 op_data3=0x%x00160081", $1 }
			{ print " op_data2=3 dc_lin_addr=0x200040" }'
	} | synthesize "${1:-out.bin}"
}

# json FILTER [OPTION...]
json() {
	zibs mem --symfs . --json "${@:2}" | jq -c "$1"
}

@test "other ops and prefetches are left out, and counted" {
	synthesize_loads
	run -0 zibs mem --symfs .
	[[ $output == *'230 of 435 samples: 200 loads, 30 stores; 200 other ops and 5 prefetches'* ]]
	[ "$(json '[.levels[] | [.level, .loads, .load_share, .stores]]')" = \
		'[["l1",80,40,30],["l2",10,5,0],["dram",110,55,0]]' ]
}

@test "percentiles are exact, by level and by node" {
	synthesize_loads
	[ "$(json '[.levels[], .nodes[] | [.p50, .p90, .p99, .max]]')" = \
		'[[null,null,null,null],[10,10,10,10],[255,299,1000,1000],[250,290,299,300],[1000,1000,1000,1000]]' ]
	[ "$(json '[.p50, .nodes[0].mean_latency, .nodes[1].node, .nodes[1].loads]')" = '[250,250.5,"remote",10]' ]
	[ "$(json '[.histogram[] | select(.loads > 0) | [.from_cycles, .to_cycles, .loads]]')" = \
		'[[8,15,10],[128,255,55],[256,511,45],[512,1023,10]]' ]
}

@test "a sample weighs as much as its period" {
	synthesize out.bin <<-END
		event kind=op period=0
		samples count=9 period=100 $(missed 50 1)
		samples count=1 period=2100 $(missed 400 3)
	END
	[ "$(json '[.p50, .mean_latency, .levels[].load_share]')" = '[400,295,30,70]' ]
}

@test "TLB misses and page sizes, and the generation that hides one" {
	synthesize_loads
	[ "$(json '[.tlb[] | [.tlb, .page_size, .samples]]')" = '[["l1",4096,190],["l1",2097152,30],["miss",null,10]]' ]
	[[ $(json .notes) == *'Before Zen 5, IBS gives no page size'* ]]
}

@test "sites go by latency, with their mapping, and the unknown share is shown" {
	synthesize_loads
	[ "$(json '[.sites[] | [.symbol, .data, .level]]')" = \
		'[["chase","[heap]","dram"],["lookup","table.db","dram"],["chase",null,"l2"]]' ]
	[ "$(json '[.attribution[].samples]')" = '[0,0,220,10]' ]
	[[ $(zibs mem --symfs .) == *'99.7% known by its mapping only, 0.3% unknown'* ]]
	[[ $(zibs mem --symfs . -l 1 --show sites) == *'(2 more)'* ]]
}

@test "an address is named as it was mapped at the time" {
	synthesize out.bin <<-END
		event kind=op
		map at=0x200000 name=/first
		samples count=2 op_data3=0x60001 dc_lin_addr=0x200000
		map at=0x200000 name=/second
		samples count=1 op_data3=0x60001 dc_lin_addr=0x200000
		samples count=1 op_data3=0x60001 dc_lin_addr=0x200000 pid=7
		samples count=1 op_data3=0x60001 dc_lin_addr=0xffff888000000000
		samples count=1 op_data3=0x00001 dc_lin_addr=0x200000
	END
	[ "$(zibs script --csv -F mapping | tr -d '"' | paste -sd ' ')" = 'mapping first first second  [kernel] ' ]
}

@test "--where, --time and several files" {
	synthesize_loads
	[ "$(json .loads --where 'mapping == table.db')" = 10 ]
	synthesize_loads other.bin
	[ "$(json .loads out.bin other.bin)" = 400 ]
	[ "$(json .loads --time 0,0.2095)" = 10 ]
	[[ $(zibs mem --symfs . --where branch) == *'No load or store passes --where'* ]]
}

@test "CSV has one table, with the keys of JSON" {
	synthesize_loads
	for table in sites levels histogram tlb nodes data; do
		[ "$(zibs mem --symfs . --csv --show $table 2>/dev/null | head -1)" = \
			"$(json ".${table}[0] | keys_unsorted | join(\",\")" | tr -d '"')" ]
	done
	refused 2 'CSV holds only one table' mem --csv --show sites,tlb
	refused 2 'did you mean levels?' mem --show level
	refused 1 "no sample is known to touch 'order'" mem --symfs . --struct order
}

@test "a filter leaves out the shares that it spoils" {
	synthesize_loads out.bin latency=128
	[ "$(json '[.levels[].load_share, .tlb[].share, .nodes[].load_share] | unique')" = '[null]' ]
	run -0 zibs mem --symfs .
	[[ $output == *'record without the filter'* && $output != *'of loads  '* ]]
}

@test "an erratum that hides a level is named" {
	synthesize out.bin <<-END
		machine cpu=milan
		event kind=op
		samples count=5 $(missed 300 3 0x10000)
		samples count=5 $(missed 50 2)
	END
	[ "$(json '[.levels[].level]')" = '["node-cache","miss-buffer"]' ]
	[[ $(json .notes) == *'Erratum 1293'*'Before Zen 4'* ]]
}

@test "samples without loads and stores are refused, with how to record them" {
	for kind in timer fetch other; do
		synthesize out.bin <<<"event kind=$kind"$'\n'"samples count=3"
		refused 1 'zibs record --op' mem --symfs .
	done
}

@test "perf's data source and weight serve, but give no shares of loads" {
	synthesize out.bin <<-END
		machine source=perf
		event kind=other name=mem-loads
		samples count=3 data_src=0x1042 weight=200 addr=0x5000
		samples count=1 data_src=0x142 weight=5 addr=0x5000
	END
	[ "$(json '[.levels[] | [.level, .loads, .load_share, .p50]]')" = '[["l1",1,null,5],["dram",3,null,200]]' ]
}

@test "an exported perf.data gives the same tables" {
	synthesize_loads
	zibs export --format perf -o perf.data
	[ "$(json '[.levels, .tlb, .nodes, .data]' perf.data)" = "$(json '[.levels, .tlb, .nodes, .data]')" ]
}
