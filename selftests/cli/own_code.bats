#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # synthetic.bash sets the kinds of op
# The fields own_symbol and own_line.

load synthetic

# rows KEYS [OPTION...]
rows() {
	zibs report --csv --sort "$1" "${@:2}" | tail -n +2 | cut -d, -f3-$((3 + $(tr -dc , <<<"$1" | wc -c))) | sort | paste -sd' '
}

@test "inlined calls of the library lead to the line that made them" {
	cat >own.cc <<-END
		#include <array>
		#include <csignal>
		#include <numeric>
		#include <unistd.h>
		std::array<int, 2> numbers;
		static inline int total()
		{
			return std::accumulate(numbers.begin(), numbers.end(), 1);
		}
		int main()
		{
			raise(SIGSTOP);
			_exit(total());
		}
	END
	g++ -O2 -g -Wl,-z,now -o own own.cc
	step out.bin ./own || skip "this user may not use ptrace"
	[ "$(rows own_symbol,own_line,symbol -w 'variable == numbers')" = total,own.cc:8,main ]
	[[ $(rows line -w 'variable == numbers') == stl_numeric.h:* ]]
	[ "$(rows own_symbol,own_line -w 'dso ~ libc*')" = , ]
}

@test "the stack leads out of the library, whose functions are known by name without debug info" {
	synthesize out.bin <<-END
		event kind=op period=1000 stacks=1
		function at=0x1000 name=__memmove_avx
		function at=0x2000 name=std::sort
		function at=0x3000 name=rank
		function at=0x4000 name=main
		samples count=3 ip=0x1000 stack=0x2011,0x3011,0x4011
		samples count=2 ip=0x2000 stack=0x4011
		samples count=1 ip=0x3000 stack=0x4011
	END
	[ "$(rows symbol,own_symbol --symfs .)" = '__memmove_avx,rank rank,rank std::sort,main' ]
	[ "$(zibs script --symfs . -w 'own_symbol == rank' | grep -c ibs_op)" = 4 ]
}

@test "a finding names the user's line, and each kind of data that it waits for" {
	local line ip

	cat >own.cc <<-END
		#include <map>
		struct Order { long id, qty; };
		long find(const std::map<int, Order> &orders, int key)
		{
			return orders.find(key)->second.qty;
		}
		int main() {}
	END
	g++ -O2 -g -pie -fPIE -o own own.cc
	objdump --disassemble="$(nm own | grep -o '_Z4find.*')" own >code
	# The loads of a node's left link and of its key. The value is not sampled.
	for line in '0x10(%rax),' '0x20(%rax)'; do
		ip=$(grep -F -m1 "$line" code | cut -d: -f1 | tr -d ' ')
		echo "samples count=100 ip=$((0x10000000 + 0x$ip)) $dram"
	done >samples
	synthesize out.bin <<-END
		event period=1000000
		map at=0x10000000 size=0x1000000 executable=1 file=$PWD/own
		$(<samples)
	END
	run -0 --separate-stderr zibs report
	[[ $output == *'Loads of the key of std::map<int, Order> and its node at own.cc:5 in find go'* ]]
	[[ $output == *"the library's line is stl_tree.h:"* ]]
}

@test "a finding in the library names its caller, and counts a line that is joined only once" {
	synthesize out.bin <<-END
		event kind=op period=1000000 stacks=1
		function at=0x1000 name=std::sort
		function at=0x2000 name=rank
		samples count=100 ip=0x1000 stack=0x2011 $dram
		samples count=70 ip=0x1004 stack=0x2011 ${dram/12c00160081/12c00170081}
	END
	[ "$(zibs script --symfs . -w joined_miss | grep -c ibs_op)" = 70 ]
	zibs report --symfs . --json | jq '.findings[] | select(.kind == "dram")' >finding
	[ "$(jq -c '[.samples, .symbol, .own_symbol]' finding)" = '[100,"std::sort","rank"]' ]
	grep -F 'in rank (through std::sort) go to DRAM' finding
}
