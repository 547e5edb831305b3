// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <pthread.h>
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

/* libiberty refuses longer C++ names unless it is told not to, since it works on the stack. */
#define SHORT_NAME_BYTES (DEMANGLE_RECURSION_LIMIT / 2)
#define LONG_NAME_BYTES 16384

struct output {
	const char *name;
	int options;
	bool done;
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

static bool expand(struct output *output)
{
	const char *name = output->name;

	if (setjmp(output->full)) {
		g_string_append(output->text, "...");
		return true;
	}
	/* Rust first: its legacy names are valid C++ too, with the hash as their last part. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, output))
		return true;
	g_string_truncate(output->text, 0);
	/* The parameters tell overloads apart. */
	return cplus_demangle_v3_callback(
		name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | output->options, collect, output);
}

static void *expand_in_thread(void *arg)
{
	struct output *output = arg;

	output->done = expand(output);
	return NULL;
}

/*
 * On a stack that is large enough for any name of that length. The parser recurses for each byte at
 * worst, and the printer reserves room for the product of two counts, of which it touches little.
 */
static bool expand_long(struct output *output, size_t length)
{
	pthread_attr_t attributes;
	pthread_t thread;

	output->options = DMGL_NO_RECURSE_LIMIT;
	pthread_attr_init(&attributes);
	if (!pthread_attr_setstacksize(&attributes, length * (2048 + 4 * length)) &&
	    !pthread_create(&thread, &attributes, expand_in_thread, output))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	return output->done;
}

char *demangle(const char *linkage_name)
{
	const char *suffix = strchrnul(linkage_name, '@'); /* such as "@plt" */
	g_autofree char *name = g_strndup(linkage_name, suffix - linkage_name);
	struct output output = { name, .text = g_string_new(NULL) };
	size_t length = strlen(name);
	bool is_long = length > SHORT_NAME_BYTES && length <= LONG_NAME_BYTES;

	if (!(is_long ? expand_long(&output, length) : expand(&output)))
		g_string_assign(output.text, name);
	return g_string_free(g_string_append(output.text, suffix), FALSE);
}

const char *demangle_interned(const char *linkage_name)
{
	static GHashTable *known;
	static GMutex mutex;
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
	const char *name;

	known = known ?: g_hash_table_new(g_str_hash, g_str_equal);
	name = g_hash_table_lookup(known, linkage_name);
	if (!name) {
		g_autofree char *made = demangle(linkage_name);

		name = g_intern_string(made);
		g_hash_table_insert(known, (char *)g_intern_string(linkage_name), (char *)name);
	}
	return name;
}
