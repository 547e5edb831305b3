# SPDX-License-Identifier: GPL-2.0-or-later
# Writes a library's page from its header, whose first comment starts "libNAME: what it does."
# A comment between declarations becomes the text above those that follow it. It needs roff.awk.

function end_entry() {
	if (code != "")
		put(".PP\n" (comment != "" ? comment "\n" : "") ".RS 4\n.EX" code "\n.EE\n.RE")
	code = comment = ""
}

function start_library(    name, package) {
	name = substr(opening, 1, index(opening, ":") - 1)
	package = substr(name, length("lib") + 1)
	sub(/^[^:]*: /, "", opening)
	gsub(/`|\. .*|\.$/, "", opening)
	start_page(name, 3, opening)
	put(".SH SYNOPSIS\n.EX\n#include <" literal(package) ".h>\n.PP")
	put(literal("cc program.c $(pkg-config --cflags --libs " package ")") "\n.EE")
	sub(/^[^.]*\.[ \n]*(\.PP\n)?/, "", comment)
	put(".SH DESCRIPTION\n" comment)
	comment = ""
}

NR == 1 || /^#(if|endif|include)|^#define [A-Z_]*_(H|API)( |$)|^extern "C"|^}$/ { next }

/^\/\* ---- / { end_entry(); gsub(/^\/\* -+ | -+ \*\/$/, ""); put(".SH " toupper($0)); next }

/^\/\*/ { end_entry(); in_comment = 1 }
in_comment {
	in_comment = !sub(/ *\*\/$/, "")
	sub(/^(\/\*| \*) */, "")
	opening = opening (opening != "" ? " " : "") $0
	if ($0 != "" || (in_comment && comment != ""))
		comment = comment (comment != "" ? "\n" : "") ($0 != "" ? prose($0) : ".PP")
	if (!in_comment && !page)
		start_library()
	next
}

/^$/ { end_entry(); next }

{
	sub(/^([A-Z_]+_API|__attribute__\(\(visibility\("default"\)\)\)) /, "")
	sub(/^\t\t[\t ]*/, "\t\t")
	gsub(/[\t ]+\/\*/, " /*")
	code = code "\n" literal($0)
}

END { end_entry(); end_page(".BR zibs (1)") }
