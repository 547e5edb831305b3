/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each sets the build id of @binary if there is one, and trusts nothing that it reads. */
#ifndef ZIBS_BUILD_ID_H
#define ZIBS_BUILD_ID_H

#include "lib/recording.h"

void zibs_build_id_from_notes(struct zibs_binary *binary, const void *notes, size_t size,
			      size_t alignment);
/* @fd is an ELF file of either class, or anything else. */
void zibs_build_id_from_file(struct zibs_binary *binary, int fd);
/* That of this process's own vDSO. */
void zibs_build_id_of_vdso(struct zibs_binary *binary);

#endif
