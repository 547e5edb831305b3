// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/map.h"
#include "lib/file/parts.h"
#include "lib/file/stacks.h"
#include "lib/sampler/sampler.h"
#include "lib/util.h"
#include "symbols/unwind/unwind_binaries.h"
#include "symbols/unwind/unwind_live.h"
#include "symbols/unwind/unwind_spaces.h"

#define CACHE_BITS 14

/* What lies at an address, for as long as the address space has this version. */
struct cached_code {
	uint64_t address;
	uint64_t version;
	uint64_t since_ns;
	struct code code;
};

struct live_unwinder {
	const struct zibs_sink *sink;
	struct address_spaces *spaces;
	struct live_binaries *binaries;
	GArray *waiting; /* of struct zibs_sample, each of which owns its stack */
	size_t waiting_bytes;
	size_t waiting_limit;
	uint64_t earliest_waiting_ns;
	uint64_t caught_up_ns;
	uint64_t late;
	/* Of the sample in hand. */
	const struct address_space *space;
	uint64_t time_ns;
	bool copy_is_stored;
	struct zibs_stack stack;
	uint64_t frames[CHAIN_MAX];
	struct cached_code cache[1 << CACHE_BITS];
};

static int note_change(const struct zibs_sideband *change, void *arg)
{
	struct live_unwinder *unwinder = arg;
	bool code = change->kind == ZIBS_SIDEBAND_MAP && change->map.executable;

	if (change->pid != ZIBS_KERNEL_PID)
		address_spaces_note(unwinder->spaces, change,
				    code ? live_binaries_add(unwinder->binaries, change) : NULL);
	return 0;
}

struct live_unwinder *live_unwinder_create(struct zibs_writer *writer,
					   const struct held_files *held, size_t waiting_bytes)
{
	struct live_unwinder *unwinder = g_new0(struct live_unwinder, 1);

	unwinder->sink = zibs_writer_sink(writer);
	unwinder->spaces = address_spaces_create();
	unwinder->binaries = live_binaries_create(held);
	unwinder->waiting = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
	unwinder->waiting_limit = waiting_bytes;
	unwinder->earliest_waiting_ns = UINT64_MAX;
	zibs_writer_tap(writer, &(struct zibs_sink){ .sideband = note_change, .arg = unwinder });
	return unwinder;
}

static struct zibs_sample *waiting_sample(const struct live_unwinder *unwinder, size_t index)
{
	return &g_array_index(unwinder->waiting, struct zibs_sample, index);
}

void live_unwinder_destroy(struct live_unwinder *unwinder)
{
	if (!unwinder)
		return;
	for (size_t at = 0; at < unwinder->waiting->len; at++)
		zibs_sample_free_parts(waiting_sample(unwinder, at), &unwinder->waiting_bytes);
	g_array_unref(unwinder->waiting);
	address_spaces_destroy(unwinder->spaces);
	live_binaries_destroy(unwinder->binaries);
	g_free(unwinder);
}

static struct code find_code(uint64_t address, bool interrupted, void *arg)
{
	struct live_unwinder *unwinder = arg;
	const struct address_space *space = unwinder->space;
	const struct code_mapping *mapping;
	struct cached_code *cached;
	struct code code;

	if (!space)
		return (struct code){};
	cached = &unwinder->cache[hash_words(&(uint64_t){ address + (space->version << 20) }, 1) >>
				  (64 - CACHE_BITS)];
	if (cached->address == address && cached->version == space->version &&
	    cached->since_ns <= unwinder->time_ns)
		return cached->code;
	mapping = address_space_find(space, address, unwinder->time_ns);
	if (!mapping)
		return (struct code){};
	code = live_binaries_find(unwinder->binaries, mapping->binary,
				  address - mapping->start + mapping->offset, interrupted);
	if (mapping->until_ns == UINT64_MAX && (code.rule || code.kind == CODE_GENERATED))
		*cached = (struct cached_code){ address, space->version, mapping->since_ns, code };
	/* A reader may find the binary that we could not, but can use it only on a stored copy. */
	if (!code.rule && !unwinder->copy_is_stored)
		code.rule = &cfi_frame_pointer_rule;
	return code;
}

static int64_t find_frame_bytes(uint64_t address, void *arg)
{
	const struct live_unwinder *unwinder = arg;
	const struct code_mapping *mapping =
		unwinder->space ? address_space_find(unwinder->space, address, unwinder->time_ns) :
				  NULL;

	return mapping ? live_binary_frame_bytes(mapping->binary,
						 address - mapping->start + mapping->offset) :
			 -1;
}

/* Leaves the result in the unwinder's stack. */
static enum stack_cut unwind(struct live_unwinder *unwinder, const struct zibs_sample *sample)
{
	const struct zibs_stack *stack = sample->stack;
	size_t kernel_count = MIN(stack->kernel_count, CHAIN_MAX - 1);
	struct stack_walk walk = { find_code, unwinder, unwinder->frames + kernel_count,
				   .limit = CHAIN_MAX - kernel_count,
				   .frame_bytes = find_frame_bytes };
	struct zibs_stack *result = &unwinder->stack;
	enum stack_cut cut;

	unwinder->space = address_spaces_find(unwinder->spaces, sample);
	unwinder->time_ns = sample->time_ns;
	unwinder->copy_is_stored = sample->event->flags & ZIBS_SAMPLER_STACK_COPY;
	memcpy(unwinder->frames, stack->frames, kernel_count * sizeof(*stack->frames));
	cut = stack->regs ? stack_walk_copy(&walk, stack) : stack_walk_chain(&walk, stack);
	if (unwinder->copy_is_stored)
		*result = *stack;
	else
		*result = (struct zibs_stack){ .flags = (stack->flags & ZIBS_STACK_F_KERNEL_CUT) |
							(cut ? ZIBS_STACK_F_USER_CUT : 0) };
	result->frames = unwinder->frames;
	result->kernel_count = kernel_count;
	result->user_count = walk.count;
	result->flags |= ZIBS_STACK_UNWOUND | cut << ZIBS_STACK_CAUSE_SHIFT;
	return cut;
}

static int pass_on(struct live_unwinder *unwinder, struct zibs_sample sample)
{
	sample.stack = &unwinder->stack;
	return unwinder->sink->sample(&sample, unwinder->sink->arg);
}

/* Return: whether there was room for it. */
static bool keep_waiting(struct live_unwinder *unwinder, struct zibs_sample sample)
{
	if (unwinder->waiting_bytes + zibs_stack_size(sample.stack) > unwinder->waiting_limit)
		return false;
	if (!zibs_sample_own_parts(&sample, &unwinder->waiting_bytes)) {
		zibs_sample_free_parts(&sample, &unwinder->waiting_bytes);
		return false;
	}
	g_array_append_val(unwinder->waiting, sample);
	unwinder->earliest_waiting_ns = MIN(unwinder->earliest_waiting_ns, sample.time_ns);
	return true;
}

int live_unwinder_take(const struct zibs_sample *sample, void *arg)
{
	struct live_unwinder *unwinder = arg;

	if (!sample->stack || !(sample->stack->regs || sample->stack->user_count))
		return unwinder->sink->sample(sample, unwinder->sink->arg);
	if (unwind(unwinder, sample) == STACK_CUT_LATE) {
		if (keep_waiting(unwinder, *sample))
			return 0;
		unwinder->late += !unwinder->copy_is_stored;
	}
	return pass_on(unwinder, *sample);
}

static void retry_waiting(struct live_unwinder *unwinder)
{
	size_t kept = 0;

	unwinder->earliest_waiting_ns = UINT64_MAX;
	for (size_t at = 0; at < unwinder->waiting->len; at++) {
		struct zibs_sample sample = *waiting_sample(unwinder, at);

		if (unwind(unwinder, &sample) == STACK_CUT_LATE) {
			*waiting_sample(unwinder, kept++) = sample;
			unwinder->earliest_waiting_ns =
				MIN(unwinder->earliest_waiting_ns, sample.time_ns);
			continue;
		}
		pass_on(unwinder, sample);
		zibs_sample_free_parts(&sample, &unwinder->waiting_bytes);
	}
	g_array_set_size(unwinder->waiting, kept);
}

uint64_t live_unwinder_catch_up(struct live_unwinder *unwinder)
{
	uint64_t drained_ns;

	if (!unwinder)
		return UINT64_MAX;
	if (live_binaries_have_news(unwinder->binaries))
		retry_waiting(unwinder);
	live_binaries_tidy(unwinder->binaries);
	/* The drain that has just ended took all that the rings held when the one before it had. */
	drained_ns = unwinder->caught_up_ns;
	unwinder->caught_up_ns = zibs_now_ns();
	if (drained_ns > ZIBS_STRAGGLER_NS)
		address_spaces_forget_before(unwinder->spaces, MIN(unwinder->earliest_waiting_ns,
								   drained_ns - ZIBS_STRAGGLER_NS));
	return unwinder->earliest_waiting_ns;
}

void live_unwinder_forget_before(struct live_unwinder *unwinder, uint64_t time_ns)
{
	if (!unwinder)
		return;
	address_spaces_for_each_binary(unwinder->spaces, live_binary_renew);
	live_binaries_forget_before(unwinder->binaries, time_ns);
}

uint64_t live_unwinder_finish(struct live_unwinder *unwinder)
{
	if (!unwinder)
		return 0;
	while (unwinder->waiting->len) {
		live_binaries_wait(unwinder->binaries);
		retry_waiting(unwinder);
		live_binaries_tidy(unwinder->binaries);
	}
	return unwinder->late;
}
