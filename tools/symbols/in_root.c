// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "symbols/in_root.h"

#define LINKS_MAX 40 /* as in the kernel */

/* ".." goes back along these, since the kernel's would follow a folder that is moved outside. */
struct walk {
	GArray *handles; /* from the root down to where the walk has come */
	GString *rest;	 /* of the path */
	int links;
};

static void close_handle(void *handle)
{
	close(*(int *)handle);
}

static int step(struct walk *walk, const char *name)
{
	int folder = g_array_index(walk->handles, int, walk->handles->len - 1), handle;
	char target[PATH_MAX];
	ssize_t size;

	if (!*name || !strcmp(name, "."))
		return 0;
	if (!strcmp(name, "..")) {
		g_array_set_size(walk->handles, MAX(walk->handles->len - 1, 1));
		return 0;
	}
	handle = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (handle < 0)
		return -errno;
	size = readlinkat(handle, "", target, sizeof(target));
	if (size <= 0) {
		g_array_append_val(walk->handles, handle);
		return 0;
	}
	close(handle);
	if (*target == '/')
		g_array_set_size(walk->handles, 1);
	g_string_prepend_c(walk->rest, '/');
	g_string_prepend_len(walk->rest, target, size);
	return ++walk->links > LINKS_MAX ? -ELOOP : 0;
}

int resolve_in_root(const char *root, const char *path)
{
	g_autoptr(GArray) handles = g_array_new(FALSE, FALSE, sizeof(int));
	g_autoptr(GString) rest = g_string_new(path);
	struct walk walk = { handles, rest, 0 };
	int handle = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (handle < 0)
		return -errno;
	g_array_set_clear_func(handles, close_handle);
	g_array_append_val(handles, handle);
	while (rest->len) {
		size_t length = strcspn(rest->str, "/");
		g_autofree char *name = g_strndup(rest->str, length);
		int ret;

		g_string_erase(rest, 0, (gssize)MIN(length + 1, rest->len));
		ret = step(&walk, name);
		if (ret)
			return ret;
	}
	handle = fcntl(g_array_index(handles, int, handles->len - 1), F_DUPFD_CLOEXEC, 0);
	return handle < 0 ? -errno : handle;
}
