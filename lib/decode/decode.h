/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the decoder offers the rest of zibs beyond the public API. */
#ifndef ZIBS_DECODE_H
#define ZIBS_DECODE_H

#include "lib/recording.h"

/* What regs[] holds in a sample of a ZIBS_EVENT_OTHER: the values of perf's sample. */
enum zibs_foreign_reg {
	ZIBS_FOREIGN_DATA_SRC,
	ZIBS_FOREIGN_ADDR,
	ZIBS_FOREIGN_PHYS_ADDR,
	ZIBS_FOREIGN_WEIGHT, /* of a weight structure, its first member */
	ZIBS_FOREIGN_PAGE_SIZE,
};

/* Whether events of this kind ever have @field. */
bool zibs_field_applies(enum zibs_field field, enum zibs_event_kind kind);

/* Where a sample keeps a register. */
struct zibs_register {
	bool exists;
	enum zibs_event_kind kind;
	unsigned int slot; /* in regs[] */
};

/* The register that @field shows as it was read, if any. */
struct zibs_register zibs_field_register(enum zibs_field field);

static inline bool zibs_field_is_register(enum zibs_field field)
{
	return zibs_field_register(field).exists;
}

/* Sets ip, ZIBS_SAMPLE_NO_IP and ZIBS_SAMPLE_KERNEL of an IBS sample from its registers. */
void zibs_sample_derive_ip(struct zibs_sample *sample);
/* The period that an IBS sample's control register was set to, or 0 without that register. */
uint64_t zibs_sample_programmed_period(const struct zibs_sample *sample);

#endif
