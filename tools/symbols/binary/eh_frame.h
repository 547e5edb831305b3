/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Even a stripped binary says where each of its functions starts and ends, for the unwinder. */
#ifndef ZIBS_EH_FRAME_H
#define ZIBS_EH_FRAME_H

#include <gelf.h>

/* Calls @fn with the link-time address and the size of the code that each FDE describes. */
void eh_frame_for_each(Elf *elf, void (*fn)(uint64_t address, uint64_t size, void *arg), void *arg);

#endif
