#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats
# Source lines and inlined calls, against addr2line.

load annotate

teardown() {
	[[ -z ${server-} ]] || kill "$server"
}

# For each instruction of walk: its line, and the line in walk where that is another's.
expect_from() {
	addresses "$1" walk | while read -r address; do
		addr2line -sie "$1" "$address" | sed 's/ (disc.*//; s/.*:[0?]$//' | sed -n '1p; 1!{$p}' |
			paste -sd' '
	done >expected
	grep -q "^$(line_of innermost) $(line_of calls)$" expected
}

agrees() {
	zibs annotate walk --json "$@" |
		jq -r '.functions[0].instructions[] | [.line, .inlined_at | values] | join(" ")' |
		diff - expected
}

@test "gcc's and clang's DWARF 4 and 5" {
	for compiler in gcc clang; do
		for version in 4 5; do
			build_shop $compiler -O2 -gdwarf-$version
			sample_all_of shop
			expect_from shop
			agrees
			zibs script -w 'symbol == walk' -F line --json | jq -r '.line // ""' |
				diff - <(cut -d' ' -f1 expected)
		done
	done
}

@test "older and 64-bit DWARF, and units that refer to each other" {
	for options in -gdwarf-2 -gdwarf-3 '-gdwarf64 -gno-as-loc-support' '-flto -gdwarf-4 -gz'; do
		# shellcheck disable=SC2086 # several words
		build_shop gcc $options
		sample_all_of shop
		expect_from shop
		agrees
	done
}

# Its sections are large enough to be decompressed in pieces, and out of order.
# The addr2line of binutils 2.40 names the wrong file for a few lines, so LLVM's is asked.
@test "addresses all over a large program: zibs itself" {
	objcopy --compress-debug-sections=zlib "$(command -v zibs)" large
	readelf -S large | grep -q debug_info || skip 'zibs was built without -g'
	nm -S -t d large | awk '$3 ~ /^[tT]$/ && NR % 5 == 0 { print int($1 + $2 / 2) }' >middles
	awk -v base=$((base)) '{ print "samples ip=" base + $1 }' middles | synthesize_in large
	xargs printf '%x\n' <middles >chosen
	llvm-addr2line -se large <chosen | sed 's/ (disc.*//; s/.*:[0?]$//' >expected
	[ "$(grep -c '\.c:' expected)" -gt 200 ]
	zibs script -F line --json | jq -r '.line // ""' | diff - expected
	addr2line -aife large <chosen | awk '/^0x/ { getline; print }' | sort -u >innermost
	zibs export -f folded -o - | sed 's/.*;//; s/ [0-9]*$//; s/\..*//' | sort -u |
		diff - <(sed 's/\..*//' innermost | sort -u)
}

@test "each of a function's many inlined calls has its own line" {
	{
		echo 'volatile long v; static inline __attribute__((always_inline)) void add(int k) { v = k; }'
		echo 'int main(void) {'
		seq -f 'add(%g);' 2000
		echo '}'
	} >many.c
	gcc -g -o many many.c
	echo "samples ip=$((base + $(addresses many main | head -1)))" | synthesize_in many
	zibs annotate main --json | jq -r '.functions[0].instructions[].inlined_at // empty' | uniq |
		diff - <(seq -f 'many.c:%g' 3 2002)
}

@test "lines need no .debug_info, and a damaged section is named as the cause" {
	build_shop gcc -gdwarf-5 -gz
	synthesize_shop
	damage() {
		dd if=/dev/zero of=shop bs=1 count=16 conv=notrunc status=none \
			seek=$((0x$(objdump -h shop | awk -v name="$1" '$2 == name { print $6 }') + 24))
	}
	damage .debug_info
	run -0 --separate-stderr zibs report --sort line
	[[ $output == *"$(line_of innermost)"* && -z $stderr ]]
	damage .debug_line
	run -0 --separate-stderr zibs report --sort line
	[[ $stderr == *"no source lines for $PWD/shop: a section of its debug info is damaged"* ]]
}

@test "a compressed line table with any byte changed gives no lines" {
	local start size

	build_shop gcc -gdwarf-5 -gz
	synthesize_shop
	cp shop sound
	read -r start size < <(readelf -SW shop |
		sed -n 's/.*\.debug_line  *PROGBITS *[^ ]* \([^ ]*\) \([^ ]*\).*/0x\1 0x\2/p')
	for ((at = start + size / 2; at < start + size; at += 11)); do
		cp sound shop
		printf '%b' "\\x$(printf %x $(($(od -An -tu1 -j $at -N 1 sound) ^ 4)))" |
			dd of=shop bs=1 seek=$at conv=notrunc status=none
		run -0 --separate-stderr zibs report --sort line
		[[ $output != *shop.c:* && $stderr == *'is damaged'* ]]
	done
}

# gold leaves the debug info of such code at its offset in its section, which may be live code's.
@test "code that the linker dropped lends no line and no inlined call" {
	dead_functions() {
		for function in {1..40}; do
			echo "void dead$1$function(void) { $(printf 'unused(%s); ' {1..20}) }"
		done
	}
	unused='static inline __attribute__((always_inline)) void unused(int k) { v += k; }'
	{
		printf '%s\n' '__asm__(".fill 64, 1, 0x90");' 'extern volatile long v;' "$unused"
		dead_functions a
	} >dead.c
	{
		printf '%s\n' 'volatile long v;' "$unused"
		echo 'static inline __attribute__((always_inline)) void add(int k) { v = k; }'
		echo '__attribute__((section(".text.live"))) int main(void) { add(1); add(2); add(3); }'
		dead_functions b
	} >live.c
	clang -O1 -g -fuse-ld=gold -Wl,--gc-sections -o live dead.c live.c
	[[ $(nm live) != *dead* ]]
	for address in $(addresses live main); do
		echo "samples ip=$((base + address))"
	done | synthesize_in live
	[ "$(zibs script -F line --json | jq -r '.line // empty' | sort -u | xargs)" = 'live.c:3 live.c:4' ]
	[ "$(zibs export -f folded -o - | sed 's/^[^;]*;//; s/ .*//' | sort | xargs)" = 'main main;add' ]
}

@test "a build id of 9 bytes, which ld does not pad" {
	build_shop gcc -Wl,--build-id=0x0123456789abcdef01
	synthesize_shop
	run -0 --separate-stderr zibs report --sort line
	[[ $output == *"$(line_of innermost)"* && -z $stderr ]]
}

@test "compressed sections, a debug file, and what dwz moved to a third" {
	build_shop
	sample_all_of shop
	expect_from shop
	cp shop whole
	for method in zlib zlib-gnu; do
		objcopy --compress-debug-sections=$method whole shop
		agrees
	done
	objcopy --only-keep-debug whole shop.debug
	cp shop.debug twin.debug
	dwz -m common.debug -M common.debug shop.debug twin.debug
	objcopy --strip-debug --add-gnu-debuglink=shop.debug whole shop
	agrees
	zibs annotate walk | grep -F "with_tax, at $(line_of calls)"
	zibs archive

	rm common.debug
	mkfifo common.debug
	run -0 timeout 10 zibs annotate walk
	[[ $output == *"the part of its debug info in common.debug is missing"* ]]
	rm shop ./*.debug
	agrees out.zip
}

@test "-gsplit-dwarf: inlined calls need the .dwo file, and lines do not" {
	for options in 'gcc -gdwarf-4' 'gcc -gdwarf-5' 'clang -gdwarf-5'; do
		# shellcheck disable=SC2086 # two words
		build_shop $options
		expect_from shop
		# shellcheck disable=SC2086
		build_shop $options -gsplit-dwarf
		sample_all_of shop
		agrees
		for file in *.dwo; do
			rm "$file"
			mkfifo "$file"
		done
		timeout 10 zibs report --sort line | grep -F "$(line_of innermost)"
		rm ./*.dwo
	done
}

@test "line sorts, filters and prints; namesakes in two directories stay apart" {
	build_shop
	synthesize_shop
	[ "$(zibs report --sort srcline --csv | cut -d, -f1,3 | paste -sd' ')" = \
		"samples,line 120,$(line_of innermost) 40,$(line_of decides) 40,$(line_of misses)" ]
	[ "$(zibs report --sort line --weight latency --json | jq -r '.rows[0].line')" = "$(line_of misses)" ]
	[ "$(zibs script --where "line == $(line_of misses) && l1_miss" | wc -l)" = 30 ]
	[ "$(zibs script --where 'line ~ *.h:*' | wc -l)" = 120 ]

	for name in main other; do
		mkdir $name
		echo "int $name(void) { return 0; }" >$name/util.c
	done
	gcc -g -o twins main/util.c other/util.c
	sample_all_of twins
	[ "$(zibs report --sort line --csv | grep -c ,util.c:1,)" = 2 ]
}

@test "a real run of a program that is not position-independent" {
	needs_timer
	gcc -O1 -g -no-pie -o program "$BATS_TEST_DIRNAME/symbols/one.c"
	zibs record --source timer --all-user -q -- ./program
	[[ $(zibs report --sort line --json | jq -r '.rows[0].line') == spin.h:13 ]]
}

@test "a kernel's lines come from its vmlinux" {
	mkdir boot
	gcc -g -O1 -fno-pie -no-pie -mcmodel=kernel -nostdlib -Wl,--build-id,-Ttext=0xffffffff81000000 \
		-e main -o boot/vmlinux -x c - <<<$'int early(void) { return 1; }\nint main(void) { return 0; }'
	synthesize out.bin <<-END
		event
		map pid=0xffffffff at=0xffffffffa0000000 name=[kernel] file=boot/vmlinux executable=1
		samples ip=0xffffffffa0000006 flags=2
	END
	run -0 zibs report --sort line
	[[ $output == *"no source lines for [kernel]: its vmlinux is not here"* ]]
	zibs report --sort symbol,line --csv --symfs boot | grep -F ',main,<stdin>:2,'
	zibs archive --symfs boot
	rm -r boot
	zibs annotate out.zip | grep -E 'ffffffff81000006 +mov'
}

@test "without debug info, one warning says how to get lines" {
	build_shop
	synthesize_shop
	strip --strip-debug shop
	run -0 --separate-stderr zibs report --sort line
	[[ $output == *"200  100.00%"*"[unknown]"* ]]
	[ "$stderr" = "zibs: warning: no source lines for $PWD/shop: it has no debug info; build it with -g, or install its debug package" ]
}

# Serves ./served on a free $port of the loopback address, and logs each request.
start_server() {
	busybox httpd -f -vv -p 127.0.0.1:0 -h served 2>requests 3>&- &
	server=$!
	for _ in {1..200}; do
		inode=$(readlink "/proc/$server"/fd/* | sed -n 's/^socket:\[\(.*\)\]/\1/p' | tail -1)
		port=$(awk -v inode="$inode" '$10 == inode && $4 == "0A" { sub(/.*:/, "0x", $2); print $2 }' /proc/net/tcp)
		((port)) && port=$((port)) && return
		sleep 0.02
	done
	false
}

@test "debuginfod is asked under --debuginfod, and never otherwise" {
	build_shop
	synthesize_shop
	expect_from shop
	id=$(readelf -n shop | awk '/Build ID/ { print $3 }')
	objcopy --only-keep-debug shop debuginfo
	strip shop
	install -D -t "served/buildid/$id" debuginfo
	mv shop "served/buildid/$id/executable"
	mkdir -p "served/buildid/$id/source$PWD"
	mv src "served/buildid/$id/source$PWD"
	start_server
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1

	for command in 'report --sort line' 'script -F +line' annotate archive; do
		# shellcheck disable=SC2086 # several words
		zibs $command || true
	done
	run ! grep url: requests
	[ ! -e cache ]

	agrees --debuginfod
	grep "url:/buildid/$id/debuginfo" requests
	DEBUGINFOD_URLS='' zibs annotate walk "--debuginfod=http://127.0.0.1:$port" | grep -F 'order = order->next;'
	DEBUGINFOD_URLS='' refused 2 "no server to ask" report --debuginfod

	# What a server sends is checked as any other file is.
	rm -rf cache
	cp /bin/true "served/buildid/$id/executable"
	refused 1 "no sample of ibs_op is in a function that has a name" annotate --debuginfod
}
