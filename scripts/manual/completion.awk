# SPDX-License-Identifier: GPL-2.0-or-later
# Prints the tables that complete.bash or complete.zsh needs, from what `describe` prints.
# A value is files, directories, cgroups, pids, program, none, one/LIST or many/LIST.

BEGIN {
	FS = "\t"
	# By the name of the option's argument, unless "COMMAND OPTION" says otherwise.
	values["FILE"] = "files"
	values["DIR"] = "directories"
	values["PID,..."] = values["TID,..."] = "pids"
	values["FIELDS"] = values["CONDITION"] = "many/fields"
	values["FIGURE"] = "one/figures"
	values["EVENT"] = "many/sampled"
	values["FORMAT"] = "one/formats"
	values["PATH"] = "cgroups"
	values["stat --event"] = "many/counted"
	values["stat --metric"] = values["diff --metric"] = "many/metrics"
	values["decode --cpu"] = values["stat --list"] = "one/generations"
	values["stat --list-events"] = "one/generations"
	values["validate --only"] = "many/checks"
	# These list their choices in their help.
	listed["SOURCE"] = listed["DRIVER"] = listed["KIND"] = listed["export --weight"] = "one"
	listed["Only this event"] = "one"
	listed["TABLES"] = "many"
	lists["figures"] = "latency"
}

function quoted(text) {
	gsub(/'/, "'\\''", text)
	return "'" text "'"
}

# The lower-case words that stand in a series, such as "auto (the default), perf or msr".
function choices(help,    count, words, i, found) {
	gsub(/ \([^)]*\)|^[^:(]*: |, or a .*/, "", help)
	gsub(/,? (or|and) /, ", ", help)
	count = split(help, words, " ")
	for (i = 1; i <= count; i++)
		if (words[i] ~ /^[a-z][a-z0-9-]+,?$/ && (words[i] words[i - 1]) ~ /,/)
			found = found " " words[i]
	gsub(/,/, "", found)
	return found
}

function value_of(option, argument, help,    key, how) {
	key = command " " option
	how = listed[key] listed[argument] listed[substr(help, 1, index(help, ":") - 1)]
	if (argument ~ /\|/) {
		sub(/\[.*/, "", argument)
		gsub(/\|/, " ", argument)
		lists[command option] = argument
		return "one/" command option
	}
	if (how) {
		lists[command option] = choices(help)
		return how "/" command option
	}
	return key in values ? values[key] : argument in values ? values[argument] : "none"
}

function add_for_bash(spelling, need, value) {
	options[command] = options[command] " " spelling
	if (need != "none")
		arguments[command " " spelling] = need " " value
}

function add_for_zsh(spelling, argument, need, value, help,    rest) {
	gsub(/\[|\]|:|\\/, "\\\\&", help)
	if (need == "required")
		spelling = spelling (spelling ~ /^--/ ? "=" : "+")
	else if (need == "optional")
		spelling = spelling (spelling ~ /^--/ ? "=-" : "-")
	if (need != "none")
		rest = (need == "optional" ? "::" : ":") argument ": _zibs_value " value
	options[command] = options[command] "*" spelling "[" help "]" rest "\n"
}

function print_table(name, table,    key) {
	print "declare -gA _zibs_" name "=("
	for (key in table)
		print "\t[" quoted(key) "]=" quoted(table[key])
	print ")"
}

$1 == "list" { lists[$2] = lists[$2] " " $3 }
$1 == "command" { command = $2 }
$1 == "command" && $2 != "zibs" { summaries[$2] = $3; operands[$2] = "none" }
$1 == "usage" && $2 ~ /FILE|OLD/ { operands[command] = "files" }
$1 == "usage" && $2 ~ /-- COMMAND/ { operands[command] = "program" }
$1 == "option" {
	count = split($2, spellings, " ")
	value = value_of(spellings[count], $3, $5)
	for (i = 1; i <= count; i++) {
		if (shell == "bash")
			add_for_bash(spellings[i], $4, value)
		else if (spellings[i] != "-?")
			add_for_zsh(spellings[i], $3, $4, value, $5)
	}
}

END {
	print_table("summaries", summaries)
	print_table("operands", operands)
	print_table("options", options)
	print_table("lists", lists)
	if (shell == "bash")
		print_table("arguments", arguments)
}
