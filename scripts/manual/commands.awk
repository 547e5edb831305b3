# SPDX-License-Identifier: GPL-2.0-or-later
# Writes zibs.1 and a page for each command, from what `describe` prints. It needs roff.awk.

BEGIN { FS = "\t" }

function add(part, text) {
	parts[command, part] = parts[command, part] "\n" text
}

function put_section(title, name, part) {
	if ((name, part) in parts)
		put(".SH " title parts[name, part])
}

function option_tag(spellings, argument, need,    count, each, i, tag, joint) {
	count = split(spellings, each, " ")
	for (i = 1; i <= count; i++)
		tag = tag (i > 1 ? ", " : "") "\\fB" literal(each[i]) "\\fP"
	if (need == "none")
		return tag
	joint = each[count] ~ /^--/ ? "=" : need == "required" ? " " : ""
	argument = joint "\\fI" literal(argument) "\\fP"
	return tag (need == "optional" ? "[" argument "]" : argument)
}

$1 == "field" { fields = fields "\n.TP\n.B " $2 "\n" prose($3) }
$1 == "command" { command = names[++count] = $2; summaries[$2] = $3; notes = "notes" }
$1 == "usage" {
	add("usage", ".PP\n\\fBzibs " command "\\fP [\\fIOPTION\\fP...] " literal($2))
}
$1 == "about" { add("about", prose($2)) }
$1 == "group" { add("options", ".SS " literal(substr($2, 1, length($2) - 1))) }
$1 == "option" && $2 !~ /--(help|usage)$/ {
	add("options", ".TP\n" option_tag($2, $3, $4) "\n" prose($5))
}
$1 == "note" && $2 ~ /^Examples?:$/ { notes = "examples"; next }
$1 == "note" && $2 ~ /^  / { add(notes, ".EX\n" literal(substr($2, 3)) "\n.EE") }
$1 == "note" && $2 ~ /^[^ ]/ { notes = "notes"; add(notes, ".PP\n" prose($2)) }

function write_command(name) {
	start_page("zibs-" name, 1, summaries[name])
	put_section("SYNOPSIS", name, "usage")
	put_section("DESCRIPTION", name, "about")
	put_section("OPTIONS", name, "options")
	put_section("NOTES", name, "notes")
	if (parts[name, "options"] ~ /list\\-fields\\fP\n/)
		put(".SH FIELDS" fields)
	put_section("EXAMPLES", name, "examples")
	end_page(".BR zibs (1)")
}

function write_overview(    i, line) {
	start_page("zibs", 1, summaries["zibs"])
	while ((getline line <template) > 0) {
		if (line == "@COMMANDS@") {
			for (i = 2; i <= count; i++)
				put(".TP\n.BR zibs\\-" names[i] " (1)\n" prose(summaries[names[i]]))
		} else if (line !~ /^\.\\"/) {
			put(line)
		}
	}
	put_section("EXAMPLES", "zibs", "examples")
	end_page(".BR libzibs (3),\n.BR libzibs\\-region (3),\n.BR perf (1)")
}

END {
	for (i = 2; i <= count; i++)
		write_command(names[i])
	write_overview()
}
