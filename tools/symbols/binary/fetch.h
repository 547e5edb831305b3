/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files from the debuginfod servers that DEBUGINFOD_URLS names. Only --debuginfod leads here. */
#ifndef ZIBS_FETCH_H
#define ZIBS_FETCH_H

#include "symbols/binary/image.h"

#define SERVERS_VARIABLE "DEBUGINFOD_URLS"

enum fetch_kind {
	FETCH_BINARY,
	FETCH_DEBUG,
	FETCH_SOURCE,
};

/* Loads the client library, which with all that it links would slow every start of zibs. */
int fetch_prepare(struct zibs_error *err);
/*
 * NULL unless @search allows it and a server has the file; else its path in the client's cache,
 * for g_free(). @source is the absolute path of a FETCH_SOURCE.
 */
char *fetch(const struct search *search, enum fetch_kind kind, struct build_id id,
	    const char *source);

#endif
