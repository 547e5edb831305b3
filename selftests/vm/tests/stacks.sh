# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source=selftests/vm/figures.sh
# A planted caller comes out on top, from the module's stacks and IBS's skid.
. selftests/vm/figures.sh

# With default options: the first tree is checksum's, and its first branch has 80% of it.
finds_the_caller() {
	local line='[^'$'\n'']*' hundredths recorder=(record)

	[[ $* != *--source* ]] || recorder=(run 0 zibs record --op)
	"${recorder[@]}" --all-user -c 40000 "${@:2}" -- "$workloads/$1" plain 11 60
	run 0 zibs report
	matches "$stdout" $'symbol\n'"$line checksum"$'\n'" *([0-9]+)\.([0-9]{2})%$line\|- inlined_helper \(inlined\)"$'\n'"$line\|  planted_caller"$'\n'"$line\|  main"
	hundredths=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
	count
	holds "${counts[checksum]} >= 200"
	near_share $(((hundredths * total + 5000) / 10000)) "${counts[checksum]}" 80
}

finds_the_caller_of_the_kernel() {
	local samples stack planted=0 all=0

	record -c 40000 -g -- "$workloads/callers" kernel 6 60
	run 0 zibs report --csv --sort stack --where kernel
	while IFS=, read -r samples _ stack _; do
		[[ $stack == *'read_zeros;[kernel]'* ]] || continue
		all=$((all + samples))
		[[ $stack != *'main;planted_caller;inlined_helper;read_zeros;'* ]] ||
			planted=$((planted + samples))
	done <<<"$stdout"
	holds "$all >= 60"
	near_share $planted $all 80
	matches "$stdout" 'main;planted_caller;inlined_helper;read_zeros(;\[kernel\]){3,}"'
}

skid_makes_up_no_call() {
	local stack

	record --all-user -c 30016 --call-graph dwarf,1024 -- "$workloads/callers" tiny 150
	run 0 zibs report --csv --sort stack --where 'symbol ~ *tiny*'
	matches "$stderr" 'after the sampled function had returned'
	matches "$stdout" 'planted_caller;inlined_helper;call_tiny;tiny_parent;tiny_leaf"'
	while IFS=, read -r _ _ stack _; do
		matches "$stack" '^stack$|^"\[cut\];[a-z_]+"$|_caller(;inlined_helper)?;call_tiny(;tiny_sibling|;tiny_parent(;tiny_leaf)?)?"$|\[unknown caller\];[a-z_]+"$'
	done <<<"$stdout"
	# An NMI that comes while the thread enters the kernel, as for a tick, finds no user registers.
	# That is one sample in 10,000 on a busy host. At ten times that rate, chance would pass 1% of
	# these 700 once in a million runs. No stack may be cut for any other cause.
	run 0 zibs report --json --limit 1 --where 'symbol ~ *tiny*'
	jq -en 'input | .events[0].stacks | (.cut | add) == .cut.missing and .cut.missing * 100 <= .whole' \
		<<<"$stdout"
}

# On the last recording: its stack copies are unwound from the binaries in the archive.
travels_to_other_tools() {
	local line='main;planted_caller;inlined_helper;checksum [0-9]+'

	run 0 zibs archive
	run 0 zibs export -f folded -i out.zip -o folded
	matches "$(sort -k2nr folded | head -n 1)" "$line"
	run 0 zibs report --html page.html out.zip
	grep -q planted_caller page.html
}

modprobe zibs
check "frame pointers show the planted caller" finds_the_caller callers-fp --call-graph fp
check "so does -g, without them" finds_the_caller callers -g
check "also through perf's driver" finds_the_caller callers -g --source perf
check "so does a stored copy of the stack" finds_the_caller callers --call-graph dwarf
check "and so do its archive, flame graph and page" travels_to_other_tools
check "the kernel's frames hang from the user's" finds_the_caller_of_the_kernel
check "functions too short for the interrupt keep their true callers" skid_makes_up_no_call
finish
