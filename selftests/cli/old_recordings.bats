#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A recording that a release made opens, whole, in every later one. Never make these files anew.

load synthetic

# xz on the model's Zen 4, through the module.
version_1=$BATS_TEST_DIRNAME/recordings/version-1.bin

@test "version 1: the machine, the events and the totals" {
	zibs info --json "$version_1" | jq -en 'input | .format_version == 1 and .complete
		and .source == "module" and .generation == "zen4" and .cpu_count == 2
		and .hostname == "zen" and .target == "/usr/bin/xz -k input"
		and .started == "2026-12-25T13:18:30Z"
		and [.samples, .lost, .filtered] == [1815, 1, 150]
		and [.events[] | [.name, .period, .samples]] == [["ibs_op", 200000, 1604], ["ibs_fetch", 200000, 211]]
		and [.cpus[].samples] == [747, 857, 102, 109] and .events[0].lost_by.foreign == 1
		and any(.binaries[]; . == {name: "/usr/bin/xz", build_id: "ba530377732bcf4f80c76555f44a20b1d015e747"})'
}

@test "version 1: every sample, bit for bit" {
	local fields=event,time,period,cpu,core,pid,tid,comm,ip,dso

	fields+=,op_ctl,op_rip,op_data,op_data2,op_data3,dc_lin_addr,dc_phys_addr,br_target
	fields+=,fetch_ctl,fetch_lin_addr,fetch_phys_addr,fetch_extd_ctl
	[ "$(zibs script --csv --fields $fields "$version_1" | sha256sum)" = \
		'cd8a520229498be271118f390635ac2a1ffd7abcd0e51fbd41fb4fa7b391d5d9  -' ]
}

@test "version 1: the names of functions, without their binaries" {
	zibs report --json --event ibs_op --symfs . "$version_1" |
		jq -en 'input | .rows[1] | [.samples, .dso, .symbol] == [22, "[kernel]", "clear_page_rep"]'
}

@test "version 1: the library's example finds the functions that the report finds" {
	"$(dirname "$(command -v zibs)")/examples/hot_functions" "$version_1" >table 2>caveats
	grep -qx 'samples lost: 1' caveats
	[ "$(wc -l <table)" = 21 ]
	zibs report --json --symfs . "$version_1" -e ibs_op >op.json
	zibs report --json --symfs . "$version_1" -e ibs_fetch >fetch.json
	while read -r samples event symbol binary; do
		jq -en --argjson samples "$samples" --arg symbol "$symbol" --arg dso "${binary##*/}" \
			'any(input.rows[]; [.samples, .symbol // "[unknown]", .dso // "[unknown]"] == [$samples, $symbol, $dso])' \
			"${event#ibs_}.json"
	done < <(tail -n +2 table)
}

# Made to order: lists of frames in one event, and in the other, copies with frame pointers.
@test "version 1: call stacks" {
	printf '%s 100 %s\n' 1000 compute 3000 load 5000 main >perf-100.map
	zibs report --symfs . --json --sort stack "$BATS_TEST_DIRNAME/recordings/version-1-stacks.bin" |
		jq -en 'input | .complete and [.rows[] | [.samples, .stack]] == [
			[3, "main;load;compute"], [2, "[cut];load;compute"], [1, null],
			[5, "[cut];main;load;[kernel];[kernel]"], [4, "main;load;compute"]]'
}

# Made to order: samples before a loss of mappings, after it, and once their code is mapped again.
@test "version 1: a loss of mappings" {
	zibs report --json --sort dso "$BATS_TEST_DIRNAME/recordings/version-1-loss.bin" | jq -en 'input |
		.sideband_lost == 9 and [.rows[] | [.samples, .dso]] == [[3, "[a]"], [2, "[unattributed]"], [1, "[b]"]]'
}

# The regions workload on the model's Zen 4, as rank 1 of 2, with --bandwidth.
readings=$BATS_TEST_DIRNAME/recordings/version-1-readings.bin

@test "version 1: readings of the memory and L3 counters" {
	zibs info --json "$readings" | jq -en 'input | .complete and [.samples, .bandwidth_readings] == [65, 27]'
	zibs bandwidth --json -i "$readings" | jq -en 'input | .counters == "umc"
		and [.read_bytes, .write_bytes] == [2097664, 964864] and (.l3_miss_rate | round) == 34
		and [.sockets[].channels[].total_bytes][10:] == [271488, 275008]'
}

@test "version 1: regions, the rank and the CPU time" {
	zibs report --symfs . --json --sort rank,region "$readings" | jq -en 'input |
		[.rows[] | [.samples, .rank, .region]] | sort == [[11, 1, "[none]"], [11, 1, "c"], [20, 1, "a/b"], [23, 1, "a"]]'
	zibs diff --symfs . --json "$readings" "$readings" |
		jq -en 'input | any(.rows[]; [.figure, .before] == ["cpu_time", 2727318000])'
}

# Two runs of that workload, with --regions.
@test "version 1: a result of stat" {
	local result=$BATS_TEST_DIRNAME/recordings/stat-1.json

	zibs diff --json -M ipc "$result" "$result" | jq -en 'input |
		[.rows[] | select(.baseline and .region) | [.region, .value, .runs, .stddev]] ==
		[["a", 2.986, 2, 0.1702], ["a/b", 2.9633, 2, 0.2573], ["c", 3.4186, 2, 0.4074]]'
}

# Samples made to order on annotate/shop.c, which is dated a second after its binary.
@test "version 1: an archive's binary, sources and their times" {
	local archive=$BATS_TEST_DIRNAME/recordings/archive-1.zip

	zibs report --json --sort line "$archive" | jq -en 'input |
		[.rows[] | [.samples, .line]] == [[120, "price.h:9"], [40, "shop.c:19"], [40, "shop.c:29"]]'
	TZ=UTC-9 run -0 zibs annotate walk "$archive"
	[[ $output == *"order = order->next;"* && $output == *"return net * tax;"* ]]
	[[ $output == *"shop.c is newer than the binary"* && $output != *"price.h is newer"* ]]
}

# The scene "orders" of selftests/workloads/probed.c, with -g.
@test "version 1: the fields of probes" {
	local file=$BATS_TEST_DIRNAME/recordings/version-1-probes.bin

	[ "$(zibs script --csv -F id,item,arg_rank -e ship "$file" | paste -sd ' ')" = \
		'id,item,arg_rank 100,screw,-3 101,nail,-3 102,screw,-3 103,nail,-3 104,screw,-3 105,nail,' ]
	zibs report --json -e ship%return -s retval,symbol -w 'retval < -1 && stack ~ "*;main;*"' "$file" |
		jq -en 'input | [.rows[] | [.retval, .symbol, .samples]] == [[-2, "ship", 2]]'
}

# workloads/waits.c, with its lock.
@test "version 1: time off the CPU" {
	zibs report --json --symfs . --sort state,wait,waker "$BATS_TEST_DIRNAME/recordings/version-1-waits.bin" |
		jq -en 'input | (.rows[1] | [.state, .wait, .waker, .samples, .estimate] ==
			["blocked", "lock", "worker", 58, 444969574]) and .findings[0].symbol == "write_log"'
}

# Made to order: two arrays from one call with two callers, a small block, and no block.
@test "version 1: heap blocks" {
	local heap=$BATS_TEST_DIRNAME/recordings/version-1-heap.bin

	zibs report --symfs . --json --sort alloc_stack,alloc_size,alloc_offset "$heap" | jq -en 'input |
		[.rows[] | [.samples, .alloc_stack, .alloc_size, .alloc_offset]] == [
			[4, "app+0x2020;app+0x1110", 1048576, 8], [3, "app+0x2030;app+0x1110", 1048576, 8],
			[2, "[cut];app+0x2040;app+0x1220", 48, 8], [1, null, null, null]]'
	zibs mem --symfs . --json "$heap" | jq -en 'input | [.data[] | [.samples, .data]] == [
		[4, "1.0 MiB from app+0x1110"], [3, "1.0 MiB from app+0x1110"], [2, "blocks from app+0x1220"], [1, "[heap]"]]'
}
