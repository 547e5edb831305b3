#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; jq has variables

load synthetic

# result SECONDS RUNS: with a spread of 0.01, an IPC of 2 over the seconds, and a region of half.
result() {
	jq -n --argjson s "$1" --argjson runs "$2" '
		def figure(v; w): { value: v, worse: w, runs: $runs, asked: true, counted: 100,
			stddev: (if $runs > 1 then 0.01 else null end) };
		{ format: "zibs-stat", target: "./a", cpu: "Zen", runs: $runs, scope: "total",
		  metrics: { seconds: (figure($s; "higher") | .unit = "s"), ipc: figure(2 / $s; "lower"),
			gflops: { value: null, asked: true, reason: "no counter" } },
		  parts: [{ scope: "region", region: "<solve>", metrics: { seconds: figure($s / 2; "higher") } }] }'
}

@test "diff: stat's own files are compared, and one run a side proves nothing" {
	zibs stat -o a.json -- true
	zibs stat -o b.json -- sleep 0.1
	zibs diff a.json b.json --json -M seconds | jq -en 'input | (.rows | length == 2) and
		.rows[1].value >= 0.1 and .rows[1].verdict == null and (.notes[0] | test("-r 5"))'
	refused 2 'named twice' diff a.json ./a.json --vs b.json
	refused 2 'are for recordings' diff a.json b.json --time 0,1
}

@test "diff: scenarios and their regions are set against the first, by their spread" {
	result 1 5 >base.json
	result 1.005 5 >same.json
	result 2 5 >slow.json
	zibs diff base.json same.json slow.json --json | jq -en 'input |
		[.rows[] | [.region, .name, .verdict, .judgement] | join(" ")] == [
			" seconds  ", " seconds unclear ", " seconds more worse",
			" ipc  ", " ipc unclear ", " ipc less worse",
			"<solve> seconds  ", "<solve> seconds unclear ", "<solve> seconds more worse"] and
		(.rows[2] | .change == 100 and 90 < .change_low and .change_high < 110)'
	run -0 zibs diff slow.json base.json
	[[ $output =~ ipc\ +1.00\ ±\ 1.0%\ +2.00\ ±\ 0.5%\ +\+100.0%\ +better.*region\ \<solve\> ]]
	[[ $(zibs diff base.json slow.json --csv | wc -l) == 7 ]]
	run -0 zibs diff base.json same.json --fail-above 1
	run -3 zibs diff base.json slow.json --fail-above 40 -M ipc
	run -0 zibs diff base.json slow.json --fail-above 60 -M ipc
	run -0 zibs diff slow.json base.json --fail-above 0 -M ipc,seconds
}

@test "diff: a total that is over the limit, but not shown to be, gives 4" {
	result 1 1 >once.json
	result 20 1 >slow.json
	run -4 zibs diff once.json slow.json --fail-above 5
	[[ $output == *'perhaps a regression in slow: seconds: 20x'* ]]
	run -4 zibs diff once.json slow.json --fail-above 5 -M ipc
	zibs diff slow.json once.json --fail-above 5 -M seconds,ipc
	result 1 5 >base.json
	result 1.005 5 >near.json
	run -4 zibs diff base.json near.json --fail-above 0.4
	jq 'del(.metrics.seconds)' base.json >lacking.json
	run -1 zibs diff base.json lacking.json --fail-above 5
}

@test "diff: a gate passes neither a command that crashed nor a figure that nobody measured" {
	zibs stat -r 2 -o good.json -- sleep 0.02
	run -137 zibs stat -r 2 -o crash.json -- sh -c 'kill -9 $$'
	run -1 zibs diff good.json crash.json --fail-above 5
	[[ $output == *'the command of crash ended with status 137'* ]]
	run -1 zibs diff crash.json crash.json --fail-above 5
	result 1 5 >base.json
	run -1 zibs diff base.json base.json --fail-above 5 -M seconds,gflops
	[[ $output == *'gflops was measured in none'* ]]
}

@test "diff: files on a side of --vs pool their runs, as do results appended to one file" {
	for seconds in 1 2 3; do
		result $seconds 1 | tee -a all.json >$seconds.json
	done
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' all.json; } >windows
	zibs diff 1.json 2.json 3.json --vs all.json --vs windows --json | jq -en 'input |
		.rows[:3] | all(.runs == 3 and .value == 2 and .stddev == 1)'
}

@test "diff: the chart has a bar for each, and names stay text" {
	result 1 5 >'a&b.json'
	result 2 5 >slow.json
	zibs diff 'a&b.json' slow.json --svg - >chart.svg
	xmllint --noout chart.svg
	[[ $(grep -c '<rect.*<title>slow: ' chart.svg) == 3 ]]
	grep -F 'region &lt;solve&gt;' chart.svg
	run -2 zibs diff --svg slow.json 'a&b.json' slow.json
	jq -en 'input | .runs' slow.json
}

@test "diff: the PDF has a page for each group, in which names stay text" {
	result 1 5 | jq '.metrics.ipc.group = "ipc"' >'a&b.json'
	result 2 5 >slow.json
	zibs diff 'a&b.json' slow.json --pdf chart.pdf
	pdfinfo chart.pdf | grep -E '^Pages: +2$'
	pdftotext -l 1 chart.pdf - | grep -F 'region <solve>'
	[[ $(pdftotext -f 2 chart.pdf -) == *'a&b (5 runs)'*'Instructions and ops per cycle'*'-50.0%, worse'*'97% interval'* ]]
	run -2 zibs diff --pdf slow.json 'a&b.json' slow.json
	run -1 env PATH=/nowhere "$(command -v zibs)" diff 'a&b.json' slow.json --pdf chart.pdf
	[[ $output == *librsvg2-bin* && $(head -c 4 chart.pdf) == %PDF ]]
}

@test "diff: what two makers' CPUs count differently is marked, and judged by no gate" {
	local more='.metrics.l1d_mpki = .metrics.ipc | .events["page-faults:u"] = .metrics.ipc | del(.parts)'

	result 1 5 | jq "$more | .zen = 4" >zen4.json
	result 2 5 | jq "$more"' | .pmu = "zen5" | .cpu = "Turin"' >zen5.json
	result 2 5 | jq "$more"' | .pmu = "neoverse-v2" | .cpu = "Grace"' >arm.json
	zibs diff zen4.json zen5.json arm.json --json | jq -en 'input | .rows | map(select(.baseline | not)) |
		(map(select(.comparable | not) | [.scenario, .name, .value, .change]) == [["arm", "l1d_mpki", 1, null]]) and
		(map(select(.change != null)) | length == 7)'
	zibs diff zen4.json arm.json | grep 'l1d_mpki.*not comparable'
	run -1 zibs diff zen4.json arm.json -M l1d_mpki --fail-above 5
}

@test "diff: what is no whole result of stat is refused by name" {
	result 1 1 >good.json
	head -c 100 good.json >cut.json
	echo '{}' >other.json
	zibs stat -o text -- true
	zibs stat -o intervals.json -I 10 -- true
	for pair in 'cut.json:cut short' 'other.json:no result' 'text:NAME.json' 'intervals.json:without -I'; do
		run -1 zibs diff good.json "${pair%%:*}"
		[[ $output == *"${pair%%:*}"*"${pair#*:}"* ]]
	done
	run -1 zibs diff good.json good.json -M secnds
	[[ $output == *'did you mean seconds?'* ]]
	run -2 zibs diff good.json
}
