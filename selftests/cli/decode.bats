#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr

bats_require_minimum_version 1.5.0

setup() {
	PATH=${BUILD:-$BATS_TEST_DIRNAME/../../build}:$PATH
	dram_load=(op_data3=0x12c01160081 op_data2=0x3)
}

same_as_clean() {
	[ "$(zibs decode --json --cpu zen4 "$@")" = "$(zibs decode --json --cpu zen4 "${dram_load[@]}")" ]
}

refused() {
	local cause=$1
	shift
	run -2 --separate-stderr zibs decode "$@" </dev/null
	[ -z "$output" ]
	[[ $stderr == *"$cause"* ]]
}

@test "decode: two registers are enough, and the rest is null" {
	zibs decode --cpu zen4 --json "${dram_load[@]}" | jq -en 'input |
		.event == "ibs_op" and .load and .store == false and .level == "dram" and
		.miss_latency == 300 and .width == 8 and .op_data2 == "0x3" and
		has("data_addr") and .data_addr == null and .branch == null and .ip == null'
}

@test "decode: the generation decides what a source means" {
	for pair in zen2=node-cache zen4=peer-cache 19h/21h=node-cache 25/17=peer-cache; do
		level=$(zibs decode --cpu "${pair%=*}" --json op_data3=0x100081 op_data2=2 | jq -r .level)
		[ "$level" = "${pair#*=}" ]
	done
}

@test "decode: text has the known fields with their units; CSV has all" {
	run -0 zibs decode --cpu zen4 "${dram_load[@]}"
	[[ $output =~ miss_latency\ +300\ cycles && $output != *data_addr* ]]
	run -0 zibs decode --cpu zen4 --csv "${dram_load[@]}"
	[[ ${#lines[@]} == 2 && ${lines[0]} == event,*,data_addr,* && ${lines[1]} == ibs_op,,*,dram,* ]]
}

@test "decode: registers as people type them" {
	same_as_clean IbsOpData3=0X12C01160081 IBS_OP_DATA2=3h
	same_as_clean op-data3 = 0000012c_01160081, op_data2 = 0x3ULL
	same_as_clean 0xc0011037=12c01160081 MSR_AMD64_IBSOPDATA2 3
	same_as_clean '{"op_data3": "0x12c01160081", "op_data2": "0x3"}'
}

@test "decode: a paste from perf, saved on Windows" {
	printf '\xef\xbb\xbfibs_op_data2:\t0000000000000003 RmtNode 0 DataSrc 3=DRAM\r\n%s\r\n%s\r\n' \
		'ibs_op_data3:  0000012c01160081 LdOp 1 OpMemWidth  8 bytes DcMissLat   300' \
		' ... thread: chase:12' | same_as_clean
}

@test "decode: says what it doubts" {
	run -0 --separate-stderr zibs decode --cpu milan --json op_data3=0x300081 op_data2=3
	jq -en 'input | .level == null and .note_codes == ["erratum"] and (.notes[0] | test("1293"))' <<<"$output"
	run -0 --separate-stderr zibs decode --cpu zen4 op_ctl=0x21dec
	[[ $output == *"Val is clear"* ]]
	run -0 --separate-stderr zibs decode --cpu zen4 op_data3=31960092
	[[ $stderr == *hexadecimal* && $output == *"32 bytes"* ]]
}

@test "decode: bad input names its cause" {
	refused "names no CPU" --cpu zen99 op_data3=1
	refused "no register" --cpu zen4
	refused "'op_data5' is not an IBS register" --cpu zen4 op_data3: 1 op_data5: 1
	refused "follows no register" --cpu zen4 0x81
	refused "not hexadecimal" --cpu zen4 op_data3=0xg1
	refused "not hexadecimal" --cpu zen4 op_data3=-1
	refused "has no value" --cpu zen4 op_data3= op_data2=3
	refused "64 bits" --cpu zen4 op_data3=0x10000000000000000
	refused "twice" --cpu zen4 op_data3=1 op_data3=2
	refused "different units" --cpu zen4 op_data3=1 fetch_ctl=2
	run -2 zibs decode --cpu zen4 </dev/zero
	[[ $output == *"more than 65536 bytes"* ]]
}
