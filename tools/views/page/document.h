/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file around a page's data. */
#ifndef ZIBS_PAGE_DOCUMENT_H
#define ZIBS_PAGE_DOCUMENT_H

#include <json.h>
#include <stdio.h>

/* A Page of this @kind, without facts yet. @sources says what it was made from. */
struct json_object *page_new(const char *kind, const char *title, const char *sources);
void page_put_document(struct json_object *page, FILE *to);

#endif
