#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Code that a loader or a packer has put into anonymous memory.

load synthetic

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -O1 -g -o copier "$BATS_TEST_DIRNAME/symbols/copier.c"
	cat >plugin.c <<-END
		static __attribute__((noinline)) void inner(void) { for (volatile int i = 0; i < 5000000; i++); }
		int turns = 1;
		void outer(void) { inner(); for (volatile int i = 0; i < 5000000; i++); }
	END
	gcc -O1 -g -shared -fPIC -Wl,-e,outer -o plugin.so plugin.c
}

teardown() {
	touch go
}

# record SCRIPT: in it, `await CONDITION` waits, and `rebuilt` tells whether zibs holds a file
# that it made from memory.
record() {
	needs_timer
	cp "$BATS_FILE_TMPDIR"/{copier,plugin.so} .
	rm -f 'done' go
	# shellcheck disable=SC2016 # for the inner shell
	zibs record --source timer --all-user -q -F 20000 -- timeout 60 sh -c '
		await() { until "$@"; do sleep 0.02; done; }
		rebuilt() { ls -l /proc/$zibs/fd 2>&1 | grep -q memfd:elf; }
		read -r _ _ _ zibs _ </proc/$PPID/stat
		'"$1" 3>&-
}

# The functions with over a tenth of the samples of a command.
hot() {
	zibs report --json -w "comm == $1" | jq -r '[.rows[] | select(.share > 10) |
		"\(.symbol) in \(.dso | sub(":[0-9]+]"; "]"))"] | sort | join(", ")'
}

# "NAME:DIGIT" for the copies' samples. The 16 bytes that one is in tell which loop it really ran.
loops() {
	zibs script --json -F symbol,ip -w 'comm == copier && symbol in (first, second)' |
		jq -sr 'map("\(.symbol):\(.ip[-2:-1])") | unique | join(" ")'
}

address_of() {
	nm "$2" | awk -v name="$1" '$3 == name { sub(/^0+/, ""); print "0x" $1 }'
}

@test "text that was copied to another address is the file's" {
	record './copier copy & await test -e done'
	[ "$(hot copier)" = 'first in copier' ]
}

@test "a copy in which one byte differs is not" {
	record './copier changed & await test -e done'
	[ "$(hot copier)" = 'null in [jit]' ]
}

# Each function runs between looks of the thread that watches, which sleeps after each look.
record_both() {
	export await_cpu_time
	# shellcheck disable=SC2016 # for the inner shell
	record './copier '"$1"' & pid=$!
		watcher() { status=$(grep -ls zibs-copies /proc/$zibs/task/*/status); }
		await watcher
		sleeps() { sed -n "s/^voluntary_ctxt_switches:\t//p" $status; }
		reached() { [ $(sleeps) -ge $1 ]; }
		looks() { await reached $(($(sleeps) + 5)); }
		child() { pid=$(pgrep -P $!); }
		for step in next last; do
			$await_cpu_time $pid; looks; $await_cpu_time $pid; looks; touch $step
			[ '"$1"'-$step != fork-next ] || await child
		done
		await test -e done'
}

@test "writable memory never gives one copy's name to the next" {
	record_both reuse
	[ "$(loops)" = 'first:0 second:2' ]
}

@test "nor when a child of the process replaces it" {
	record_both fork
	[ "$(loops)" = 'first:0 second:2' ]
}

@test "nor does memory that is made writable for a moment" {
	record "./copier swap & pid=\$!
		for step in next last; do $await_cpu_time \$pid; touch \$step; done; await test -e done"
	[[ $(loops) == ?(first:0 )second:2 ]]
}

@test "a library that a program loaded by itself has its file's symbols and lines" {
	record './copier load plugin.so & await test -e done'
	[ "$(hot copier)" = 'inner in plugin.so, outer in plugin.so' ]
	zibs report --sort line -w 'symbol == inner' | grep -F plugin.c:1
}

@test "without a file, it has its dynamic symbols and its unwind table, also after it has ended" {
	record 'cat plugin.so | ./copier stream & await test -e done; await rebuilt; touch go; wait'
	[ "$(hot copier)" = \
		"memory:copier+$(address_of inner plugin.so) in memory:copier, outer in memory:copier" ]
}

@test "a program that UPX packed is named, and has lines once it is unpacked" {
	local upx link

	upx=$("$BATS_TEST_DIRNAME/../vm/fetch" upx)/bin/upx
	for link in -pie -static; do
		gcc -O1 -g "$link" -o packed "$BATS_FILE_TMPDIR/plugin.c" -xc - <<-END
			#include <unistd.h>
			void outer(void);
			char filler[1 << 16] = { 1 };
			int main(void) { for (int i = 0; i < 10; i++) outer(); while (access("go", 0)) usleep(10000); }
		END
		cp packed plain
		"$upx" -qq -1 packed
		record './packed & await rebuilt; touch go; wait'
		[ "$(hot packed)" = "$(printf 'packed+%s in packed, packed+%s in packed' \
			"$(address_of inner plain)" "$(address_of outer plain)")" ]
		zibs report --sort line 2>&1 | grep -F 'it is packed; unpack it in place'
		"$upx" -qq -d packed
		[ "$(hot packed)" = 'inner in packed, outer in packed' ]
	done
}

@test "a packed Go program has the names of its runtime's table" {
	cp "$("$BATS_TEST_DIRNAME/../vm/fetch" pprof)/bin/pprof" .
	"$("$BATS_TEST_DIRNAME/../vm/fetch" upx)/bin/upx" -qq -1 pprof
	mkfifo never
	record './pprof never >/dev/null 2>&1 & exec 4>never; await rebuilt'
	zibs script --json -F symbol -w 'dso == pprof' |
		jq -se 'any(.symbol // "" | startswith("runtime."))'
}
