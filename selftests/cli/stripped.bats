#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats
# Binaries whose symbols or debug info are missing, packed or kept elsewhere.

load annotate

# by_function [OPTION...]: "SYMBOL SAMPLES" for each row, sorted.
by_function() {
	zibs report --json "$@" | jq -r '.rows[] | "\(.symbol) \(.samples)"' | sort
}

# address_in PROGRAM FUNCTION
address_in() {
	printf '0x%x\n' "0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')"
}

# Each instruction's line, inlined function and place of inlining.
origins() {
	zibs annotate walk --json "$@" | jq -c '.functions[0].instructions[] | [.line, .inlined, .inlined_at]'
}

@test "without symbols each function has the samples that it has with them" {
	for compiler in gcc clang; do
		build_shop $compiler -O2
		sample_all_of shop
		by_function -w 'symbol == walk || symbol == settle || symbol == main' |
			while read -r name samples; do
				echo "shop+$(address_in shop "$name") $samples"
			done >expected
		[ "$(wc -l <expected)" = 3 ]
		strip shop
		by_function | grep -xFf expected | diff - <(sort expected)
	done
	zibs report | grep -F '% has no symbol, above all in shop: install its debug package'
}

@test "such a function can be selected, annotated and exported" {
	build_shop
	synthesize_shop
	walk=shop+$(address_in shop walk)
	addresses shop walk >expected
	strip shop
	[ "$(by_function -w "symbol == $walk")" = "$walk 160" ]
	zibs annotate "$walk" --json | jq -r '.functions[0].instructions[].address' | diff - expected
	zibs export --format folded -o - | grep -F "$walk "
}

@test "its name has the address as linked, and is kept in the recording" {
	needs_timer
	for option in -pie -no-pie -static; do
		gcc -O1 $option -o program "$BATS_TEST_DIRNAME/symbols/one.c"
		hot=program+$(address_in program hot)
		strip program
		zibs record --source timer --all-user -q -- ./program
		rm program
		[ "$(zibs report --json | jq -r '.rows[0].symbol')" = "$hot" ]
	done
}

@test "diff keeps such functions apart within a build, and joins them across builds" {
	rows() {
		zibs diff --csv "$@" | grep '^ops,' | grep -o 'shop+[^,]*' | sort | xargs
	}
	for level in 1 2; do
		build_shop gcc -O$level
		synthesize_shop
		apart=$(printf 'shop+%s\n' "$(address_in shop walk)" "$(address_in shop settle)" | sort | xargs)
		mv out.bin $level.bin
		strip shop
		[ $level = 2 ] || install -D shop old/shop
	done
	cp 2.bin again.bin
	[ "$(rows 2.bin again.bin)" = "$apart" ]
	[ "$(rows --symfs old 1.bin 2.bin)" = 'shop+*' ]
}

@test "MiniDebugInfo names what .dynsym does not" {
	build_shop
	synthesize_shop
	by_function >expected
	objcopy --only-keep-debug shop mini
	objcopy --strip-all --keep-symbol=walk --keep-symbol=settle mini
	xz mini
	strip shop
	objcopy --add-section .gnu_debugdata=mini.xz shop
	by_function | diff - expected
	truncate -s -40 mini.xz
	objcopy --update-section .gnu_debugdata=mini.xz shop
	[ "$(by_function | grep -c '^shop+0x')" = 2 ]
}

@test "zstd sections, and the supplementary file of dwz -5" {
	build_shop gcc -O2
	sample_all_of shop
	origins >expected
	grep -F price.h expected
	cp shop plain
	objcopy --compress-debug-sections=zstd shop
	readelf -t shop | grep -F ZSTD
	origins | diff - expected

	cp plain shop
	dwz -5 -m common -M "$PWD/common" shop plain
	readelf --debug-dump=abbrev shop | grep -F DW_FORM_ref_sup4
	origins | diff - expected
	objcopy --compress-debug-sections=zlib shop
	origins | diff - expected
	zibs archive
	rm common
	zibs annotate walk | grep -F "the part of its debug info in $PWD/common is missing"
	zibs annotate walk out.zip | grep -F price.h
}

@test "a .dwp package stands in for the .dwo files, and an archive for either" {
	mkdir src
	cp "$BATS_TEST_DIRNAME"/annotate/{shop.c,price.h} src
	echo 'int early(int number) { return number * 3; }' >early.c
	for tools in 'gcc 4 dwp' 'clang 4 llvm-dwp' 'clang 5 llvm-dwp'; do
		read -r compiler version packer <<<"$tools"
		"$compiler" -O2 -g -gdwarf-"$version" -gsplit-dwarf -fPIE -c early.c src/shop.c
		"$compiler" -pie -Wl,--build-id -o shop early.o shop.o
		sample_all_of shop
		origins >expected
		grep -E '^\["price.h:[0-9]+","[a-z_]+","shop.c:[0-9]+"\]' expected
		zibs archive -o dwo.zip
		"$packer" -o shop.dwp early.dwo shop.dwo
		rm ./*.dwo
		origins | diff - expected
		zibs archive -o dwp.zip
		rm shop.dwp
		origins dwo.zip | diff - expected
		origins dwp.zip | diff - expected
		zibs archive --dry-run 2>&1 | grep '2 .dwo files of .*shop are left out'
	done
}

@test "a C++ name of over 1,024 bytes is demangled" {
	{
		seq -f 'struct some_policy_type_%g {};' 60
		echo 'template <class... T> void kernel() {}'
		echo "int main() { kernel<$(seq -s, -f 'some_policy_type_%g' 60)>(); }"
	} | g++ -fPIE -pie -o long -x c++ -
	sample_all_of long
	by_function | grep -F "kernel<$(seq -s', ' -f 'some_policy_type_%g' 60)>()"
}

@test "the kernel's debug package is found by the kernel's release" {
	gcc -g -O1 -fno-pie -no-pie -mcmodel=kernel -nostdlib -Wl,--build-id,-Ttext=0xffffffff81000000 \
		-e main -o image -x c - <<<'int main(void) { return 0; }'
	synthesize out.bin <<-END
		event
		map pid=0xffffffff at=0xffffffffa0000000 name=[kernel] file=image executable=1
		samples ip=0xffffffffa0000000 flags=2 pid=0 tid=0
	END
	release=$(zibs info --json | jq -r 'first(.. | .kernel? | strings)')
	for path in "boot/vmlinux-$release" "lib/modules/$release/vmlinux"; do
		rm -rf root
		install -D image "root/usr/lib/debug/$path"
		zibs report --sort symbol,line --csv --symfs root | grep -F ',main,<stdin>:1,'
	done
	zibs report --sort comm --csv | grep -F ,swapper,
}
