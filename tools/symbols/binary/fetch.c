// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <glib.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/packages.h"
#include "lib/errors.h"
#include "symbols/binary/fetch.h"

#define CLIENT_LIBRARY "libdebuginfod.so.1"
#define CALL(function) ((typeof(&(function)))dlsym(library, #function))

static void *library;
static GMutex lock; /* the client's cache is not for several threads */

int fetch_prepare(struct zibs_error *err)
{
	library = dlopen(CLIENT_LIBRARY, RTLD_NOW);
	return library ? 0 :
			 zibs_fail(err, -ENOENT, package_manager_find("")->get_debuginfod,
				   "--debuginfod needs " CLIENT_LIBRARY);
}

static int ask(debuginfod_client *client, enum fetch_kind kind, struct build_id id,
	       const char *source, char **path)
{
	if (kind == FETCH_BINARY)
		return CALL(debuginfod_find_executable)(client, id.bytes, (int)id.size, path);
	if (kind == FETCH_DEBUG)
		return CALL(debuginfod_find_debuginfo)(client, id.bytes, (int)id.size, path);
	return CALL(debuginfod_find_source)(client, id.bytes, (int)id.size, source, path);
}

char *fetch(const struct search *search, enum fetch_kind kind, struct build_id id,
	    const char *source)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	static bool warned;
	debuginfod_client *client;
	char *path = NULL;
	int fd;

	if (!search->lookup.debuginfod || !id.size || id.size > ZIBS_BUILD_ID_MAX ||
	    !(client = CALL(debuginfod_begin)()))
		return NULL;
	fd = ask(client, kind, id, source, &path);
	CALL(debuginfod_end)(client);
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (fd != -ENOENT && !warned) {
		warning("debuginfod: %s: %s", getenv(SERVERS_VARIABLE), g_strerror(-fd));
		warned = true;
	}
	return NULL;
}
