// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* Debian gives libiberty's headers a folder; Fedora, RHEL and SUSE put this one at the top. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "symbols/demangle.h"

struct output {
	GString *text;
	jmp_buf full;
};

static void collect(const char *piece, size_t length, void *arg)
{
	struct output *output = arg;
	size_t room = DEMANGLED_BYTES_MAX - output->text->len;

	g_string_append_len(output->text, piece, (gssize)MIN(length, room));
	/* The demanglers have no other way to be stopped. */
	if (length > room)
		longjmp(output->full, 1);
}

static bool expand(const char *name, struct output *output)
{
	if (setjmp(output->full)) {
		g_string_append(output->text, "...");
		return true;
	}
	/* Rust first: its legacy names are valid C++ too, with the hash as their last part. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, output))
		return true;
	g_string_truncate(output->text, 0);
	/* The parameters tell overloads apart. */
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, collect,
					  output);
}

char *demangle(const char *linkage_name)
{
	const char *suffix = strchrnul(linkage_name, '@'); /* such as "@plt" */
	g_autofree char *name = g_strndup(linkage_name, suffix - linkage_name);
	struct output output = { .text = g_string_new(NULL) };

	if (!expand(name, &output))
		g_string_assign(output.text, name);
	return g_string_free(g_string_append(output.text, suffix), FALSE);
}
