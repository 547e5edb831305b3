# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/tap.sh
# shellcheck disable=SC2016 # awk's fields
# What the suites of `zibs bandwidth` share.
. selftests/vm/medians.sh
. selftests/vm/tap.sh

# tallied COMMAND...: runs a stream under it. The model's own count of each channel is left in four
# files: before and after, around COMMAND, and first and last, around the stream. What is counted
# throughout lies between those two differences, however the host delays either.
tallied() {
	zenctl channels >before
	run 0 "$@" -- sh -c "zenctl channels >first; $workloads/stream 4 6; zenctl channels >last"
	zenctl channels >after
}

# fields FILE SCOPE NAME...: those columns of the CSV's rows of that scope, with - for an empty one.
fields() {
	awk -F, -v scope="$2" -v names="${*:3}" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; count = split(names, name, " ") }
		$column["scope"] == scope {
			for (i = 1; i <= count; i++)
				printf "%s%s", $column[name[i]] == "" ? "-" : $column[name[i]], i < count ? " " : "\n"
		}' "$1"
}

# within_tally: reads a line for each channel that has memory, or one line for their sum. It holds
# the bytes in all, those read and those written; - is a figure that the counters do not give.
within_tally() {
	awk '
		function compare(what, ours, least, most) {
			printf "%s: %s bytes; the model has %.0f to %.0f\n", what, ours, least, most
			bad += ours != "-" && (ours < least || ours > most)
		}
		FILENAME ~ /^(before|after|first|last)$/ {
			channels = FNR
			bytes = FILENAME ~ /before|first/ ? -64 : 64
			span = FILENAME ~ /first|last/ ? "inner" : "outer"
			for (way = 3; way <= 4; way++) {
				moved[span, FNR, way] += bytes * $way
				moved[span, "sum", way] += bytes * $way
			}
			next
		}
		{ lines = FNR; total[FNR] = $1; reads[FNR] = $2; writes[FNR] = $3 }
		END {
			for (i = 1; i <= lines; i++) {
				at = lines == 1 ? "sum" : i
				compare(at " in all", total[i], moved["inner", at, 3] + moved["inner", at, 4],
					moved["outer", at, 3] + moved["outer", at, 4])
				compare(at " read", reads[i], moved["inner", at, 3], moved["outer", at, 3])
				compare(at " written", writes[i], moved["inner", at, 4], moved["outer", at, 4])
			}
			exit bad || (lines != 1 && lines != channels) || total[1] == "-"
		}' before after first last -
}

# agrees_with_tally FILE: each channel and the machine, for events that did not take turns.
agrees_with_tally() {
	fields "$1" channel total_bytes read_bytes write_bytes | grep -v '^0 ' | within_tally
	fields "$1" machine total_bytes read_bytes write_bytes | within_tally
}

has_umc_pmu() {
	[[ -d /sys/bus/event_source/devices/amd_umc_0 ]]
}
