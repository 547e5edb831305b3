// SPDX-License-Identifier: GPL-2.0-or-later
/* Advice about the order in which a loop goes through memory: interchange, flatten, prefetch. */
#include <inttypes.h>

#include "lib/util.h"
#include "base/intern.h"
#include "query/data/line_access.h"
#include "views/findings/advice.h"

/* An unrolled loop's stride is large too, but no compiler unrolls more often than this. */
#define UNROLLED_MAX 16

static bool is_own(const struct accesses_of_finding *accesses, const struct sampled_access *access)
{
	return accesses_own_frame(accesses, access->instruction).symbol;
}

static uint64_t stride_bytes(const struct access_pattern *pattern)
{
	return pattern->stride < 0 ? -(uint64_t)pattern->stride : (uint64_t)pattern->stride;
}

/* A stride that is known only at run time may be small, so the misses must bear it out. */
static bool takes_a_line_each_round(const struct accesses_of_finding *accesses,
				    const struct sampled_access *access)
{
	const struct access_pattern *pattern = access->patterns;
	struct instruction instruction;

	if (!innermost_loop(access) || access->misses < 2 * access->samples / 3)
		return false;
	code_decode(&accesses->code, access->instruction, &instruction);
	return pattern->kind == PATTERN_INDIRECT ||
	       (pattern->kind == PATTERN_STRIDED && stride_bytes(pattern) >= LINE_BYTES &&
		stride_bytes(pattern) > UNROLLED_MAX * instruction.memory.bytes);
}

/* Return: the depth of a loop further out whose rounds go along a cache line, or 0. */
static size_t loop_along_lines(const struct sampled_access *access)
{
	for (size_t depth = 1; depth < access->loops->len; depth++) {
		const struct loop *loop = access->loops->pdata[depth];

		if (loop->header && access->patterns[depth].kind == PATTERN_STRIDED &&
		    stride_bytes(&access->patterns[depth]) <= LINE_BYTES / 2)
			return depth;
	}
	return 0;
}

static const char *line_of_loop(const struct accesses_of_finding *accesses, const struct loop *loop)
{
	return accesses_own_frame(accesses, loop->test).line;
}

const char *advise_interchange(const struct accesses_of_finding *accesses,
			       const struct sampled_access *access)
{
	const struct access_pattern *pattern = access->patterns;
	const char *inner, *outer, *loops = "the loops", *jump = "to another row";
	size_t depth;

	if (!takes_a_line_each_round(accesses, access) || !is_own(accesses, access))
		return NULL;
	depth = loop_along_lines(access);
	if (!depth)
		return NULL;
	inner = line_of_loop(accesses, innermost_loop(access));
	outer = line_of_loop(accesses, access->loops->pdata[depth]);
	if (inner && outer && inner != outer)
		loops = intern_printf("the loops at %s and %s", outer, inner);
	if (pattern->kind == PATTERN_STRIDED && pattern->stride != AT_RUN_TIME)
		jump = intern_printf("%" PRIu64 " bytes", stride_bytes(pattern));
	return intern_printf(
		"Interchange %s, or transpose %s. The inner loop jumps %s in each round, and the outer one moves by only %" PRIu64
		" bytes.",
		loops, advice_data_name(access->data), jump,
		stride_bytes(&access->patterns[depth]));
}

/* The containers that allocate a node for each element. */
static const struct {
	const char *prefix;
	const char *replacement;
} linked_containers[] = {
	{ "std::unordered_", "a hash table with open addressing, such as absl::flat_hash_map" },
	{ "std::map", "a sorted std::vector or a B-tree, such as absl::btree_map" },
	{ "std::set", "a sorted std::vector or a B-tree, such as absl::btree_set" },
	{ "std::multi", "a sorted std::vector or a B-tree" },
	{ "std::list", "a std::vector" },
	{ "std::forward_list", "a std::vector" },
	{ "LinkedList", "a Vec" },
};

const char *advise_flatten(const struct accesses_of_finding *accesses,
			   const struct sampled_access *access)
{
	const struct data_names *data = access->data;

	for (size_t i = 0; data->part && i < ARRAY_SIZE(linked_containers); i++)
		if (g_str_has_prefix(data->type, linked_containers[i].prefix))
			return intern_printf(
				"Replace %s with %s. Each element is a node of its own, reached through a pointer.",
				data->type, linked_containers[i].replacement);
	if (data->part || access->patterns->kind != PATTERN_CHASED || !is_own(accesses, access))
		return NULL;
	return intern_printf(
		"Flatten the chain of %s: keep its elements in an array, in the order of their use. Each round loads the pointer that the next one follows, so the misses cannot overlap.",
		data->member ? data->type : "pointers");
}

static bool prefetches(const struct loop *loop)
{
	struct instruction instruction;

	for (size_t i = 0; i < loop->code->count; i++) {
		if (!loop->inside[i])
			continue;
		code_decode(loop->code, i, &instruction);
		if (instruction.decoded.meta.category == ZYDIS_CATEGORY_PREFETCH)
			return true;
	}
	return false;
}

/* The hardware follows strides by itself, and nothing can run ahead of a chased pointer. */
const char *advise_prefetch(const struct accesses_of_finding *accesses,
			    const struct sampled_access *access)
{
	if (access->patterns->kind != PATTERN_INDIRECT || prefetches(innermost_loop(access)) ||
	    !is_own(accesses, access))
		return NULL;
	return intern_printf(
		"Prefetch %s some 16 rounds ahead. Its address comes from an array that the loop reads in order, so the program can know it early and the hardware cannot.",
		advice_data_name(access->data));
}
