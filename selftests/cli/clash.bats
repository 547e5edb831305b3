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
