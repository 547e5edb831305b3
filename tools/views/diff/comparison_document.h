/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a document and charts of a comparison of saved results, and judges it for a gate. */
#ifndef ZIBS_DIFF_COMPARISON_DOCUMENT_H
#define ZIBS_DIFF_COMPARISON_DOCUMENT_H

#include "views/diff/comparison.h"

void comparison_document(struct doc *document, const struct comparison *comparison);
/* Return: bar charts as SVG documents. There is one for each group if @paged, and else one in all.
 */
GPtrArray *comparison_charts(const struct comparison *comparison, bool paged);
/*
 * Says on standard error what is worse by over @percent. @names is what the comparison was built
 * with; without it, the seconds are judged. Return: the exit status of a gate.
 */
int comparison_gate(const struct comparison *comparison, const char *names, double percent);

/* What those share, for g_free(). */
char *comparison_value_words(const struct comparison_row *row, size_t scenario);
char *comparison_change_words(const struct comparison_row *row, size_t scenario);
/* "better", "worse", "more", "less" or "": never freed. */
const char *comparison_sure_word(const struct comparison_row *row, size_t scenario);

#endif
