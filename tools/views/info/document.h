/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording holds and lost. */
#ifndef ZIBS_INFO_DOCUMENT_H
#define ZIBS_INFO_DOCUMENT_H

#include "base/words.h"
#include "output/document.h"
#include "query/input.h"

/* Programs always get everything; people only if @verbose. */
void info_document(struct doc *doc, const struct input *input, bool verbose);
/* For people: the file, the machine and each event, in sentences. */
void info_add_facts(struct doc *doc, const struct input *input);

/* These return text for g_free(), or NULL where the recording does not tell. */
char *info_start_date(const struct input *input);
char *info_build_id(const struct zibs_binary *binary);

static inline const char *cause_words(const struct zibs_cause *cause)
{
	return cause->words ?: "a cause that a newer zibs knows";
}

#endif
