#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets $stderr
# Profiles for compilers, read by the real ones. `step` records every op, so the counts are exact.

load annotate
load ../shown/shown.sh

source=$BATS_TEST_DIRNAME/../workloads/dispatch.c
clang=(clang -O2 -gline-tables-only -fdebug-info-for-profiling)

# trace PROGRAM [RECORDING [TURNS]]
trace() {
	run step --ops "${2:-out.bin}" "$1" "${3:-800}" stop
	((status != 77)) || skip "ptrace is not allowed here"
	((status == 0))
}

# offset FUNCTION MARK: of that line from the function's first.
offset() {
	echo $(($(sed -n "\|/\* $2 \*/|=" "$source") - $(sed -n "/^static.* $1(/=" "$source")))
}

# has FUNCTION MARK TEXT: out.prof has that of the line, with any discriminator.
has() {
	sed -n "/^$1:/,/^[^ ]/p" out.prof | grep -Ex " $(offset "$1" "$2")(\.[0-9]+)?: $3"
}

has_the_loop() {
	has dispatch calls '800 often:600 seldom:200'
	grep -Ex 'dispatch:[0-9]+:1' out.prof
}

@test "llvm: exact counts of lines and calls, despite fused ops, double ops and microcode" {
	"${clang[@]}" -o app "$source"
	trace ./app
	zibs export -f llvm
	has_the_loop
	has dispatch cold 0
	has dispatch rare 'publish:[1-9][0-9]*'
	grep -Ex "  $(offset publish inlined): 100" out.prof
	has often multiplies 600
	has seldom divides 200
	has add_up vectorised 800
	run -1 grep ^never out.prof
}

@test "llvm: clang promotes the indirect call, and weighs the branches" {
	"${clang[@]}" -o app "$source"
	trace ./app
	zibs export -f llvm
	"${clang[@]}" -Werror -fprofile-sample-use=out.prof -S -emit-llvm -o guided.ll "$source"
	grep -E 'icmp eq .* @often' guided.ll
	grep -E '"branch_weights", i32 (10[01], i32 70[01]|70[01], i32 10[01])\}' guided.ll
}

# read_by GCC...: the counts that it gave to the blocks of dispatch(), and where it put the function.
read_by() {
	"$@" -O2 -g1 -c -o app.o "$source"
	gcc -o app app.o
	trace ./app
	zibs export -f gcc
	"$@" -O2 -g1 -fauto-profile -fno-unroll-loops -fno-tracer -dA -S -o guided.s "$source"
	sed -n '/^dispatch:/,/\.size/s/^# BLOCK.* count:\([0-9]*\) .*/\1/p' guided.s | tee counts
	grep -x 800 counts
	grep -x 100 counts
	sed '/^dispatch:/q' guided.s | grep -E '^\s\.(section|text)' | tail -1 | grep -F .text.hot
}

@test "gcc: it counts the blocks, and calls the function hot" {
	read_by gcc
}

@test "gcc: so does gcc 14, which reads discriminators" {
	read_by "$("$BATS_TEST_DIRNAME/../vm/fetch" gcc-14)/usr/bin/x86_64-linux-gnu-gcc-14"
}

@test "bolt: exact edges, which BOLT matches to a static function with a namesake, and acts on" {
	echo 'static void __attribute__((used)) dispatch(void) {}' >namesake.c
	"${clang[@]}" -Wl,-q -o app namesake.c "$source"
	trace ./app
	zibs export -f bolt
	grep -Ex '1 dispatch/2 [0-9a-f]+ 1 often/1 0 600 600' out.fdata
	# One branch has both: it is taken, and it is not.
	[ "$(awk '$2 == "dispatch/2" && $8 ~ /^[17]00$/ { sum[$3] += $8 }
		END { for (at in sum) if (sum[at] == 800) print "both" }' out.fdata)" = both ]

	llvm-bolt-19 app -o bolted -data out.fdata -reorder-blocks=ext-tsp -dyno-stats >log 2>&1
	run -1 grep -i 'stale\|invalid' log
	grep -E ' 80[01] : indirect calls' log # and perhaps printf()
	grep -E ' taken branches \(-[0-9.]+%\)' log
	[ "$(./bolted 800)" = "$(./app 800)" ]
}

@test "order: lld puts the densest function first, and one that never ran last" {
	"${clang[@]}" -ffunction-sections -c -o app.o "$source"
	clang -o app app.o
	trace ./app
	zibs export -f order
	[ "$(head -1 out.order)" = often ]
	clang -fuse-ld=lld -Wl,--symbol-ordering-file=out.order,--no-warn-symbol-ordering -o ordered app.o
	diff <(nm -n ordered | grep -owE 'often|seldom|dispatch|add_up|never') \
		<(grep -xE 'often|seldom|dispatch|add_up' out.order && echo never)
}

@test "pprof: Go inlines the hot call, and not the cold one" {
	local go lines

	needs_timer
	GOROOT=$("$BATS_TEST_DIRNAME/../vm/fetch" go-1.23)
	export GOROOT GOCACHE=$GOROOT/objects
	go=$GOROOT/bin/go
	cp "$BATS_TEST_DIRNAME/pgo/main.go" .
	"$go" build -o app main.go
	zibs record -q --source timer --all-user -g -- ./app
	zibs export -f pprof -o default.pgo
	"$go" tool compile -p main -m main.go >plain
	run -1 grep 'inlining call to stir' plain
	lines=$("$go" tool compile -p main -m -pgoprofile default.pgo main.go |
		awk -F: '/inlining call to stir/ { print $2 }')
	grep -x "$(sed -n '\|// hot|=' main.go)" <<<"$lines"
	run -1 grep -x "$(sed -n '\|// cold|=' main.go)" <<<"$lines"
}

@test "the manual's page leads to a guided build" {
	needs_timer
	cp "$source" app.c
	shown_run "$BATS_TEST_DIRNAME/../../Documentation/tasks/pgo.md" host
}

@test "recordings merge by build id, whatever the path; another build stays out" {
	mkdir a b c
	"${clang[@]}" -o a/app "$source"
	cp a/app b/renamed
	"${clang[@]}" -no-pie -o c/app "$source"
	trace a/app a.bin 480
	trace b/renamed b.bin 320
	trace c/app c.bin 400
	run -0 zibs export -f llvm a.bin b.bin c.bin
	[[ $output == *'are left out; --binary chooses it'*'in 2 recordings'* ]]
	has dispatch calls '800 often:600 seldom:200'

	zibs export -f llvm --binary "$(readelf -n c/app | awk '/Build ID/ { print $3 }')" ./?.bin
	has dispatch calls '400 often:300 seldom:100'
	mv c/app elsewhere
	refused 1 'it is not there' export -f llvm c.bin
	zibs export -f llvm --binary ./elsewhere ./?.bin
	has dispatch calls '400 often:300 seldom:100'
	refused 1 'no sample is of this build of ./elsewhere' export -f llvm --binary ./elsewhere a.bin
}

@test "samples of different CPUs and periods add up; a timer's join none of IBS" {
	local ip

	"${clang[@]}" -o app "$source"
	ip=$(addresses app often | while read -r address; do echo $((base + address)); done)
	for machine in zen2:1000 zen5:3000; do
		{
			echo "machine cpu=${machine%:*}"
			echo "event period=${machine#*:}"
			echo 'event kind=timer beside=1'
			echo "map at=$base size=0x1000000 executable=1 file=$PWD/app"
			xargs printf 'samples count=100 ip=%s\n' <<<"$ip" | sed '$s/$/ op_data=0x2c00000000/'
			xargs printf 'samples count=77 event=1 ip=%s\n' <<<"$ip"
		} | synthesize "${machine%:*}.bin"
	done
	xargs printf 'samples count=50 ip=%s\n' <<<"$ip" | synthesize_in app kind=timer
	run -0 zibs export -f llvm out.bin zen2.bin zen5.bin
	[[ $output == *'out.bin is left out'*'the samples suffice'* && $output != *rough* ]]
	has often multiplies 400000

	run -0 zibs export -f llvm
	[[ $output == *'follow time rather than executions, and have no branches'* ]]
	has often multiplies 50000
}

@test "a loop stays hot although a timer's samples all land in one of its blocks" {
	"${clang[@]}" -o app "$source"
	echo "samples count=1000 ip=$((base + $(objdump --disassemble=dispatch app |
		sed -n 's/^ *\([0-9a-f]*\):.*call *\*.*/0x\1/p')))" | synthesize_in app kind=timer
	zibs export -f llvm
	has dispatch calls '[3-9][0-9]{4}'
}

@test "a stripped library, with a separate debug file" {
	"${clang[@]}" -shared -fPIC -Dmain=start -Wl,-q -o whole.so "$source"
	objcopy --only-keep-debug whole.so libapp.debug
	objcopy --strip-all --add-gnu-debuglink=libapp.debug whole.so libapp.so
	echo 'int start(int, char **); int main(int n, char **v) { return start(n, v); }' >main.c
	clang -o app main.c "$PWD/libapp.so"
	trace ./app
	zibs export -f llvm
	has_the_loop
	zibs export -f bolt --binary ./whole.so
	grep -Ex '1 dispatch/1 [0-9a-f]+ 1 often/1 0 600 600' out.fdata
}

@test "a binary that lacks something gets the flag for it" {
	clang -O2 -o app "$source"
	trace ./app out.bin 8
	refused 1 '-gline-tables-only -fdebug-info-for-profiling' export -f llvm
	refused 1 'build it with -g1' export -f gcc
	refused 1 '-Wl,-q' export -f bolt
	clang -O2 -gline-tables-only -o app "$source"
	trace ./app out.bin 8
	refused 1 '-fdebug-info-for-profiling' export -f llvm
	[ ! -e out.prof ]
	clang -O2 -g -o app "$source"
	trace ./app out.bin 8
	zibs export -f llvm 2>&1 | grep 'no discriminators.*-fdebug-info-for-profiling'
	zibs export -f gcc 2>&1 | grep 'gcc did not build'
}

@test "samples that are no fair draw of what ran are refused" {
	synthesize_ops out.bin latency=128
	refused 1 'would mislead a compiler' export -f llvm
	for event in kind=fetch 'kind=other name=cache-misses'; do
		printf 'event %s\nsamples\n' "$event" | synthesize out.bin
		refused 1 'would mislead a compiler' export -f bolt
	done
	synthesize_ops
	refused 2 'the other code never runs' export -f gcc -w 'pid == 100 && load'
	refused 1 'no sample lies in a program' export -f order -w 'pid == 100'
	refused 2 'takes no --binary' export -f svg --binary app
}

@test "too few samples: it says how much longer to record, and that much suffices" {
	local ip

	"${clang[@]}" -o app "$source"
	ip=$((base + $(addresses app often | head -1)))
	echo "samples count=16 ip=$ip" | synthesize_in app
	zibs export -f order 2>&1 | grep 'too few.* 10.0%.* at least 4.0 times as long, which adds 4[78]'
	echo "samples count=64 ip=$ip" | synthesize_in app
	zibs export -f order 2>&1 | grep 'the samples suffice'
}
