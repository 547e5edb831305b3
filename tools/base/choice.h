/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses an option's value that must be one of a few words. */
#ifndef ZIBS_CHOICE_H
#define ZIBS_CHOICE_H

#include <stddef.h>

/*
 * Return: which of the @count @words @text is, in any case. If none, it leaves after saying that
 * @text is not @what, such as "a source".
 */
size_t parse_choice_or_exit(const char *text, const char *what, const char *const *words,
			    size_t count);

#endif
