# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # awk's fields
# For figures that are a count over a time. The guest's clock is the host's, and runs on while a
# virtual CPU waits between reading the one and the other. That makes some intervals too high and
# as many too low, by any amount, so only their median can be held to a tight bound.

# medians_agree PERCENT COMMAND...: COMMAND prints lines of `NAME OURS TRUE`, one for each figure and
# interval, and is run until every NAME has 40. The median of OURS / TRUE must be within PERCENT of 1.
#
# This is a sign test. Of n intervals, n / 2 are expected on each side of the median, with a standard
# deviation of sqrt(n) / 2. It allows 5.5 of those, which chance exceeds once in 25 million.
medians_agree() {
	local runs

	: >intervals
	for ((runs = 0; runs < 30; runs++)); do
		"${@:2}" >>intervals
		awk '{ n[$1]++ } END { for (name in n) few += n[name] < 40; exit few || !NR }' intervals && break
	done
	awk -v percent="$1" '
		{ n[$1]++; error = 100 * ($2 / $3 - 1); high[$1] += error > percent; low[$1] += error < -percent }
		END {
			for (name in n) {
				printf "%s: of %d intervals, %d are too high and %d too low\n", name, n[name], high[name], low[name]
				most = n[name] / 2 + 5.5 * sqrt(n[name]) / 2
				bad += n[name] < 40 || high[name] > most || low[name] > most
			}
			exit bad || !NR
		}' intervals
}
