# SPDX-License-Identifier: GPL-2.0-or-later
# Reads argp's --help, unwrapped, and prints the records that `describe` lists.

BEGIN { OFS = "\t"; part = "head" }

function print_option(form, help,    count, forms, i, spellings, argument, need) {
	count = split(form, forms, ", ")
	need = "none"
	for (i = 1; i <= count; i++) {
		if (match(forms[i], /\[?=| /)) {
			need = substr(forms[i], RSTART, 1) == "[" ? "optional" : "required"
			argument = substr(forms[i], RSTART + RLENGTH)
			forms[i] = substr(forms[i], 1, RSTART - 1)
		}
		spellings = spellings (i > 1 ? " " : "") forms[i]
	}
	if (need == "optional")
		sub(/\]$/, "", argument)
	print "option", spellings, argument, need, help
}

part == "head" && sub(/^(Usage|  or): +zibs [a-z0-9]+ \[OPTION\.\.\.\] ?/, "") { print "usage", $0; next }
part == "head" && $0 == "" { part = "options"; next }
part == "head" { print "about", $0; next }

part == "options" && /^[^ ]/ { part = "notes" }
part == "options" && /^ [^ ]/ { print "group", substr($0, 2); next }
part == "options" && sub(/^ +-/, "-") {
	if (match($0, /  +/)) {
		print_option(substr($0, 1, RSTART - 1), substr($0, RSTART + RLENGTH))
	} else {
		form = $0
		getline
		sub(/^ +/, "")
		print_option(form, $0)
	}
	next
}

part == "notes" && sub(/^Example: /, "  ") { print "note", "Example:" }
part == "notes" { print "note", $0 }
