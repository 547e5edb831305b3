// SPDX-License-Identifier: GPL-2.0-or-later
/* Advice about where the members of a struct lie: split, reorder, pad. */
#include <inttypes.h>

#include "base/intern.h"
#include "symbols/types/members.h"
#include "views/findings/advice.h"

#define HOT_PART 8     /* a hot member has an eighth of the samples of the worst access, or more */
#define MISSING_PART 4 /* a second line counts if it has a quarter of the first one's misses */
#define COLD_LISTED 16 /* members */
#define ALIGNMENT_MAX 8

/* What one loop does with a struct. */
struct member_use {
	const struct layout *layout;
	double *samples; /* by the layout's entries */
	double hot;	 /* so many samples make a member hot */
	uint64_t hot_bytes;
	bool may_use_more; /* through calls, or accesses that have no name */
	bool misses_apart; /* on members that cannot be in one cache line */
};

static bool is_hot(const struct member_use *use, size_t entry)
{
	return use->samples[entry] >= use->hot;
}

/* One vector load may read several members. */
static void count_members(struct member_use *use, const struct sampled_access *access,
			  uint64_t width)
{
	for (size_t i = 0; i < use->layout->count; i++) {
		const struct layout_entry *entry = &use->layout->entries[i];

		if (entry->offset < access->data->offset + width &&
		    access->data->offset < entry->offset + MAX(entry->size, 1))
			use->samples[i] += access->samples;
	}
}

static bool are_lines_apart(const struct data_names *a, const struct data_names *b)
{
	return MAX(a->offset, b->offset) - MIN(a->offset, b->offset) >= LINE_BYTES;
}

static bool is_unnamed(const struct data_names *data)
{
	return data->data && data->data == data->mapping && strcmp(data->mapping, DATA_STACK) != 0;
}

/* In the innermost loop around @worst, or else in its function. Free the samples afterwards. */
static struct member_use member_use_near(const struct accesses_of_finding *accesses,
					 const struct sampled_access *worst)
{
	const struct layout *layout = worst->data->layout;
	const struct loop *loop = innermost_loop(worst);
	struct member_use use = { layout, g_new0(double, layout->count),
				  worst->samples / HOT_PART };
	struct instruction instruction;

	for_each_access(access, accesses) {
		if (access->instruction == NO_INSTRUCTION ||
		    (loop && !loop->inside[access->instruction]))
			continue;
		code_decode(&accesses->code, access->instruction, &instruction);
		use.may_use_more |= access->samples >= use.hot &&
				    (instruction.flow == FLOW_CALL || is_unnamed(access->data));
		if (access->data->layout != layout)
			continue;
		count_members(&use, access, instruction.memory.bytes);
		use.misses_apart |= access->misses >= worst->misses / MISSING_PART &&
				    are_lines_apart(access->data, worst->data);
	}
	/* An array without a length may be of any size. */
	for (size_t i = 0; i < layout->count; i++)
		use.hot_bytes += is_hot(&use, i) ? layout->entries[i].size ?: layout->size : 0;
	return use;
}

/* The most aligned come first, so that no holes lie between them. */
static GString *hot_members(const struct member_use *use)
{
	GString *text = g_string_new(NULL);

	for (uint64_t alignment = ALIGNMENT_MAX; alignment; alignment /= 2) {
		for (size_t i = 0; i < use->layout->count; i++) {
			const struct layout_entry *entry = &use->layout->entries[i];
			uint64_t size = entry->size | ALIGNMENT_MAX;

			if (is_hot(use, i) && (size & -size) == alignment)
				g_string_append_printf(text, "%s%s", text->len ? ", " : "",
						       entry->member);
		}
	}
	return text;
}

static bool has_layout_and_loops(const struct accesses_of_finding *accesses,
				 const struct sampled_access *access)
{
	const struct layout *layout = access->data->layout;

	return layout && layout->size && access->loops &&
	       accesses_own_frame(accesses, access->instruction).symbol;
}

const char *advise_split(const struct accesses_of_finding *accesses,
			 const struct sampled_access *access)
{
	const struct access_pattern *pattern = access->patterns;
	const struct layout *layout = access->data->layout;
	g_autoptr(GString) members = NULL;
	struct member_use use;
	uint64_t fetched;

	if (!has_layout_and_loops(accesses, access) || pattern->kind != PATTERN_STRIDED ||
	    pattern->stride == AT_RUN_TIME || pattern->stride % (int64_t)layout->size)
		return NULL;
	use = member_use_near(accesses, access);
	members = hot_members(&use);
	g_free(use.samples);
	fetched = MIN(layout->size, use.misses_apart ? 2 * LINE_BYTES : LINE_BYTES);
	if (use.may_use_more || 2 * use.hot_bytes > fetched)
		return NULL;
	return intern_printf(
		"Split %s: keep %s in a separate array. The loop goes through the elements in order, and uses %" PRIu64
		" of each one's %" PRIu64 " bytes.",
		layout->name, members->str, use.hot_bytes, layout->size);
}

const char *advise_reorder(const struct accesses_of_finding *accesses,
			   const struct sampled_access *access)
{
	const struct layout *layout = access->data->layout;
	g_autoptr(GString) order = NULL;
	struct member_use use;
	size_t cold = 0;

	if (!has_layout_and_loops(accesses, access))
		return NULL;
	use = member_use_near(accesses, access);
	order = hot_members(&use);
	for (size_t i = 0; i < layout->count; i++) {
		if (!is_hot(&use, i) && ++cold <= COLD_LISTED)
			g_string_append_printf(order, "%s %s", cold > 1 ? "," : "; then",
					       layout->entries[i].member);
	}
	g_free(use.samples);
	if (!use.misses_apart || use.hot_bytes > LINE_BYTES)
		return NULL;
	return intern_printf(
		"Reorder %s: %s%s. The members that are used together miss on separate cache lines, but their %" PRIu64
		" bytes fit in one.",
		layout->name, order->str, cold > COLD_LISTED ? " and the rest" : "", use.hot_bytes);
}

/* The busiest use of other bytes by another thread, or NULL. */
static const struct line_use *rival_of(const struct contended_line *line)
{
	const struct line_use *rival = NULL;

	for (const struct line_use *use = line->uses; use < line->uses + line->use_count; use++)
		if (use->sharing == SHARING_FALSE && use->first.tid != line->busiest->first.tid &&
		    use->first.offset != line->busiest->first.offset &&
		    (!rival || use->counts.transfers > rival->counts.transfers))
			rival = use;
	return rival;
}

static int64_t struct_start_in_line(const struct line_use *use)
{
	return use->first.offset - (int64_t)use->data->offset;
}

const char *advise_padding(const struct contended_line *line)
{
	const struct line_use *rival = rival_of(line) ?: line->busiest;
	const struct data_names *ours = line->busiest->data, *theirs = rival->data;

	if (ours->variable && theirs->variable && ours->variable != theirs->variable)
		return intern_printf("Give %s and %s a cache line each, with alignas(64).",
				     ours->variable, theirs->variable);
	if (!ours->layout || ours->layout != theirs->layout)
		return intern_printf(
			"Pad %s, so that each thread's part has a cache line of its own.",
			advice_data_name(ours));
	if (ours->member != theirs->member &&
	    struct_start_in_line(line->busiest) == struct_start_in_line(rival))
		return intern_printf(
			"Pad %s: give %s and %s a cache line each, with alignas(64). Different threads use them.",
			ours->type, ours->member, theirs->member);
	if (strchr(ours->member, '['))
		return intern_printf(
			"Pad each element of %s.%s to a cache line. Different threads use neighbouring ones.",
			ours->type, ours->member);
	return intern_printf(
		"Give each %s cache lines of its own, with alignas(64)%s. Different threads use neighbouring ones.",
		ours->type, ours->variable ? "" : " and an aligned allocation");
}
