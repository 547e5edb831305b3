/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Code without rules is taken to keep a frame pointer. But that is not so in a PLT, in most
 * assembly routines, or at the start and end of any function. There, the instructions that follow
 * show where the return address lies.
 */
#ifndef ZIBS_RULES_INFERRED_H
#define ZIBS_RULES_INFERRED_H

#include "symbols/binary/object.h"
#include "symbols/unwind/cfi.h"

/* For the instruction that starts at @offset. Return: an interned rule, or NULL if they do not. */
const struct cfi_rule *rule_inferred(const struct object *object, uint64_t offset);
/*
 * Return: how far the prologue that goes on at @offset, just after it has set rbp, moves the stack
 * pointer below that; or -1 if rbp was not set there.
 */
int64_t frame_bytes_inferred(const struct object *object, uint64_t offset);

#endif
