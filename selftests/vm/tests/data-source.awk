# SPDX-License-Identifier: GPL-2.0-or-later
# Compares `perf script --ns -F time,data_src` with zibs's CSV of time,level,tlb,hitm,op_data3.

function bits(word, low, count,    first, value, i) {
	value = 0
	first = length(word) - int((low + count - 1) / 4)
	for (i = first; i <= length(word) - int(low / 4); i++)
		value = value * 16 + (i < 1 ? 0 : index("123456789abcdef", substr(word, i, 1)))
	return int(value / 2 ^ (low % 4)) % 2 ^ count
}

function level_of(word,    number) {
	number = bits(word, 33, 4)
	if (number != 11)
		return levels[number]
	if (bits(word, 43, 3) > 1)
		return "remote-cache"
	return bits(word, 37, 1) ? "peer-cache" : "node-cache"
}

function compare(field, ours, theirs) {
	seen[field "=" ours]++
	if (ours != theirs && ++wrong <= 10)
		print field " is '" ours "', but '" theirs "' in " word ": " $0
}

BEGIN {
	split("l1,l2,l3,,,,,uncached,cxl,io,,miss-buffer,dram,pmem", levels, ",")
	tlbs[10] = "l1"
	tlbs[18] = "l2"
	tlbs[20] = "miss"
}

NR == FNR {
	words[++count] = $2
	next
}

FNR > 1 {
	word = words[FNR - 1]
	# On purpose: zibs takes an uncached load from a device as "io". Linux first reads the miss
	# flags, which mean nothing for uncached memory.
	if (!($2 == "io" && bits($5, 14, 1)))
		compare("level", $2, level_of(word))
	compare("tlb", $3, tlbs[bits(word, 26, 7)])
	# On purpose: Linux has one value for "not modified" and "unknown", and sets HITM from the
	# junk of an uncached load.
	if ($2 != "uncached")
		compare("hitm", $4 == 1, bits(word, 19, 5) == 16)
}

END {
	if (FNR - 1 != count) {
		print "perf has " count " samples and zibs " FNR - 1
		wrong++
	}
	split("level=l1 level=l2 level=l3 level=dram tlb=l1 hitm=0 hitm=1", wanted, " ")
	for (i in wanted) {
		print wanted[i] ": " seen[wanted[i]] + 0
		wrong += !seen[wanted[i]]
	}
	exit wrong > 0
}
