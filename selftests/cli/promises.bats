#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What was released stays: the checkout against selftests/abi/baseline, and that the check bites.

load synthetic

uapi=kmod/uapi/linux/zibs.h

setup() {
	cd "$BATS_TEST_DIRNAME/../.." || return
	BUILD=$(realpath "${BUILD:-build}")
	export BUILD MAKEFLAGS=''
	[[ $(uname -m) == x86_64 ]] || skip "the baseline is that of x86-64"
}

enter_copy() {
	mkdir "$BATS_TEST_TMPDIR/copy"
	cp -r --parents Makefile dkms.conf Documentation/architecture.md kmod/uapi lib scripts \
		selftests/abi "$BATS_TEST_TMPDIR/copy"
	cd "$BATS_TEST_TMPDIR/copy" || return
}

# The smaller library stands for both: one rule links them, and one script reads them.
make_region() {
	BUILD=build
	make -s build/libzibs-region.so CFLAGS=-g
}

# breaks PART PROMISE: the check names it, and it cannot be recorded away.
breaks() {
	run -1 selftests/abi/check --record "$1"
	[[ $output == *"$1: broken: $2"* ]]
	cmp {.,"$BATS_TEST_DIRNAME/../.."}/selftests/abi/baseline/"$1"
}

@test "promises: the libraries and the module's header are as recorded" {
	selftests/abi/check libzibs libzibs-region uapi
}

@test "promises: commands, options, names and keys are as recorded" {
	needs_timer
	selftests/abi/check command
}

@test "promises: the module's structures have no padding, for 64 or 32 bits" {
	local bits

	for bits in 64 32; do
		cc -m$bits -isystem "/usr/include/$(cc -print-multiarch)" -Werror -Wpadded \
			-fsyntax-only -x c $uapi
	done
}

@test "promises: the headers are plain C99 and C++11" {
	local header

	for header in lib/include/*.h; do
		cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c "$header"
		c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ "$header"
	done
}

@test "promises: libzibs never prints or exits, and has no global state" {
	nm --dynamic --undefined-only "$BUILD/libzibs.so" >"$BATS_TEST_TMPDIR/imports"
	grep -qw calloc "$BATS_TEST_TMPDIR/imports"
	run -1 grep -wE 'std(out|err)|(__)?v?printf(_chk)?|puts|perror|(err|warn)x?|_?exit|abort|__assert_fail' \
		"$BATS_TEST_TMPDIR/imports"
	size -A "$BUILD/libzibs.a" | awk '$1 ~ /^\.t?(data|bss)/ && $1 !~ /rel\.ro/ { bytes += $2 }
		END { exit !NR || bytes }'
}

@test "promises: a removed function is a break" {
	enter_copy
	sed -i /zibs_region_end/d lib/include/zibs-region.h lib/region/libzibs-region.map
	sed -i 's/^void zibs_region_end/static __attribute__((unused)) &/' lib/region/region.c
	make_region
	breaks libzibs-region 'function zibs_region_end@@ZIBS_REGION_0.1 (char const *) -> void'
}

@test "promises: a changed signature is a break" {
	enter_copy
	sed -i 's/zibs_region_end(const char \*name)/zibs_region_end(char *name)/' \
		lib/include/zibs-region.h lib/region/region.c
	make_region
	breaks libzibs-region 'function zibs_region_end@@ZIBS_REGION_0.1 (char const *) -> void'
	[[ $output == *'new: function zibs_region_end@@ZIBS_REGION_0.1 (char *) -> void'* ]]
}

@test "promises: a library is not built unless its map and its header agree" {
	enter_copy
	sed -i /zibs_region_end/d lib/region/libzibs-region.map
	run -2 make_region
	[[ $output == *'zibs_region_end is declared, but not exported'* ]]
	[ ! -e build/libzibs-region.so.0 ]
}

@test "promises: a moved member is a break" {
	enter_copy
	sed -i 's/^\t__u32 tid;/\t__u64 earlier;\n&/' $uapi
	breaks uapi 'struct zibs_record_sample at   20: tid is __u32'
	sed -i 's/^\tuint64_t op_period;/\tuint64_t earlier;\n&/' lib/include/zibs.h
	breaks libzibs 'struct zibs_sampler_opts at   16: op_period is uint64_t'
}

@test "promises: a renumbered enumerator is a break" {
	enter_copy
	sed -i 's/^\tZIBS_CMD_STOP,/\tZIBS_CMD_PAUSE,\n&/' $uapi
	breaks uapi 'enum zibs_cmd ZIBS_CMD_STOP = 6'
	# No function names this enumeration.
	sed -i 's/^\tZIBS_TLB_MISS,/\tZIBS_TLB_L3,\n&/' lib/include/zibs.h
	breaks libzibs 'enum zibs_tlb ZIBS_TLB_MISS = 2'
}

@test "promises: a changed macro is a break" {
	enter_copy
	sed -i 's/ZIBS_SESSION_RAW (1U << 2)/ZIBS_SESSION_RAW (1U << 7)/' $uapi
	breaks uapi 'macro ZIBS_SESSION_RAW (1U << 2)'
}

@test "promises: a structure whose size callers fix may not grow" {
	enter_copy
	sed -i 's/^\tchar remedy\[512\];/&\n\tint more;/' lib/include/zibs.h
	breaks libzibs 'struct zibs_error has 1024 bytes'
}

@test "promises: an addition passes once it is recorded" {
	enter_copy
	sed -i -e 's/^\t__u64 regs\[ZIBS_RECORD_REGS\];/&\n\t__u64 later;/' \
		-e 's/reserved1\[6\]/taken, reserved1[5]/' \
		-e 's/^\tZIBS_CMD_CONFIGURE_COUNTERS,/&\n\tZIBS_CMD_LATER,/' $uapi
	run -1 selftests/abi/check uapi
	[[ $output == *'make abi-record'* && $output != *broken* ]]
	[ "$(grep -c '^uapi: new: ' <<<"$output")" = 3 ]
	selftests/abi/check --record uapi
	selftests/abi/check uapi
}

@test "layers: an include that points forwards is found, and so is a folder without a place" {
	enter_copy
	mkdir -p tools/novel
	scripts/check-layers
	echo '#include "lib/file/reader.h"' >>lib/cpu/cpu.c
	echo >tools/novel/novel.c
	run -1 scripts/check-layers
	[[ ${lines[0]} == 'lib/cpu/cpu.c:'*'includes lib/file/, which comes after lib/cpu/'* ]]
	[[ ${lines[1]} == *'tools/novel/ has no place'* ]]
}

@test "layers: each sub-folder is a part of its own" {
	enter_copy
	mkdir -p tools/query/profile tools/views/novel
	echo '#include "query/profile/profile.h"' >>tools/query/scan.c
	echo >tools/views/novel/cmd.c
	run -1 scripts/check-layers
	[[ ${lines[0]} == *'includes tools/query/profile/, which comes after tools/query/ '* ]]
	[[ ${lines[1]} == *'tools/views/novel/ has no place'* ]]
}
