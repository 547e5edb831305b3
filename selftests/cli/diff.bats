#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # synthetic.bash has the registers, and bats sets $stderr
# zibs diff, on recordings made to order and on the timer's.

load synthetic

# recording FILE GROWING STEADY [EVENT [LINE]]: so many samples in each function.
recording() {
	synthesize "$1" <<-END
		event ${4:-}
		function at=0x1000 name=growing
		function at=0x2000 name=steady
		samples count=$2 ip=0x1000
		samples count=$3 ip=0x2000 $dram
		${5:-}
	END
}

# row FIGURE SYMBOL FIELDS ARGUMENT...: those fields of one row; an empty symbol is the total.
row() {
	zibs diff --symfs . --json "${@:4}" | jq -r --arg figure "$1" --arg symbol "$2" \
		".rows[] | select(.figure == \$figure and (.symbol // \"\") == \$symbol) |
		 [$3] | map(tostring) | join(\" \")"
}

@test "figures are absolute: a function whose share fell has not changed" {
	recording a 1000 1000
	recording b 3000 1000
	[ "$(row ops growing .before,.after,.change,.verdict a b)" = '1000000 3000000 200 more' ]
	[ "$(row ops steady .difference,.verdict a b)" = '0 unclear' ]
	[ "$(row miss_latency steady .after,.unit,.verdict a b)" = '300000000 cycles unclear' ]
	[ "$(row ops growing .verdict b a)" = less ]
	[ "$(row elapsed_time '' .change,.change_low,.verdict a b)" = '100 null null' ]
	run -0 zibs diff --symfs . a b
	[[ $output == *'sampling error only'* ]]
	[[ $output =~ 1.00\ M\ +3.00\ M\ +\+2.00\ M\ +\+200%.*more.*growing ]]
	run -0 --separate-stderr zibs diff --symfs . --csv a b
	[[ ${lines[0]} == figure,total,symbol,dso,before,after,difference,* ]]
	[[ $stderr == *'sampling error only'* ]]
}

@test "different periods are comparable" {
	recording a 4000 4000
	recording b 1000 1000 period=4000
	[ "$(row ops growing .change,.verdict a b)" = '0 unclear' ]
}

@test "functions match by name, wherever they lie and whatever the compiler appended" {
	synthesize a <<-END
		event
		samples count=100 ip=0x1000
		samples count=100 ip=0x2000
	END
	synthesize b <<-END
		event
		function at=0x1000 name=work.constprop.0.isra.0
		function at=0x2000 name=_Z4loadv.part.1
		function at=0x3000 name=work
		function at=0x4000 name=work
		function at=0x5000 name=_Z4loadv
		samples count=60 ip=0x3000
		samples count=40 ip=0x4000
		samples count=100 ip=0x5000
	END
	[ "$(row ops work .samples_before,.samples_after a b)" = '100 100' ]
	[ "$(row ops 'load()' .samples_before,.samples_after a b)" = '100 100' ]
	refused 2 'ip differs between builds' diff --sort ip a b
}

@test "the spread between runs decides" {
	for run in 1 2 3 4 5; do
		recording "wild-a$run" $((run * 1000)) 100
		recording "wild-b$run" $((run * 1000 + 900)) 100
		recording "calm-a$run" $((3000 + run)) 100
		recording "calm-b$run" $((3900 + run)) 100
	done
	[ "$(row ops growing .change,.verdict wild-a? --vs wild-b?)" = '30 unclear' ]
	[ "$(row ops growing .verdict calm-a? --vs calm-b?)" = more ]
	[ "$(row elapsed_time '' .verdict calm-a? --vs calm-b?)" = more ]
	[ "$(row ops growing .verdict wild-a? --vs wild-b5)" = unclear ]
	[[ $(zibs diff --symfs . calm-a? --vs calm-b?) != *'sampling error only'* ]]
}

@test "--fail-above exits 3 on what the evidence supports" {
	recording a 10000 10000
	recording b 12000 10000
	run -3 --separate-stderr zibs diff --symfs . --fail-above 10% a b
	[[ $stderr == *'regression: ops of growing, [jit]: +20.0%'* ]]
	run -0 --separate-stderr zibs diff --symfs . --fail-above 19 a b
	[[ $stderr == *'perhaps by more than that'* ]]
	zibs diff --symfs . --fail-above 0 b a
	zibs diff --symfs . --fail-above 0 a a
	zibs diff --symfs . a b
	recording a 1 10000
	recording b 60 10000
	[ "$(row ops growing .verdict a b)" = more ]
	zibs diff --symfs . --fail-above 5 a b
}

@test "--fail-above exits 4 on a total that is over the limit but not shown to be" {
	recording a 50 50
	recording b 60 50
	run -4 --separate-stderr zibs diff --symfs . --fail-above 5 a b
	[[ $stderr == *'perhaps a regression: ops in all: +10.0%'* ]]
	zibs diff --symfs . --fail-above 11 a b
}

@test "with one run a side, a change in time gives 4; with several, 3" {
	for event in kind=timer flags=0x4 'kind=other name=cycles'; do
		for run in 1 2 3 4 5; do
			recording "a$run" $((1000 + run)) 1000 "$event"
			recording "b$run" $((3000 + run)) 1000 "$event"
		done
		run -4 zibs diff --symfs . --fail-above 5 a1 b1
		[[ $output == *'perhaps a regression: elapsed time in all: +100.0%'* ]]
		run -3 zibs diff --symfs . --fail-above 5 a? --vs b?
		# Time that has only moved between functions raises no alarm.
		recording moved 1501 500 "$event"
		zibs diff --symfs . --fail-above 5 a1 moved
	done
	recording a 1000 1000 'kind=other name=instructions:u'
	recording b 3000 1000 'kind=other name=instructions:u'
	run -3 zibs diff --symfs . --fail-above 5 a b
}

@test "a run that failed or was cut short passes no gate, and raises no alarm" {
	recording good 1000 1000 '' 'machine status=0'
	recording crashed 100 100 '' 'machine status=139'
	recording cut 100 100
	for pair in 'good crashed' 'crashed good' 'crashed crashed'; do
		# shellcheck disable=SC2086
		run -1 zibs diff --symfs . --fail-above 5 $pair
		[[ $output == *'cannot judge: the command of crashed ended with status 139'* ]]
	done
	run -1 zibs diff --symfs . --fail-above 5 good cut
	[[ $output == *'good holds a whole command, and cut does not'* ]]
	zibs diff --symfs . --fail-above 5 good good
}

@test "a spoiled recording gives no estimate, and passes no gate" {
	recording a 1000 1000
	recording throttled 1000 1000 '' 'gap cause=0 count=1 ns=100000000'
	recording lossy 1000 1000 '' 'lost count=100'
	recording filtered 1000 1000 latency=128
	head -c -10 a >short
	for pair in 'a throttled:throttled' 'lossy a:were lost' 'a short:incomplete' \
		'filtered filtered:a filter'; do
		read -r old new <<<"${pair%:*}"
		[ "$(row ops '' .before,.after,.verdict "$old" "$new")" = 'null null null' ]
		run -1 --separate-stderr zibs diff --symfs . --fail-above 5 "$old" "$new"
		[[ $stderr == *"cannot judge ops: "*"${pair#*:}"* && $output != *growing* ]]
	done
	run -1 zibs diff --symfs . --fail-above 5 --where 'symbol == misspelt' a a
}

@test "unlike recordings and unclear sides are refused" {
	recording a 10 10
	recording user 10 10 flags=0x40
	recording timer 10 10 kind=timer
	printf 'machine source=perf\nevent\nsamples\n' | synthesize perf
	refused 1 'different filters: one has user code only' diff a user
	refused 1 'different events' diff a timer
	refused 1 'different sources' diff a --vs a perf
	refused 2 'which are the old' diff a user timer
	refused 2 'nothing to compare with' diff a
	refused 2 'nothing to compare with' diff a user --vs
	refused 2 'named twice' diff a a --vs user
	refused 2 'not a percentage' diff --fail-above -5 a a
}

@test "record keeps a command's CPU time and status" {
	needs_timer
	zibs record -q --source timer --all-user -- sleep 0.2
	run -7 zibs record -q --source timer --all-user -- sh -c "'$(dirname "$(command -v zibs)")/selftests/workloads/split' 300; exit 7"
	zibs diff --json >result
	jq -en 'input | .rows | map(select(.total) | {(.figure): .}) | add |
		.cpu_time.before < .elapsed_time.before / 2 and
		.cpu_time.after > .sampled_time.after / 3 and .sampled_time.after > 0' result
	jq -en 'input | .notes | any(contains("out.bin ended with status 7"))' result
	run -7 zibs record -q --source timer --all-user -p $$ -- sh -c 'exit 7'
	run -1 zibs diff --fail-above 5 out.bin out.bin
	[[ $output == *'cannot judge: the command of out.bin ended with status 7'* ]]
}

@test "every format says which side lost samples" {
	recording a 1000 1000
	recording lossy 1000 1000 '' 'lost count=3'
	for format in --limit=0 --csv --json; do
		run -0 zibs diff --symfs . "$format" a lossy
		[[ $output == *'After: Samples of ibs_op are missing: 2000 kept, 3 lost'* && $output != *Before:* ]]
	done
}
