#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # Markdown has backquotes
# The manual's pages. The guest suite of this name runs those of their commands that need IBS.

load synthetic
load ../shown/shown.sh

top=$BATS_TEST_DIRNAME/../..

@test "the table has exactly the commands that the README, the tutorial and the page on PGO show" {
	for page in README.md Documentation/{tutorial,tasks/pgo}.md; do
		shown_read "$top/$page"
		# shellcheck disable=SC2154 # shown_read sets it
		printf '%s\n' "${shown[@]}"
	done >all
	diff <(sort -u all) <(awk -F ' [|] ' '!/^#/ { print $2 }' "$top/selftests/shown/commands" | sort)
}

@test "the tutorial's commands that need no IBS give what it says" {
	# shellcheck disable=SC2317 # the page's commands call it
	make() {
		MAKEFLAGS='' command make -C "$top" BUILD="$PWD/build" "$@"
	}
	shown_run "$top/Documentation/tutorial.md" host
}

@test "a page that shows what a command does not print fails" {
	printf '```sh\ncd build/tutorial\n```\n```text\n12 cycles\n```\n' >wrong.md
	mkdir -p build/tutorial
	run -1 shown_run "$PWD/wrong.md" host
	[[ $output == *'also shows:'*cycles* ]]
	echo 'Then run `zibs frob`.' >unknown.md
	run -1 shown_run unknown.md host
	[[ $output == *'does not say where this is run: zibs frob' ]]
}

@test "the tutorial quotes its patch" {
	sed -n '/^```diff/,/^```$/ { /^[-+]/p }' "$top/Documentation/tutorial.md" >quoted
	[ -s quoted ]
	run -1 grep -vFxf "$top/examples/tutorial/fix.patch" quoted
}

# As code hosts make them from headings.
anchors() {
	sed -nE '/^#+ / { s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p }' "$1"
}

@test "every link leads to a file and a heading, and the README to every page" {
	cd "$top"
	pages=(Documentation/{,*/}*.md)
	while IFS=: read -r page link; do
		file=${link%%#*}
		file=$(dirname "$page")/${file:-${page##*/}}
		[ -e "$file" ] || echo "$page: $link"
		[[ $link != *#* ]] || grep -qx -- "${link#*#}" <(anchors "$file") || echo "$page: $link"
	done < <(grep -oP '\]\(\K(?!https?:)[^) ]+' ./*.md "${pages[@]}" | sort -u) >"$BATS_TEST_TMPDIR/broken"
	diff /dev/null "$BATS_TEST_TMPDIR/broken"
	for page in "${pages[@]}"; do
		grep -qF "($page)" README.md || { echo "$page" && false; }
	done
}

@test "every option that the manual gives to a command is one of its own" {
	names=$(zibs --help | awk '/^  [a-z]/ { print $1 }' | paste -sd '|')
	cat "$top"/README.md "$top"/Documentation/{,*/}*.md |
		grep -oP "(?<![\w/-])zibs \K($names)(?= )[^\`]*?(?= -- | [|&>#]|[\`;(]|$)" |
		awk '{ for (i = 2; i <= NF; i++) if (match($i, /^--?[A-Za-z][a-z0-9-]*/)) print $1, substr($i, 1, RLENGTH) }' |
		sort -u >given
	[ -s given ]
	for name in ${names//|/ }; do
		zibs "$name" --help | grep -oP '^ {2,6}\K-[^ ,=[]+|, \K--[^ ,=[]+' | sed "s/^/$name /"
	done >known
	run -1 grep -vFxf known given
}
