#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The naming of data in real programs, built here and stepped through with their true addresses.

load synthetic

# trace SOURCE COMPILER [OPTION...]
trace() {
	local status=0

	"${@:2}" -Wl,-z,now -o program "$BATS_TEST_DIRNAME/data/$1"
	step out.bin ./program || status=$?
	((status != 77)) || skip "this user may not use ptrace"
	((status == 0))
}

# all_cases_hold SOURCE COMPILER [OPTION...]
all_cases_hold() {
	trace "$@"
	zibs mem --json --show sites >sites.json
	run -0 jq -r --rawfile source "$BATS_TEST_DIRNAME/data/$1" \
		-f "$BATS_TEST_DIRNAME/data/judge.jq" sites.json
	[ "$output" = '' ]
}

# data_of FUNCTION [OPERATOR]
data_of() {
	zibs mem --json --where "symbol ${2:-==} $1 && data != \"[stack]\"" |
		jq -r '[.data[].data] | sort | join("; ")'
}

@test "C by gcc" {
	all_cases_hold cases.c gcc -O0 -gdwarf-4
	all_cases_hold cases.c gcc -O2 -gdwarf-5
	all_cases_hold cases.c gcc -O2 -gdwarf-4 -fno-pie -no-pie -fno-omit-frame-pointer
}

@test "C by clang" {
	all_cases_hold cases.c clang -O0 -gdwarf-5
	all_cases_hold cases.c clang -O2 -gdwarf-4
	all_cases_hold cases.c clang -O2 -gdwarf-5 -Wl,-z,noseparate-code
}

@test "split DWARF, also from an archive" {
	all_cases_hold cases.c clang -O2 -g -gsplit-dwarf
	zibs archive
	rm program ./*.dwo
	zibs mem --json --show sites out.zip | jq .sites | diff - <(jq .sites sites.json)
}

@test "C++ by gcc and clang" {
	all_cases_hold classes.cc g++ -O0 -gdwarf-5
	all_cases_hold classes.cc g++ -O2 -gdwarf-4 -fdebug-types-section
	all_cases_hold classes.cc clang++ -O0 -gdwarf-4
	all_cases_hold classes.cc clang++ -O2 -gdwarf-5
}

# An empty unit of 17 MB makes it too large for a search through all units.
@test "a class and a variable that another unit of a large program defines" {
	g++ -O1 -g -DDEFINITIONS -c -o definitions.o "$BATS_TEST_DIRNAME/data/apart.cc"
	as --noexecstack -o padding.o <<<'.section .debug_info; .long 17000007; .short 4; .long 0; .byte 8; .skip 17000000'
	trace apart.cc g++ -O1 -g -gz -Wl,padding.o,definitions.o
	[ "$(data_of 'count_corners*' '~')" = 'struct shapes::polygon.corners +8; struct totals.sum +8' ]
}

# The first order starts 48 bytes into a cache line, and so does the ninth.
@test "a struct's layout has its members, holes and cache lines" {
	trace cases.c gcc -O2 -g
	run -0 --separate-stderr zibs mem --csv --struct order --where 'symbol == walk'
	[ "$(cut -d, -f2-4,8,13 <<<"$output" | paste -sd ' ')" = "$(paste -sd ' ' <<-END
		cache_line,member_offset,size,loads,member
		0,0,8,0,id 0,8,8,0,customer 1,16,112,0,fees 2,128,8,9,next 2,136,8,0,price.{cents|euros}
		3,144,1,0,{open|urgent} 3,145,7,0, 3,152,8,0,link.next 3,160,8,0,link.previous
	END
	)" ]
	[[ $(zibs mem) == *'Layout of struct order: 168 bytes'* ]]
	[[ $(zibs mem --struct 'struct customer') == *'Layout of struct customer: 24 bytes'* ]]
	[[ $(PAGER='cat' on_terminal 80 'zibs mem') == *cases.c:*'struct order.next +128 in [heap]'* ]]
	refused 1 'the hottest are struct order' mem --struct oder
	run -0 zibs report --csv --sort data_type,member,variable,mapping --where 'variable == book'
	[[ $output == *',struct order,next,book,program,'* ]]
}

@test "without debug info, variables and stacks keep their names, and a note says what to do" {
	trace cases.c gcc -O2
	[ "$(data_of walk)" = '[heap]' ]
	[ "$(data_of globals)" = 'book; book_owner' ]
	[ "$(data_of thread_local_variable)" = visitor ]
	[ "$(zibs mem --json --where 'symbol == other_stack' | jq -c '[.data[].data]')" = '["[stack]"]' ]
	[[ $(zibs mem) == *'No lines or types for program'*'build it with -g'* ]]
}

@test "a separate debug file serves, and a rebuilt program does not" {
	trace cases.c gcc -O1 -g
	objcopy --only-keep-debug program program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug program
	[ "$(data_of walk)" = 'struct order.next +128' ]
	[[ $(data_of globals) == *'struct order.next +128' ]]
	gcc -O0 -g -o program "$BATS_TEST_DIRNAME/data/cases.c"
	[ "$(zibs mem --json --where 'dso == program' 2>/dev/null | jq .attribution.named.samples)" = 0 ]
}
