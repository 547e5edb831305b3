#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats
# Real binaries, built here and recorded by the timer.

load annotate

teardown() {
	[[ -z ${background-} ]] || { disown && kill -9 "$background"; }
	[[ -z ${map-} ]] || rm -f "$map"
}

# build SOURCE OUTPUT [OPTION...]
build() {
	gcc -O1 -o "$2" "$BATS_TEST_DIRNAME/symbols/$1.c" "${@:3}"
}

record() {
	zibs record --source timer --all-user -q "$@"
}

# A recording made into a pipe carries no names, so its reports read the binaries.
record_bare() {
	record -o - "$@" | cat >out.bin
}

# hot [OPTION...]: "SYMBOL in DSO" for each function with a tenth of the samples, sorted.
hot() {
	zibs report --json "$@" 2>errors |
		jq -r '[.rows[] | select(.share >= 10) | "\(.symbol) in \(.dso)"] | sort | join(", ")'
}

# reads EXPECTED [OPTION...]: with no warning.
reads() {
	run -0 hot "${@:2}"
	cat errors
	[ "$output" = "$1" ]
	[ ! -s errors ]
}

# unusable DSO REASON [OPTION...]: no names, and one warning.
unusable() {
	run -0 hot "${@:3}"
	cat errors
	[ "$output" = "null in $1" ]
	[[ $(<errors) == *"no function names for "*"$1: "*"$2"* ]]
	[ "$(wc -l <errors)" = 1 ]
}

needs_namespaces() {
	unshare --mount --pid --fork true || skip "this user cannot make namespaces"
}

@test "PIE, non-PIE and static executables" {
	for option in -pie -no-pie -static -Wl,-Ttext-segment=0x7000000,-z,noseparate-code; do
		build one program "$option"
		record -- ./program
		reads "hot in program"
	done
}

@test "two static functions of one name stay apart" {
	build one second.o -c -DSECOND
	build one program second.o
	record -- ./program
	reads "hot in program, hot in program"
}

@test "C++ is demangled, and overloads stay apart" {
	g++ -O1 -I"$BATS_TEST_DIRNAME/symbols" -o program -x c++ - <<-END
		#include "spin.h"
		namespace shop {
		template <class T> struct cart { __attribute__((noipa)) void add(T) const { spin(50); } };
		__attribute__((noipa)) void pay(int) { spin(50); }
		__attribute__((noipa)) void pay(const char *) { spin(50); }
		}
		int main() { shop::cart<long>().add(1); shop::pay(1); shop::pay(""); }
	END
	record -- ./program
	reads "shop::cart<long>::add(long) const in program, shop::pay(char const*) in program, shop::pay(int) in program"
}

@test "Rust's legacy and v0 names are demangled" {
	build one second.o -c -DSECOND -DNAME='"_RNvNtCs1234_4shop4cart5total"'
	build one program second.o -DNAME='"_ZN4shop4cart3add17h0123456789abcdefE"'
	record -- ./program
	reads "shop::cart::add in program, shop::cart::total in program"
}

@test "of aliases, the name that people write" {
	build one program -DNAME='"__impl_work"'
	offset=$(readelf -sW program | awk '$8 == "__impl_work" { print $2 }')
	text=$(readelf -SW program | sed -n 's/.* \.text *PROGBITS *\([0-9a-f]*\).*/\1/p')
	# One without a size does not displace one that has it.
	objcopy --add-symbol "label=.text:$((16#$offset - 16#$text)),global" program
	record -- ./program
	reads "__impl_work in program"

	printf '#include "spin.h"\n%s\n' 'void __impl_work(void) { spin(50); }
		void work(void) __attribute__((weak, alias("__impl_work")));
		int main(void) { work(); }' | gcc -I"$BATS_TEST_DIRNAME/symbols" -o program -x c -
	record -- ./program
	reads "work in program"
}

@test "assembly without a size, a label in a function, and code under no symbol" {
	build assembly program
	record -- ./program
	reads "null in program, sized in program, sizeless in program"
}

# stubs: "ADDRESS NAME" for each instruction of ./program's PLT stubs, as objdump names them.
stubs() {
	objdump -d --no-show-raw-insn program | awk -F '[<>:]' '/^[0-9a-f]+ </ { name = $2 }
		/^ +[0-9a-f]+:/ && name ~ /@plt$/ { gsub(/ /, "", $1); print "0x" $1, name }'
}

# The samples are made to order. A stub is one jump, which some CPUs retire together with the call
# before it, so that a timer's interrupt never finds it.
@test "PLT stubs of each layout" {
	for option in -Wl,-z,lazy -Wl,-z,now -Wl,-z,ibtplt; do
		build caller program -fno-builtin "$option"
		stubs >expected
		grep ' labs@plt' expected
		grep ' strlen@plt' expected
		while read -r address _; do
			echo "samples ip=$((base + address))"
		done <expected | synthesize_in program
		diff <(cut -d ' ' -f 2 expected) <(zibs script --csv -F symbol | tail -n +2)
	done
}

# In some kernels this function is one jump too. A child starts with no page of code mapped, so its
# first call is sure to fault there.
@test "the vDSO" {
	build caller program
	zibs record -q -e page-faults/period=1/u -- ./program
	zibs report --csv | grep -F ',clock_gettime,[vdso]'
}

@test "a linked library, then one library closed and another opened at its address" {
	build one libfirst.so -shared -fPIC -DNAME='"first"'
	build one libother.so -shared -fPIC -DNAME='"other"'
	gcc -o linked -L. -lfirst -Wl,-rpath,"$PWD"
	record -- ./linked
	reads "first in libfirst.so"

	build loader program
	record -- ./program ./libfirst.so ./libother.so >addresses
	[ "$(uniq addresses | wc -l)" = 1 ]
	reads "first in libfirst.so, other in libother.so"
}

@test "exec, with the same addresses before and after" {
	build one before -no-pie -DNAME='"early"'
	build one after -no-pie -DNAME='"later"'
	record -- ./before 50 ./after
	reads "early in before, later in after"
}

@test "a stripped function does not take its exported neighbour's name" {
	build one program -rdynamic -s
	record -- ./program
	[[ $(hot out.bin) =~ ^program\+0x[0-9a-f]+\ in\ program$ ]]
}

@test "a debug file is found by its link, also when installed after the run" {
	for id in sha1 none; do
		rm -rf .debug
		build one program -Wl,--build-id=$id
		objcopy --only-keep-debug program program.debug
		objcopy --strip-all --add-gnu-debuglink=program.debug program
		mv program.debug right
		build one program.debug -Wl,--build-id=$id -DNAME='"wrong"' -O2
		record -- ./program
		[[ $(hot out.bin) == program+0x* ]]
		install -D right .debug/program.debug
		reads "hot in program"
	done
}

@test "a debug file is found by its build id, through a link that is absolute within --symfs" {
	build one program -Wl,--build-id=0xabcdef0123456789
	mkdir -p root/usr/lib/debug/.build-id/ab
	objcopy --only-keep-debug program root/usr/program.debug
	ln -s /usr/program.debug root/usr/lib/debug/.build-id/ab/cdef0123456789.debug
	strip program
	record -- ./program
	reads "hot in program" --symfs root
}

@test "the recording carries its names: rebuilt or gone, the binary is not missed" {
	build one program
	record -- ./program
	build one program -DNAME='"new"' -O2
	reads "hot in program"
	rm program
	reads "hot in program"
}

@test "without names, a rebuilt binary gives none and a moved one is found by --symfs" {
	build one program
	record_bare -- ./program
	reads "hot in program"
	mkdir -p "tree/$PWD" flat
	cp program "tree/$PWD"
	mv program flat
	unusable program "not there; put the build that ran in a directory"
	build one program -DNAME='"new"' -O2
	unusable program "build id differs"
	reads "hot in program" --symfs tree
	reads "hot in program" --symfs flat/
}

@test "without a build id, the inode, size and time must match" {
	build one program -Wl,--build-id=none
	build one other -Wl,--build-id=none -DNAME='"new"'
	record_bare -- ./program
	reads "hot in program"
	cat other >program
	unusable program "inode, size or time differs"
}

@test "a binary replaced during the run never gives the new names to the old samples" {
	for id in sha1 none; do
		build one program -Wl,--build-id=$id
		build one next -Wl,--build-id=$id -DNAME='"new"' -O2
		run -0 record -- sh -c './program && mv next program && ./program'
		# The old one has its names if zibs got to open it in time.
		if [[ $output == *"no function names for $PWD/program"* ]]; then
			[ "$(hot out.bin)" = "new in program, null in program" ]
		else
			reads "hot in program, new in program"
		fi
	done
}

@test "a deleted binary is read through the process that still runs it" {
	build one program
	./program 60000 3>&- &
	background=$!
	until [[ /proc/$background/exe -ef program ]]; do :; done
	rm program
	record -p $background -- "$await_cpu_time" $background
	reads "hot in program"
}

@test "a FIFO, a device or a directory at the path is not opened" {
	build one program
	record_bare -- ./program
	for make in mkfifo 'ln -s /dev/zero' mkdir touch 'cp /etc/passwd'; do
		rm -r program
		$make program
		timeout 10 zibs report >/dev/null
		unusable program "not an ELF file"
	done
}

@test "a container's binary, after the container has gone" {
	needs_namespaces
	mkdir root
	build one root/inside -static
	record -- unshare --mount --pid --fork --root=root /inside 700
	reads "hot in inside"
}

@test "a container's binary and perf map, while it lives" {
	needs_namespaces
	mkdir -p root/tmp
	build jit root/inside -static
	unshare --mount --pid --fork --kill-child --root=root /inside compiled long >started 3>&- &
	background=$!
	until [[ -s started ]]; do :; done
	[ "$(<started)" = /tmp/perf-1.map ]
	pid=$(pgrep -P $background)
	record -p "$pid" -- "$await_cpu_time" "$pid"
	reads "compiled in [jit:$pid]"
}

@test "perf-PID.map names generated code, and is not needed afterwards" {
	build jit program
	map=$(record -- ./program 'LazyCompile:*add <b>.js:1')
	rm "$map"
	reads "LazyCompile:*add <b>.js:1 in [jit:${map//[^0-9]/}]"
}

@test "a missing perf map is explained, and one of a later process is refused" {
	build jit program
	map=$(record -- ./program 2>/dev/null)
	unusable "[jit:${map//[^0-9]/}]" "it has no $map; have the runtime write it"
	sleep 0.05
	echo '0 ffffffffffffff later' >"$map"
	unusable "[jit:${map//[^0-9]/}]" "is not from this run"
}
