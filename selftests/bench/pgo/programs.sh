# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034 # those who source this read the variables
# The real programs of pgo.bench. Each function takes the folder of the program's sources, and sets:
#   sources   what to compile
#   training  the arguments of the run that is profiled
#   trial     those of the run that is measured, on another input

# The interpreter runs the linter luacheck: on the linter's own source, and then on another library.
program_lua() {
	local driver

	driver=$(realpath "${BASH_SOURCE[0]%/*}/lint.lua")
	sources=("$1"/src/*.c -DLUA_USE_POSIX)
	training=("$driver" "$1" "$1"/luacheck/{parser,lexer,filter,options,format,stages/linearize}.lua)
	trial=("$driver" "$1" "$1"/pl/{xml,tablex}.lua)
}

program_cmark() {
	sources=("$1"/src/*.c -I"$1/src" -DNDEBUG)
	training=() trial=()
	for _ in {1..24}; do
		training+=("$1/test/spec.txt")
	done
	for _ in {1..12}; do
		trial+=("$1"/{changelog.txt,README.md} "$1"/bench/samples/*.md)
	done
}

program_expat() {
	sources=("$1"/expat/lib/xml{parse,role,tok}.c "$1"/expat/xmlwf/{xmlwf,xmlfile,codepage,readfilemap}.c
		-I"$1/expat/lib" -DNDEBUG)
	training=(-r "$1"/testdata/largefiles/wordnet_glossary-20010201.rdf)
	trial=(-r "$1"/testdata/largefiles/nes96.xml{,})
}

# Go's formatter, which parses and prints some of Go's own library.
program_gofmt() {
	sources=(cmd/gofmt)
	training=("$1"/src/net/http/{server,transport,request,client,fs,h2_bundle}.go)
	trial=("$1"/src/go/types/{expr,stmt,call,decl,builtins}.go)
}
