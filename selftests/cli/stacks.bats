#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr, and synthetic.bash the kinds of op

load synthetic

# A return address in each function.
main=0x5011 load=0x3011 save=0x4011 chase=0x2011
kernel=0xffffffff81000000

calls() {
	synthesize out.bin <<-END
		event kind=op period=1000 stacks=1 ${2-}
		function at=0x1000 name=compute
		function at=0x2000 name=chase
		function at=0x3000 name=load
		function at=0x4000 name=save
		function at=0x5000 name=main
		$1
	END
}

# 100 samples. chase has all the latency, and calls itself in 10 of its 40.
usual_calls() {
	calls "samples count=55 ip=0x1000 stack=$main
		samples count=20 ip=0x2000 stack=$load,$main $hit
		samples count=10 ip=0x2000 stack=$chase,$chase,$load,$main $hit
		samples count=10 ip=0x2000 stack=$save,$main $dram
		samples count=5 ip=0x3000 stack=$main"
}

report() {
	zibs report --symfs . "$@"
}

# rows MEMBER FILTER [OPTION...]
rows() {
	report --json "${@:3}" | jq -r "[.$1[] | $2 | join(\":\")] | join(\" \")"
}

stacks() {
	zibs script --symfs . --json -F stack | jq -r .stack
}

# record_callers BUILD MODE STYLE: on this machine. Sets $stack to the commonest in that function.
record_callers() {
	local program

	needs_timer
	program=$(dirname "$(command -v zibs)")/selftests/workloads/$1
	zibs record --source timer --all-user -F 20000 --call-graph "$3" -- "$program" "$2"
	stack=$(zibs report --json --sort stack -w "${4:-symbol == checksum}" | jq -r '.rows[0].stack')
	echo "$stack"
}

@test "rows have totals, in which recursion counts once, after the columns that were there" {
	local header

	usual_calls
	[ "$(rows rows '[.symbol, .samples, .total_samples, .total_share + 0, .total_latency_share + 0]')" = \
		'compute:55:55:55:0 chase:40:40:40:100 load:5:35:35:0' ]
	header=$(report --csv --no-children | head -n 1)
	[[ $header == *,event ]]
	[ "$(report --csv | head -n 1)" = "$header,total_samples,total_share,total_time_share,total_latency_share" ]
	[ "$(rows rows '[.dso, .total_samples]' --sort dso)" = '[jit:100]:100' ]
}

@test "--children ranks by totals, also those of latency, and lists mere callers" {
	usual_calls
	[ "$(rows rows '[.symbol, .total_samples]' --children)" = 'main:100 compute:55 chase:40 load:35 save:10' ]
	[ "$(rows rows '[.symbol]' --children --weight latency -l 3)" = 'chase main save' ]
}

@test "totals are kept apart by the other fields, and follow --where" {
	calls "samples count=3 ip=0x1000 stack=$main cpu=1
		samples count=2 ip=0x2000 stack=$main cpu=2"
	[ "$(rows rows '[.cpu, .symbol, .total_samples]' --children --sort cpu,symbol)" = \
		'1:compute:3 1:main:3 2:chase:2 2:main:2' ]
	[ "$(rows rows '[.symbol, .total_share + 0]' --children -w 'stack ~ *chase')" = 'chase:100 main:100' ]
}

@test "the text shows the callers of the hottest functions unasked" {
	usual_calls
	run -0 report
	[[ $output == *'Total'*'Self'* ]]
	[[ $(report | sed 's/.*\[jit:100\]  //') == *$'\nchase\n  |- load\n  |  main\n  `- save\n     main\n'* ]]
	[[ $(report -g none) != *'callers;'* ]]
}

@test "callers and callees of one function, and the whole tree" {
	local line='[.depth, .symbol, .total_samples]'

	usual_calls
	[ "$(rows calls "$line" --callers chase)" = '0:chase:40 1:load:30 2:main:30 1:save:10 2:main:10' ]
	[ "$(rows calls "$line" --callers chase --weight latency)" = '0:chase:40 1:save:10 2:main:10' ]
	[ "$(rows calls "$line" --callees 'lo*')" = '0:load:35 1:chase:30 2:chase:10 3:chase:10' ]
	[ "$(rows calls "$line" -g graph,20,caller)" = '0:main:100 1:compute:55 1:load:35 2:chase:30' ]
	[ "$(rows calls "$line" -g out.bin -l 1)" = '0:compute:55 1:main:55' ]
	[ "$(report --csv --callers save | cut -d, -f 1-3,8)" = \
		$'graph,depth,symbol,total_samples\ncallers,0,save,10\ncallers,1,main,10' ]
}

@test "skid: the sampled function hangs from its own caller, wherever the interrupt landed" {
	calls "samples ip=0x2000 stack=$load,$main interrupt=0x2040
		samples ip=0x3000 stack=$load,$main interrupt=0x2000
		samples ip=0x2000 stack=$main interrupt=0x3040
		samples ip=0x2000 stack=$load,$main interrupt=0x4000
		samples ip=0x1000 stack=$main interrupt=0x4000
		samples ip=0x2000 stack=0x6011 interrupt=0x5040
		samples ip=0x2000 stack=$load,$main kernel_stack=$kernel,$kernel
		samples ip=$kernel stack=$main interrupt=0x4040"
	diff <(stacks) - <<-END
		main;load;chase
		main;load
		main;load;chase
		main;load;chase
		main;[unknown caller];compute
		[jit:100];main;[unknown caller];chase
		main;load;chase
		main;save;[unknown caller];[kernel]
	END
	[ "$(rows events '.stacks | [.inferred_caller, .unknown_caller]')" = 5:3 ]
}

@test "cut stacks are counted by cause, each with its remedy" {
	calls "samples count=1 ip=0x1000 copy=0x7000010,$load,0,$main,0,0 cut=2
		samples count=2 ip=0x1000 copy=0x7000010,$load cut=2
		samples count=3 ip=0x1000 stack=$load cut=2
		samples count=4 ip=0x1000 stack=0x99999999,$main
		samples count=5 ip=0x1000
		samples count=6 ip=0x1000 copy=0,0x99999999
		samples count=7 ip=0x1000 stack=$main" flags=0x800
	[ "$(rows events '.stacks | [.whole, (.cut | .copy, .depth, .no_frame_pointer, .missing, .no_rule)]')" = 7:2:3:4:5:7 ]
	run -0 report
	[[ $output == *'2 of 28 stacks (7.1%) were cut where their copy ended'*'-g copies the most'* ]]
	[ "$(stacks | sed -n '2p;$p')" = $'[cut];load;compute\nmain;compute' ]
}

@test "--callers and --callees take a name as annotate does" {
	local typed

	synthesize out.bin <<-END
		event kind=op stacks=1
		function at=0x1000 name=_ZN4shop4cart3addEi
		function at=0x2000 name=walk.isra.0
		function at=0x3000 name=main
		samples count=2 ip=0x1000 stack=0x2010,0x3010
	END
	for typed in add cart::add 'shop::cart::add(int)' 'shop::*'; do
		[ "$(report --callers "$typed" --json | jq -r '[.calls[].symbol] | join(";")')" = 'shop::cart::add(int);walk.isra.0;main' ]
	done
	[ "$(report --callees walk --json | jq -r '.calls[1].symbol')" = 'shop::cart::add(int)' ]
}

@test "what a recording cannot answer is refused, with the way to record one that can" {
	usual_calls
	refused 1 "no stack has a function 'lod'" report --symfs . --callers lod
	refused 1 'only functions and binaries have totals' report --children --sort cpu
	refused 2 "no style 'fractal'" report -g fractal,5
	synthesize_ops
	for question in 'report -g' 'report --children' 'report --callers chase' 'report -s stack' 'script -F +stack'; do
		# shellcheck disable=SC2086 # several words
		refused 1 'out.bin has no call stacks' $question
		[[ $stderr == *'zibs record -g'* ]]
	done
	[[ $(report) != *Total* ]]
}

@test "real stacks: frame pointers, .eh_frame and .debug_frame agree, inlined frames too" {
	local expected='*;main;planted_caller;inlined_helper;checksum'

	# shellcheck disable=SC2053 # a pattern
	for way in callers-fp:fp callers:dwarf callers-debug-frame:dwarf; do
		record_callers "${way%:*}" plain "${way#*:}"
		[[ $stack == $expected && $stack != '[cut]'* ]]
	done
	[ "$(zibs report --json --callers checksum --no-inline | jq -r '.calls[1].symbol')" = planted_caller ]
}

@test "real stacks: through a signal handler, the vDSO, and up to the end of the copy" {
	record_callers callers signal dwarf
	[[ $stack == '_start;'*';planted_caller;inlined_helper;take_signal;'*';handler;checksum' ]]
	record_callers callers clock dwarf 'dso == [vdso]'
	[[ $stack == '_start;'*';read_clock;'* ]]
	record_callers callers deep dwarf
	[[ $stack == '[cut];descend;'*';checksum' ]]
	record_callers callers deep dwarf,32768
	[[ $stack == '_start;'*';go_deep;descend;'*';checksum' ]]
}

@test "real stacks: a missing frame pointer is shown, and callers keep their names without the binary" {
	record_callers callers-fp tiny fp 'symbol == tiny_leaf'
	[[ $stack == *';call_tiny;[unknown caller];tiny_leaf' ]]
	cp "$(dirname "$(command -v zibs)")/selftests/workloads/callers-fp" gone
	zibs record --source timer --all-user -g -- ./gone plain
	rm gone
	[ "$(zibs report --json --callers checksum | jq -r '[.calls[1, 2].symbol] | join(" ")')" = 'planted_caller main' ]
}
