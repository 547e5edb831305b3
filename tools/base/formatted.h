/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets a function take its text as printf does, without handling a va_list. */
#ifndef ZIBS_FORMATTED_H
#define ZIBS_FORMATTED_H

#include <glib.h>
#include <stdarg.h>

/* @format is the function's last named parameter. Return: the text, for g_free(). */
#define FORMATTED(format)                                \
	({                                               \
		va_list args_;                           \
		char *text_;                             \
                                                         \
		va_start(args_, format);                 \
		text_ = g_strdup_vprintf(format, args_); \
		va_end(args_);                           \
		text_;                                   \
	})

#endif
