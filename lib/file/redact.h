/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A copy of a recording without what is private in it. */
#ifndef ZIBS_REDACT_H
#define ZIBS_REDACT_H

#include "lib/file/reader.h"

/*
 * Writes it to @spool, with the target that the reader now has in place of the one in its file.
 * Unless @keep_copies, its stack copies and their registers hold only the addresses that unwinding
 * needs. A perf.data that has such copies, or a damaged file, is then refused with -EOPNOTSUPP.
 */
int zibs_reader_redact(const struct zibs_reader *reader, bool keep_copies, int spool,
		       struct zibs_error *err);
bool zibs_reader_has_stack_copies(const struct zibs_reader *reader);

#endif
