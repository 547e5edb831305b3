// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/file/names.h"
#include "symbols/binary/identity.h"

GBytes *binary_names_key(const struct zibs_binary *binary, bool unnamed)
{
	struct zibs_buffer identity = {};

	zibs_names_put_identity(&identity, binary, unnamed);
	return g_bytes_new_with_free_func(identity.data, identity.size, free, identity.data);
}

GBytes *binary_identity(const struct zibs_binary *binary)
{
	return binary_names_key(binary, false);
}

/* One build has another inode on each machine that ran it. */
bool binary_same_build(const struct zibs_binary *a, const struct zibs_binary *b)
{
	g_autoptr(GBytes) first = NULL, second = NULL;

	if (a->build_id_size)
		return a->build_id_size == b->build_id_size &&
		       !memcmp(a->build_id, b->build_id, a->build_id_size);
	first = binary_identity(a);
	second = binary_identity(b);
	return g_bytes_equal(first, second);
}
