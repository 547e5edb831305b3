# SPDX-License-Identifier: GPL-2.0-or-later
# Turns abidw's XML into a line for each thing that a compiled program relies on.
# With -v types=PATTERN: the layouts of the types so named. Else: the soname and the functions.

function attribute(name) {
	if (!match($0, " " name "='[^']*'"))
		return ""
	return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

function define(before, target, after) {
	id = attribute("id")
	prefix[id] = before
	inner[id] = target
	suffix[id] = after
}

function spell(type) {
	if (type in result)
		return signature(type)
	if (!(type in prefix)) {
		print "abidw does not describe the type " type >"/dev/stderr"
		failed = 1
	}
	return prefix[type] (inner[type] == "" ? "" : spell(inner[type])) suffix[type]
}

function signature(callee,    count, parameter, i, text) {
	count = split(parameters[callee], parameter, " ")
	for (i = 1; i <= count; i++)
		text = text (i > 1 ? ", " : "") spell(parameter[i])
	return "(" text ") -> " spell(result[callee])
}

function wanted(name) {
	return types != "" && name ~ types
}

/<abi-corpus / && types == "" { print "soname", attribute("soname") }
# A newer abidw lists the symbols that a library imports, too.
/<elf-symbol / && attribute("is-defined") == "yes" && types == "" {
	exported[attribute("name") "@@" attribute("version")]
}

/<type-decl / { define(attribute("name")) }
/<pointer-type-def / { define("", attribute("type-id"), " *") }
/<qualified-type-def / { define("", attribute("type-id"), attribute("const") ? " const" : "") }
/<array-type-def / { define("", attribute("type-id")) }
/<subrange / { suffix[id] = suffix[id] "[" (/length='[0-9]/ ? attribute("length") : "") "]" }
/<typedef-decl / {
	# The C library's names are as good as their meanings; ours are spelt out.
	if (attribute("name") ~ /^zibs_/)
		define(attribute("name") " { ", attribute("type-id"), " }")
	else
		define(attribute("name"))
}

/<(class|union|enum)-decl / {
	owner = attribute("name")
	define((/<class/ ? "struct " : /<union/ ? "union " : "enum ") \
	       (attribute("is-anonymous") ? "{}" : owner))
	if (wanted(owner) && !/<enum/ && owner !~ growing)
		print "struct", owner, "has", attribute("size-in-bits") / 8, "bytes"
}
/<enumerator / && wanted(owner) { print "enum", owner, attribute("name"), "=", attribute("value") }
/<data-member / { offset = attribute("layout-offset-in-bits") / 8 }
/<\/data-member>/ { offset = "" }
/<var-decl / && offset != "" && wanted(owner) && attribute("name") !~ /^reserved/ {
	members[sprintf("struct %s at %4d: %s", owner, offset, attribute("name"))] = attribute("type-id")
}

/<function-type / { callee = attribute("id"); parameters[callee] = "" }
/<function-decl / { callee = attribute("elf-symbol-id"); parameters[callee] = "" }
/<parameter / { parameters[callee] = parameters[callee] " " attribute("type-id") }
/<return / { result[callee] = attribute("type-id") }

END {
	for (member in members)
		print member, "is", spell(members[member])
	for (symbol in exported) {
		if (symbol in result) {
			print "function", symbol, signature(symbol)
		} else {
			print symbol " has no debug info; build with -g" >"/dev/stderr"
			failed = 1
		}
	}
	exit failed
}
