// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "base/formatted.h"
#include "base/intern.h"

const void *intern_bytes(const void *bytes, size_t size)
{
	static GHashTable *known;
	static GMutex mutex;
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
	g_autoptr(GBytes) wanted = g_bytes_new(bytes, size);

	if (!known)
		known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	if (!g_hash_table_contains(known, wanted))
		g_hash_table_add(known, g_bytes_ref(wanted));
	return g_bytes_get_data(g_hash_table_lookup(known, wanted), NULL);
}

const char *intern_printf(const char *format, ...)
{
	g_autofree char *text = FORMATTED(format);

	return g_intern_string(text);
}
