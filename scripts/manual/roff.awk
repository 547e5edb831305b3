# SPDX-License-Identifier: GPL-2.0-or-later
# What the writers of man pages share. They print to the file that start_page() names.

# Verbatim, so that it can be pasted into a shell or a program.
function literal(text,    i, c, result) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		result = result (c in glyphs ? glyphs[c] : c)
	}
	return result ~ /^\./ ? "\\&" result : result
}

# `code` becomes bold, and @parameter italic.
function prose(text,    result) {
	while (match(text, /`[^`]+`|@[a-z_]+/)) {
		result = result literal(substr(text, 1, RSTART - 1))
		if (substr(text, RSTART, 1) == "@")
			result = result "\\fI" substr(text, RSTART + 1, RLENGTH - 1) "\\fP"
		else
			result = result "\\fB" literal(substr(text, RSTART + 1, RLENGTH - 2)) "\\fP"
		text = substr(text, RSTART + RLENGTH)
	}
	return result literal(text)
}

function put(text) {
	print text >page
}

function start_page(name, section, summary) {
	page = directory "/" name "." section
	put(".TH " literal(toupper(name)) " " section " \"\" \"zibs " version "\" \"zibs manual\"")
	put(".nr HY 0\n.nh\n.ad l\n.SH NAME")
	put(name " \\- " literal(tolower(substr(summary, 1, 1)) substr(summary, 2)))
}

function end_page(references) {
	put(".SH SEE ALSO\n" references "\n.PP")
	put("The manual, with a tutorial: \\fIREADME.md\\fP and \\fIDocumentation/\\fP, in the source")
	put("or in the package's folder under \\fI/usr/share/doc\\fP.")
	close(page)
}

BEGIN {
	glyphs["\\"] = "\\e"
	glyphs["-"] = "\\-"
	glyphs["'"] = "\\(aq"
	glyphs["`"] = "\\(ga"
	glyphs["~"] = "\\(ti"
	glyphs["^"] = "\\(ha"
	glyphs["\t"] = "    "
}
