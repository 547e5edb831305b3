#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --help, the man pages, and completion in real shells, all as installed.

bats_require_minimum_version 1.5.0

setup_file() {
	export share=$BATS_FILE_TMPDIR/share
	MAKEFLAGS='' make -s install-manual PREFIX="$BATS_FILE_TMPDIR"
	PATH=$(realpath "${BUILD:-build}"):$PATH
	names=$(zibs --help | awk '/^  [a-z]/ { print $1 }')
	export names
	[[ $names == *record* ]]
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

page() {
	LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings -M "$share/man" "$1"
}

@test "every command's --help has an example of that command, with options that it has" {
	for command in $names; do
		help=$(zibs "$command" --help)
		examples=$(sed -n '/^Example/,$p' <<<"$help" | grep -oP "zibs $command\b.*?(?= -- | [|&>]|$)")
		while read -r option; do
			[[ $help =~ \ ${option}[\ ,=[] ]] || { echo "$command lacks $option" && false; }
		done < <(grep -oP ' \K--?[A-Za-z][a-z0-9-]*' <<<"$examples")
	done
}

@test "each command has a page without warnings, with all its options and its example" {
	overview=$(page zibs 2>warnings)
	for command in $names; do
		[[ $overview == *"zibs-$command(1)"* ]]
		text=$(page "zibs-$command" 2>>warnings)
		[[ $text == *EXAMPLES*"zibs $command"* ]]
		for option in $(zibs "$command" --usage | grep -oP '\[\K--(?!help|usage)[a-z0-9-]+'); do
			[[ $text == *" $option"* ]] || { echo "$command lacks $option" && false; }
		done
	done
	diff /dev/null warnings
	lexgrog "$share"/man/man?/* >/dev/null
}

@test "each library's page has all its functions" {
	for library in zibs zibs-region; do
		text=$(page "lib$library" 2>>warnings)
		functions=$(grep -oP '\bzibs_\w+\(' "$BATS_TEST_DIRNAME/../../lib/include/$library.h")
		for function in $functions; do
			[[ $text == *"$function"* ]]
		done
	done
	diff /dev/null warnings
}

# What is typed before a tab, and what the tab adds.
cases() {
	cat <<-'END'
		zibs ann|otate
		zibs help timec|hart
		zibs record --l3|-miss
		zibs report --sort miss_la|tency
		zibs report --sort=symbol,data_ad|dr
		zibs report -s +cc|x
		zibs script --fields -tag_to|_retire
		zibs mem --where joined|_miss
		zibs report --weight mispredict_|rate
		zibs report -e fe|tch
		zibs stat -M ipc,swpr|efetch
		zibs stat -e cycles:u,microcode_o|ps
		zibs record -e ibs_fe|tch
		zibs record --source ti|mer
		zibs timechart --source sy|sfs
		zibs record --call-graph dw|arf
		zibs mem --show sites,hi|stogram
		zibs decode --cpu z|en
		zibs stat --list=z|en
		zibs export --format upr|of-csv
		zibs validate --only op.long|-period
		zibs report recor|ding.bin
		zibs diff recording.bin --vs recor|ding.bin
		zibs record -o recor|ding.bin
		zibs annotate --source-dir sour|ces/
		zibs record -c 5 -- zibs-test-pro|gram
		zibs record --source=timer zibs-test-pro|gram
		zibs stat -- zibs-test-program recor|ding.bin
		zibs stat --metric=ipc -- zibs rep|ort
		zibs stat -- zibs-test-program --per-so|
		zibs doctor recor|
	END
}

# completes_in SHELL...: its start-up file makes Ctrl-T move the line into the file `lines`.
completes_in() {
	mkdir bin sources
	touch recording.bin sources.txt
	ln -s /bin/true bin/zibs-test-program
	{ cases | sed 's/|.*/\t\x14/' | tr -d '\n' && echo exit; } >keys
	HOME=$PWD ZDOTDIR=$PWD TERM=xterm PATH=$PWD/bin:$PATH \
		timeout 300 script -qc "$*" screen <keys >/dev/null
	diff <(cases | tr -d '|') <(sed 's/ $//' lines)
}

@test "bash completes" {
	cat >rc <<-END
		BASH_COMPLETION_USER_DIR=$share/bash-completion
		. /usr/share/bash-completion/bash_completion
		bind -x '"\C-t": echo "\$READLINE_LINE" >>lines; READLINE_LINE='
	END
	completes_in bash --rcfile rc -i
}

@test "zsh completes" {
	cat >.zshrc <<-END
		fpath=($share/zsh/site-functions \$fpath)
		autoload compinit && compinit -u -D
		keep() { print -r -- \$BUFFER >>lines; BUFFER=; }
		zle -N keep
		bindkey -e '^T' keep
	END
	completes_in zsh -d -i
}
