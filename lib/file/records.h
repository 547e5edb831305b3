/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that a recording holds beside samples, as typed records that grow at their end. */
#ifndef ZIBS_RECORDS_H
#define ZIBS_RECORDS_H

#include "lib/bytes.h"
#include "lib/recording.h"

void zibs_put_description(struct zibs_buffer *out, const struct zibs_recording *recording);
void zibs_put_sideband(struct zibs_buffer *out, const struct zibs_sideband *sideband);
void zibs_put_gap(struct zibs_buffer *out, const struct zibs_gap *gap);
void zibs_put_cpu_totals(struct zibs_buffer *out, const struct zibs_cpu_totals *totals);
void zibs_put_run_totals(struct zibs_buffer *out, const struct zibs_run_totals *totals);

/* Return: 0, -ENOMEM, -EBADMSG or -E2BIG. Either way the caller frees events and topology. */
int zibs_take_description(struct zibs_bytes in, struct zibs_recording *recording);
/* Return: 0, -EBADMSG, or what @sink returned. */
int zibs_take_records(struct zibs_bytes in, const struct zibs_sink *sink);

#endif
