#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2094 # reading and writing one file is what is tested
# No output takes the place of an input or of another output, however it is spelt.

load synthetic

@test "an input outlives an output whose name comes to it" {
	host=$(uname -n)
	echo 'two = 2' >"$host.m"
	synthesize_traffic "$host.bin" zen4 umc 1 0 30,10
	synthesize_ops out.bin
	zibs stat --json -r 2 -e cs -o "$host.stat" -- true
	cp "$host.stat" other.json
	sha256sum "$host".* out.bin >sums
	for option in -o --openmetrics; do
		refused 2 "$option would overwrite" stat --metrics "$host.m" $option %h.m -- true
		refused 2 "$option would overwrite" bandwidth -i "$host.bin" $option %h.bin
		refused 2 "$option would overwrite" bandwidth -i - $option %h.bin <"$host.bin"
	done
	refused 2 'would overwrite' stat --metrics "$host.m" --list -o %h.m
	refused 2 'would overwrite' diff "$host.stat" other.json --svg %h.stat
	refused 2 'the recording itself' export -f perf -i - -o out.bin <out.bin
	refused 2 'the recording itself' archive -i - -o out.bin <out.bin
	refused 2 'the recording itself' export -f perf -i "$host.bin" -o %h.bin
	sha256sum --quiet -c sums
}

@test "two outputs are two files" {
	synthesize_traffic out.bin zen4 umc 1 0 30,10
	refused 2 'both name' bandwidth -i out.bin -o same --openmetrics ./same
	refused 2 'both name' stat -o %h --openmetrics "$(uname -n)" -- touch ran
	refused 2 'both name' timechart -o %h --svg "$PWD/$(uname -n)" -- touch ran
	[ "$(echo *.bin same* ran* "$(uname -n)"*)" = "out.bin same* ran* $(uname -n)*" ]
}

@test "bandwidth prints text to -o beside the OpenMetrics" {
	synthesize_traffic out.bin zen4 umc 1 0 30,10
	zibs bandwidth -i out.bin -o out.txt --openmetrics out.prom
	zibs bandwidth -i out.bin | diff - out.txt
	grep -Fx 'zibs_memory_read_bytes_per_second{socket="0"} 30000000000' out.prom
	[ -z "$(zibs bandwidth -i out.bin --openmetrics out.prom)" ]
	refused 1 'No space left' bandwidth -i out.bin -o /dev/full
}

@test "only a recording takes the place of one" {
	synthesize_traffic traffic.bin zen4 umc 1 0 30,10
	synthesize_ops
	zibs stat -r 2 -e cs -o a.json -- true
	cp out.bin kept.bin
	head -c 20 out.bin >damaged.bin
	zibs export -f perf
	zibs archive --symfs .
	sha256sum ./*.bin perf.data out.zip >sums
	for name in kept.bin damaged.bin perf.data out.zip; do
		for command in 'stat -e cs -o' 'stat -e cs --openmetrics' 'stat --list -o' \
			'bandwidth -i traffic.bin -o' 'export -f folded --symfs . -o' \
			'report --symfs . --html' 'diff a.json a.json --svg'; do
			# shellcheck disable=SC2086
			refused 2 "$name holds a recording" $command $name
		done
	done
	sha256sum --quiet -c sums
	echo text >plot
	cp out.bin plot.old
	refused 2 'plot.old holds a recording' export --symfs . -f svg -o plot
	run -1 zibs stat -e cs -o late -- cp out.bin late
	cmp late out.bin
	grep -q cs .zibs-*
	zibs export -f perf
	[ -s perf.data.old ]
}

@test "on a full disk, earlier files stay as they were" {
	synthesize_traffic traffic.bin zen4 umc 1 0 30,10
	synthesize_ops
	zibs stat -r 2 -e cs -o a.json -- true
	mkdir to
	echo earlier >to/file
	echo earliest >to/file.old
	trap '' XFSZ
	for command in 'stat -e cs -o to/file -- true' 'stat -e cs --openmetrics to/file -- true' \
		'stat --list -o to/file' 'bandwidth -i traffic.bin -o to/file' \
		'export --symfs . -f svg -o to/file' 'diff a.json a.json --svg to/file'; do
		# shellcheck disable=SC2086
		run -1 prlimit --fsize=10 zibs $command
		[[ $output == *'cannot write to/file: File too large'* ]]
		[[ $(ls -A to) == $'file\nfile.old' && $(cat to/*) == $'earlier\nearliest' ]]
	done
	run -1 prlimit --fsize=700 zibs stat -e cs -I 10 --csv -o rows.csv -d 1m -p $$
	awk -F, 'NR == 1 { n = NF } NF != n { exit 1 } END { if (NR < 2) exit 1 }' rows.csv
	[ -z "$(tail -c 1 rows.csv)" ]
}

@test "figures keep their file's mode, and can go to standard error" {
	umask 022
	zibs stat -e cs -o result -- true
	[ "$(stat -c %a result)" = 644 ]
	chmod 640 result
	zibs stat -e cs -o result -- true
	[[ $(stat -c %a result) == 640 && ! -e result.old ]]
	{ echo before >&2 && zibs stat -e cs -o /dev/stderr -- true && echo after >&2; } 2>log
	[[ $(<log) == before*cs*after ]]
}
