/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bpf() system call, and an assembler for the few instructions that probes need. */
#ifndef ZIBS_PROBE_BPF_H
#define ZIBS_PROBE_BPF_H

#include <glib.h>
#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>

/* These return a descriptor or 0, or else -errno. Keys have 32 bits, and so do values unless said.
 */
int bpf_map_new(enum bpf_map_type type, uint32_t entries, uint32_t value_bytes, uint32_t flags);
int bpf_map_set(int map, uint32_t key, uint32_t value);
int bpf_map_remove(int map, uint32_t key);
/* @code is an array of struct bpf_insn. A @sleepable program may wait for a page of the target. */
int bpf_load_probe(const GArray *code, bool sleepable);

/* The operands of the instructions are in the order of C's assignments: first what is written. */
void bpf_set(GArray *code, int to, int64_t value);
void bpf_copy(GArray *code, int to, int from);
/* to = from + offset */
void bpf_offset(GArray *code, int to, int from, int32_t offset);
/* to OPERATION= from, with such as BPF_ADD */
void bpf_combine(GArray *code, int operation, int to, int from);
/* to OPERATION= value */
void bpf_apply(GArray *code, int operation, int to, int32_t value);
void bpf_point_to_map(GArray *code, int to, int map);
/* To the first value of an array. */
void bpf_point_into_map(GArray *code, int to, int map);

/* @size is BPF_W or BPF_DW. */
void bpf_load(GArray *code, int size, int to, int base, int offset);
void bpf_store(GArray *code, int size, int base, int offset, int from);
void bpf_store_value(GArray *code, int size, int base, int offset, int32_t value);
void bpf_add_atomically(GArray *code, int base, int offset, int from);

/* Arguments are in r1 to r5, which it overwrites. The result is in r0. */
void bpf_call(GArray *code, int helper);
void bpf_return_zero(GArray *code);

/* Jumps lead forward. Each joins a list, which starts as 0, until bpf_land() ends them all. */
void bpf_jump_if(GArray *code, int reg, int condition, int32_t value, size_t *jumps);
void bpf_jump(GArray *code, size_t *jumps);
void bpf_land(GArray *code, size_t jumps);

#endif
