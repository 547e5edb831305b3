#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats

load annotate

# chosen ARGUMENT...: the functions that annotate picks, sorted.
chosen() {
	zibs annotate --json "$@" | jq -r '[.functions[].symbol] | sort | join("; ")'
}

@test "each line and instruction has its figures, and the missing line is on top" {
	build_shop
	synthesize_shop
	run -0 --separate-stderr zibs annotate
	[ -z "$stderr" ]
	[[ ${lines[0]} == "Note: settle has 100% of all mispredictions"* ]]
	[[ ${lines[1]} == "walk in shop (shop.c:"*"): 160 samples, 80.00% of ops, 100.00% of latency" ]]
	[[ ${lines[4]} =~ ^\ +40\ +25.00%\ +100.00%\ +75.00%\ +300(.0)?\ +dram\ 75%\ +$(line_of misses)\ +order\ = ]]
	[[ ${lines[5]} =~ ^\ +120\ +75.00%\ +0.00%\ +l1\ 100%\ +$(line_of innermost)\ +with_tax,\ at\ $(line_of calls) ]]
	grep -E 'dram 75% +[0-9]+ +order = order->next;.* mov \(%r..\), %r..  # struct order.next$' <<<"$output"
	grep -E 'call 0x[0-9a-f]+ <settle>$' <<<"$output"
	grep -E 'jnz 0x[0-9a-f]+ <walk\+0x[0-9a-f]+>$' <<<"$output"

	run -0 zibs annotate --weight mispredictions --intel
	grep -E "40 +100.00% +10 +25.00% +$(line_of decides)" <<<"$output"
	grep -E 'test dil, 0x1$' <<<"$output"
	grep -F '<exit@plt>' <<<"$output"
}

@test "instructions start where objdump's do, and calls without a PLT are named" {
	build_shop gcc -O2 -fno-plt
	sample_all_of shop
	for function in walk settle; do
		zibs annotate $function --json | jq -r '.functions[0].instructions[].address' |
			diff - <(addresses shop $function)
	done
	zibs annotate settle | grep -E 'call \*0x[0-9a-f]+\(%rip\) <exit@got>'
}

@test "CSV and JSON have the report's figures for each line, also over two recordings" {
	build_shop
	synthesize_shop
	cp out.bin again.bin
	figures='map(select(.samples > 0) | {line, samples, share, miss_rate, mean_miss_latency}) | sort'
	diff <(zibs annotate --limit 0 --json out.bin again.bin | jq "[.functions[].lines[]] | $figures") \
		<(zibs report --sort line --json out.bin again.bin | jq ".rows | $figures")
	zibs annotate walk --csv >code.csv
	zibs annotate walk --csv --source >source.csv
	[ "$(sqlite3 :memory: '.import --csv code.csv code' '.import --csv source.csv source' \
		'select count(*), sum(samples) from code' \
		"select line, local_share + 0, level, level_rate + 0 from source where load_misses = '30'")" = \
		"$(addresses shop walk | wc -l)|160"$'\n'"$(line_of misses)|25.0|dram|75.0" ]
}

@test "any terminal is fitted, and a narrow one has source above its code" {
	build_shop
	synthesize_shop
	for width in 60 80 120; do
		NO_COLOR=1 on_terminal $width 'PAGER= zibs annotate' >screen
		[ "$(wc -L <screen)" -le $width ]
	done
	grep -E 'order = order->next;.* mov ' screen
	on_terminal 80 'NO_COLOR=1 PAGER= zibs annotate' | grep -A1 ': order = order->next;' | grep -E '25.00% .* mov '
}

@test "a long function is folded, and its shares still add up" {
	{
		echo 'volatile int sink; int main(void) {'
		seq -f 'sink = %g;' 200
		echo '}'
	} >long.c
	gcc -g -o long long.c
	mapfile -t all < <(addresses long main)
	synthesize_in long <<<"samples count=999 ip=$((base + all[100]))"$'\n'"samples ip=$((base + all[180]))"
	for listing in '' --source; do
		zibs annotate $listing >folded
		[ "$(grep -c 'sink = ' folded)" = 9 ]
		grep -E '^ +1 +0.10% +\([0-9]+ more ' folded
		[ "$(zibs annotate $listing --full | grep -c 'sink = ')" = 202 ]
	done
}

@test "C++ names, namesakes, patterns, inlined functions and near misses" {
	g++ -O1 -g -o shop -x c++ - <<-END
		#define KEPT __attribute__((noipa))
		volatile int sink;
		namespace shop {
		template <class T> struct cart { KEPT void add(T) const { sink = 1; } };
		KEPT void pay(int) { sink = 2; }
		KEPT void pay(const char *) { sink = 3; }
		KEPT void add() { sink = 4; }
		inline void refund() { sink = 5; }
		}
		KEPT void add() { shop::refund(); }
		int main() { shop::cart<long>().add(1); }
	END
	sample_all_of shop
	[ "$(chosen add)" = "add()" ]
	[ "$(chosen cart::add)" = "shop::cart<long>::add(long) const" ]
	[ "$(chosen pay)" = "shop::pay(char const*); shop::pay(int)" ]
	[ "$(chosen 'shop::pay(char const *)')" = "shop::pay(char const*)" ]
	[ "$(chosen _ZN4shop3payEi)" = "shop::pay(int)" ]
	[ "$(chosen 'shop::*add')" = "shop::add(); shop::cart<long>::add(long) const" ]
	[ "$(chosen refund)" = "add()" ]
	zibs annotate pay --limit 1 | grep -F "1 more that match are left out"
	refused 1 "did you mean pay?" annotate pya
	refused 1 "did you mean shop::refund?" annotate shop::refnd
	refused 2 "second function" annotate add pay
	refused 1 "cannot open lost.bin" annotate add lost.bin
}

@test "a function is not taken for the program of its name, nor a recording for a function" {
	build_shop
	synthesize_shop
	cp shop settle
	mv out.bin run
	[ "$(chosen settle run)" = settle ]
	[ "$(chosen run)" = walk ]
	[ "$(chosen - settle <run)" = settle ]
}

@test "source that has moved, is newer, is shorter or is no text" {
	build_shop
	synthesize_shop
	mkdir moved
	mv src moved
	run -0 zibs annotate walk
	[[ $output == *"$PWD/src/shop.c is not there"*"--source-dir"*"$(line_of misses)"* ]]
	for option in --source-dir=moved --source-dir=moved/src/ "--source-map=$PWD/src/=moved/src"; do
		run -0 zibs annotate walk "$option"
		[[ $output == *"is read from moved/src/shop.c"*"order = order->next;"* ]]
		[[ $output != *newer* && $output != *missing* ]]
	done
	zibs annotate walk "--source-map=$PWD/sr=moved/src" | grep -F "is not there"
	refused 2 "not a directory" annotate --source-dir nowhere
	refused 2 "has no '='" annotate --source-map moved

	mv moved/src .
	touch -d '1 minute' src/shop.c
	zibs annotate walk | grep -F "shop.c is newer than the binary"
	echo >src/shop.c
	zibs annotate walk | grep -F "shop.c is shorter than the file that was compiled"
	cp shop src/shop.c
	zibs annotate walk | grep -F "shop.c is not text"
}

@test "source with CRLF, Latin-1 and escapes stays text" {
	build_shop
	synthesize_shop
	sed -i 's/misses/\x1b[31m caf\xe9 "x",/; s/$/\r/' src/shop.c
	for format in '' --source --csv --json; do
		zibs annotate $format >shown 2>&1
		grep -F 'order->next' shown
		iconv -f utf-8 shown >/dev/null
		run ! grep $'[\x1b\r]' shown
	done
}

@test "without debug info there is assembly, and without the binary offsets" {
	build_shop
	synthesize_shop
	strip --strip-debug shop
	run -0 zibs annotate walk --source
	[[ $output == *"it has no debug info; build it with -g"*"dram 75%"*"mov ("* ]]
	synthesize_ops
	run -0 zibs annotate chase --symfs .
	[[ $output == *"No instructions for [jit:100]: it was made in memory"*"dram 100%"*2004* ]]
}

@test "timer samples, filters and fetches say what they cannot" {
	build_shop
	synthesize_shop kind=timer
	run -0 zibs annotate
	[[ $output == *"Timer samples know no misses"*"80.00% of CPU time"* && $output != *Latency* ]]
	refused 1 "have no latency_share" annotate --weight latency
	refused 1 "no samples to annotate" annotate --where 'cpu == 7'

	synthesize_shop latency=128
	run -0 zibs annotate
	[[ $output == *"Rates and totals would be wrong"*" dram "* ]]
	[[ $output != *"Miss rate"* && $output != *"dram 75%"* ]]

	synthesize_in shop kind=fetch <<<"samples count=20 ip=$(($(ip_of innermost) + 1)) $fetched"
	zibs annotate | grep -E "20 +100.00% +100.00% +10.* $(line_of innermost)"
}
