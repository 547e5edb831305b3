// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "symbols/lines/source_name.h"

/* Of languages that end up as machine code, and of those that such code is generated from. */
static const char endings[] =
	" c h i cc cp cpp cxx c++ hh hp hpp hxx h++ ii ipp tpp tcc txx ixx cppm inl inc def tbl"
	" m mm cu cuh hip cl ispc ino s sx asm nasm ll mlir"
	" f for ftn fpp f77 f90 f95 f03 f08 f18 fi fh fypp cuf"
	" rs go zig d di swift nim cr v sv odin mojo chpl jl dart vala carbon"
	" ada adb ads pas pp dpr cob cbl hs lhs hsc cmm ml mli mll mly lisp scm erl"
	" java kt scala groovy clj cs fs js mjs cjs ts py pyx pxd pxi rb lua php"
	" y yy ypp l lex lpp re rl gperf xs td pd ";

bool is_source_name(const char *path)
{
	g_autofree char *plain = g_canonicalize_filename(path, "/");
	g_autofree char *name = g_ascii_strdown(strrchr(plain, '/') + 1, -1);
	g_autofree char *word = NULL;
	char *dot = strrchr(name, '.');

	/* A template, such as loops.c.src. */
	if (dot && (!strcmp(dot, ".in") || !strcmp(dot, ".src"))) {
		*dot = '\0';
		dot = strrchr(name, '.');
	}
	/* The headers of C++'s library have no ending, and neither have Eigen's or Qt's. */
	if (!dot)
		return strstr(plain, "/include/") || strstr(plain, "/Eigen/");
	word = g_strconcat(" ", dot + 1, " ", NULL);
	return dot > name && !strchr(dot, ' ') && strstr(endings, word);
}
