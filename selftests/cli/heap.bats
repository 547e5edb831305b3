#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; the recorded shell expands its own words
# record --heap, as far as it goes without IBS: the program must run as it would without.

load synthetic

setup_file() {
	allocations=$(realpath "${BUILD:-$BATS_TEST_DIRNAME/../../build}")/selftests/workloads/allocations
	export allocations
}

track() {
	zibs record -q --heap -e page-faults:u -- "$@"
}

@test "no block moves" {
	run -0 --separate-stderr track "$allocations" addresses
	[ "$output" = "$("$allocations" addresses)" ]
	[[ $stderr == *"no data addresses"* && $stderr != *"not tracked"* ]]
}

@test "a library that the user preloads stays, after ours" {
	LD_PRELOAD=libjemalloc.so.2 run -0 --separate-stderr track printenv LD_PRELOAD
	[[ $output == /*/libzibs-heap.so:libjemalloc.so.2 ]]
}

@test "C++ that a C program loads reaches its own operator new" {
	g++ -shared -fPIC -o plugin.so -x c++ - <<-'END'
		static char own[8];
		void *operator new(unsigned long) { return own; }
		extern "C" int check() { return new char != own; }
	END
	gcc -o host -x c - -ldl <<-'END'
		#include <dlfcn.h>
		int main(void)
		{
			if (dlerror())
				return 2;
			return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "check"))();
		}
	END
	track ./host
}

@test "the program runs on when the recorder is killed, and when the channel is then full" {
	gcc -O1 -o churn -x c - <<-'END'
		#include <signal.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <unistd.h>
		int main(void)
		{
			kill(getppid(), SIGKILL);
			for (int i = 0; i < 3000000; i++) {
				void *volatile pair[] = { malloc(16), malloc(16) };

				free(pair[0]);
				free(pair[1]);
			}
			return execlp("echo", "echo", "done", NULL);
		}
	END
	run -137 --separate-stderr track ./churn
	[ "$output" = 'done' ]
}

@test "each program that cannot be tracked is named, with the reason" {
	gcc -static -o static -x c - <<<'int main(void) { return 0; }'
	gcc -o own -x c - <<<'void *__libc_malloc(unsigned long); int main(void) { return 0; }
		void *malloc(unsigned long size) { return __libc_malloc(size); }'
	cp "$(type -P true)" bare
	run -0 track bash -c './static; ./own; env -i ./bare; exit'
	[[ $output == *"/static is not tracked: it is linked statically"* ]]
	[[ $output == *"/own is not tracked: it has an allocator built in"* ]]
	[[ $output == *"/bare is not tracked: it did not load libzibs-heap.so"* ]]
	[ "$(grep -c 'not tracked' <<<"$output")" = 3 ]
}

@test "it needs a command, and its fields need it" {
	run -2 zibs record --heap -p $$
	[[ $output == *"cannot track a process that is already running"* ]]
	run -1 zibs report --sort alloc_site "$BATS_TEST_DIRNAME/recordings/version-1.bin"
	[[ $output == *"has no heap blocks"*"zibs record --heap"* ]]
}
