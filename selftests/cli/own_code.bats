#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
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
