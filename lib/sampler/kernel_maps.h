/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the kernel and its modules lie. */
#ifndef ZIBS_KERNEL_MAPS_H
#define ZIBS_KERNEL_MAPS_H

#include "lib/recording.h"

/* Return: the address of _text, or 0 if the kernel hides its addresses from us. */
uint64_t zibs_kernel_base(void);
/* Sets the build id of @binary to that of the running "[kernel]" or "[module]", if it has one. */
void zibs_kernel_build_id(struct zibs_binary *binary, const char *name);
int zibs_kernel_pour_image(uint64_t base, const struct zibs_sink *sink);
/* Pours all modules if their list differs from the one that @digest stands for; 0 for none. */
int zibs_kernel_pour_modules(uint64_t *digest, uint64_t time_ns, const struct zibs_sink *sink);

#endif
