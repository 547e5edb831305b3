#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by the files that are loaded
# What `zibs report --html` puts into the page. html.bats has it in a browser.

load annotate

# page_data FILTER OPTION...
page_data() {
	zibs report --html - "${@:2}" | sed -n 's/.* id="data">\(.*\)<.script>$/\1/p' |
		jq -cen "input | $1"
}

@test "the flame graph does not depend on which samples are read first" {
	functions=$'event kind=op\nfunction at=0x1000 name=a\nfunction at=0x2000 name=b
		function at=0x3000 name=twin\nfunction at=0x4000 name=twin'
	samples=$(printf 'samples ip=%s\n' 0x1000 0x2000 0x3000 "0x4000 $dram")
	synthesize forth.bin <<<"$functions"$'\n'"$samples"
	synthesize back.bin <<<"$functions"$'\n'"$(tac <<<"$samples")"
	page_data '.events[0].flame' --symfs . forth.bin >forth.json
	page_data '.events[0].flame' --symfs . back.bin | diff forth.json -
	jq -en 'input | [.routines[].name] | sort == ["a", "all", "b", "synth", "twin", "twin"]' forth.json
}

@test "the summary marks a figure from few samples as rough" {
	synthesize out.bin <<<$'event kind=op\n'"samples count=20 $hit"$'\n'"samples count=5 $dram"
	page_data '[.events[0].figures[].text][:3] == ["25", "20.00%", "~300"]'
}

@test "a note that starts with a path keeps its spelling" {
	build_shop
	synthesize_shop
	mv src moved
	touch -d '1 minute' moved/shop.c
	page_data '.events[0].sources.listings[0].notes | any(startswith("moved/shop.c is newer"))' \
		--source-dir moved
}

@test "a long name is shown by its telling parts, and kept whole for the tooltip" {
	name='shop::Index<std::pair<long, long>, std::vector<double> >::add(long)'
	synthesize out.bin <<<$'event kind=op\n'"function at=0x1000 name='$name'"$'\nsamples ip=0x1000'
	page_data '.events[0] | [(.flame.routines[] | select(.label) | .name, .label),
		.tables[0].rows[0][-1], .tables[0].labels[0]]' --symfs . >shown.json
	jq -e --arg name "$name" --arg short 'shop::Index<std::pair<..>, std::vector<..> >::add(long)' \
		'. == [$name, $short, $name, $short]' shown.json
}
