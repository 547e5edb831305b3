#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats and by the files that are loaded
# What is made to be sent holds neither the command's arguments nor the data on its stack.

load synthetic
load export

archived_target() {
	zibs archive --symfs . "$@" >list
	zibs info --json out.zip | jq -r 'select(.complete) | .target'
}

@test "the page and the exports name the program, and its arguments only when asked" {
	synthesize out.bin <<<$'machine target="./app --password=swordfish"\nevent stacks=1\nsamples count=9'
	for command in 'report --html' 'export -f '{svg,pprof,perf,uprof-csv}' -o'; do
		# shellcheck disable=SC2086
		zibs $command plain --symfs .
		# shellcheck disable=SC2086
		zibs $command asked --symfs . --arguments
		gzip -dcf plain | grep -aqF ./app
		[ "$(gzip -dcf plain | grep -ac swordfish)" = 0 ]
		gzip -dcf asked | grep -aq swordfish
		rm plain asked
	done
	zibs report | grep swordfish
}

@test "an archive's recording has the program alone, whatever its format" {
	for pair in './app --password=swordfish:./app' "'my app' swordfish:'my app'" \
		'app, on CPU 0-3:app' 'process swordfish:process' \
		'process 7 (a b), process 8 (c):process 7 (a b), process 8 (c)' \
		'all tasks on CPU 0-3:all tasks on CPU 0-3'; do
		synthesize out.bin <<<"machine target=\"${pair%:*}\""$'\nevent\nsamples count=9'
		[ "$(archived_target)" = "${pair#*:}" ]
	done
	synthesize out.bin <<<$'machine target="./app swordfish"\nevent\nsamples count=9'
	zibs archive --arguments
	unzip -p out.zip recording | cmp - out.bin
	zibs export -f perf --arguments -o file.data
	zibs export -f perf --arguments -o - | cat >piped.data
	for file in file.data piped.data; do
		grep -aq swordfish $file
		[ "$(archived_target -o out.zip $file)" = ./app ]
		[ "$(unzip -p out.zip recording | grep -ac swordfish)" = 0 ]
		diff <(zibs script $file) <(zibs script out.zip)
	done
}

@test "an archive's stack copies hold no data, and unwind as before" {
	record_secret
	head -c -100 secret.bin >cut.bin
	stack_copies_hold "$secret" secret.bin
	for file in secret.bin cut.bin; do
		zibs archive -o out.zip $file
		unzip -p out.zip recording >packed.bin
		run -1 stack_copies_hold "$secret" packed.bin
		diff <(zibs report --json $file | jq '.events, .rows') \
			<(zibs report --json packed.bin | jq '.events, .rows')
		diff <(zibs export -f folded -o - $file) <(zibs export -f folded -o - packed.bin)
	done
	zibs export -f folded -o - packed.bin | grep 'main;hold;spin'
	zibs archive --stack-copies -o out.zip secret.bin
	unzip -p out.zip recording | cmp - secret.bin
}
