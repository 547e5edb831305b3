#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The naming of data in containers, against the truth that the programs of selftests/truth log.
# `make bench ONLY=naming` tries more builds, and weighs by the latency on the emulated Zen.

load synthetic

truth=$BATS_TEST_DIRNAME/../truth

# names_hold PROGRAM PERCENT: that many of its loads are named rightly, and none wrongly.
names_hold() {
	local status=0 right wrong

	"$truth/build" "$1" || status=$?
	((status != 77)) || skip "the compiler for $1 is not installed"
	((status == 0))
	step out.bin "./$1" 12 1 stop >log || status=$?
	((status != 77)) || skip "this user may not use ptrace"
	read -r right wrong < <("$truth/judge" out.bin log)
	((${right%.*} >= $2))
	[ "$wrong" = 0.00 ]
}

# layout STRUCT FILTER
layout() {
	zibs mem --json --struct "$1" | jq -r "[.layout[] | $2] | join(\" \")"
}

@test "C++ by gcc: types, the user's line, and the struct's place in its cache line" {
	local line start

	names_hold gcc-O2 99
	line=containers.cc:$(grep -n 'orders.find' "$truth/containers.cc" | cut -d: -f1)
	zibs mem --show sites -w 'symbol ~ find_orders*' >table
	grep -E "$line +find_orders +node of std::map<int, Order> in \[heap\] +stl_tree.h:" table
	zibs mem --json -l 0 | jq -e --arg line "$line" \
		'any(.sites[]; .own_line == $line and (.line // "" | startswith("stl_tree.h")))'

	[ "$(layout Graph .member_type)" = 'std::vector<std::vector<int>> std::vector<float>' ]
	start=$(awk '$2 == "Particle" && $1 == "objects" { print $3 % 64 }' log)
	[ "$(layout Particle '"\(.start_offset):\(.cache_line)"')" = \
		"$start:0 $start:0 $start:$(((start + 120) / 64))" ]
}

@test "C++ by clang, inlined into one function" {
	names_hold clang-O2-inline 99
}

@test "Rust" {
	names_hold rust 90
	[ "$(layout Node .member_type)" = 'u8[64] Option<Box<Node>> Option<Box<Node>> u32 ' ]
}

@test "Fortran" {
	names_hold fortran-O2 99
}

@test "Go" {
	names_hold go 90
}
