# SPDX-License-Identifier: GPL-2.0-or-later
# Reads a log, sorted by address and offset, and then samples. See `judge`.

function from_hex(text, at, number) {
	for (at = 3; at <= length(text); at++)
		number = 16 * number + index("0123456789abcdef", substr(text, at, 1)) - 1
	return number
}

# The right name, or "" if the address was not logged.
function truth_at(address, low, high, middle, offset, part, kind) {
	for (high = arrays; low < high;) {
		middle = int((low + high + 1) / 2)
		if (starts[middle] <= address)
			low = middle
		else
			high = middle - 1
	}
	if (!low || address >= ends[low])
		return ""
	kind = kinds[low]
	offset = (address - starts[low]) % sizes[low]
	for (part = parts[kind]; part && offsets[kind, part] > offset; part--)
		;
	return names[kind, part]
}

$1 == "objects" {
	kinds[++arrays] = $2
	starts[arrays] = $3 + 0
	sizes[arrays] = $4
	ends[arrays] = $3 + $4 * $5
}

$1 == "part" {
	offsets[$2, ++parts[$2]] = $3 + 0
	names[$2, parts[$2]] = substr($0, length($1 $2 $3) + 4)
}

$1 ~ /^0x/ && (truth = truth_at(from_hex($1))) != "" {
	name = $3
	sub(/(\[\])? \+[0-9]+$/, "", name)
	total += $2
	# libstdc++ has one function to step through all trees, which cannot tell them apart.
	if (name == "node of std::map or std::set" && truth ~ /^node of std::(map|set)</)
		name = truth
	# An instruction that picks one of two members without a branch is named after both.
	if (match(name, /\{.*\}$/) && split(substr(name, RSTART + 1, RLENGTH - 2), either, "|") == 2)
		name = substr(name, 1, RSTART - 1) either[substr(truth, RSTART) == either[1] ? 1 : 2]
	if (name == truth || ($4 == truth && name !~ / of /)) {
		right += $2
		next
	}
	if ($4 != "")
		wrong += $2
	faults[($4 == "" ? "unnamed" : "wrong") ": " truth " as " $3 " at " $6 " in " $5] += $2
}

END {
	if (!total)
		exit 1
	for (fault in faults)
		printf "%6.2f %s\n", 100 * faults[fault] / total, fault | "sort -rn >&2"
	close("sort -rn >&2")
	printf "%.2f %.2f\n", 100 * right / total, 100 * wrong / total
}
