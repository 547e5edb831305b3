// SPDX-License-Identifier: GPL-2.0-or-later
/* rsvg-convert does the work, since a library that draws text would bring X11 and fonts with it. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/bytes.h"
#include "output/chart.h"

#define CONVERTER "rsvg-convert"

static int convert(char **argv, int fd)
{
	g_autoptr(GError) error = NULL;
	int wait_status;
	GPid child;

	if (!g_spawn_async_with_fds(NULL, argv, NULL,
				    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
					    G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
				    NULL, NULL, &child, -1, fd, -1, &error))
		return fail(
			"install librsvg2-bin (on Fedora and RHEL, librsvg2-tools), or use --svg",
			"a PDF takes " CONVERTER ": %s", error->message);
	if (waitpid(child, &wait_status, 0) == child && !wait_status)
		return 0;
	return fail("--svg needs no other program", CONVERTER " could not make the PDF");
}

static void close_page(void *fd)
{
	close(*(int *)fd);
}

int chart_write_pdf(const GPtrArray *pages, int fd)
{
	g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(int));

	g_array_set_clear_func(files, close_page);
	g_ptr_array_add(argv, g_strdup(CONVERTER));
	g_ptr_array_add(argv, g_strdup("--format=pdf"));
	for (guint i = 0; i < pages->len; i++) {
		const char *svg = pages->pdata[i];
		int file = memfd_create("zibs-page", 0);

		g_array_append_val(files, file);
		if (file < 0 || zibs_write_all(file, svg, strlen(svg)))
			return fail("raise `ulimit -n` and `ulimit -f`", "cannot hold a page: %m");
		g_ptr_array_add(argv, g_strdup_printf("/proc/self/fd/%d", file));
	}
	g_ptr_array_add(argv, NULL);
	return convert((char **)argv->pdata, fd);
}
