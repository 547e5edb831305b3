// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's unwinder: mappings that arrive out of order, and binaries that are slow to read.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ucontext.h>
#include <unistd.h>

#include "lib/sampler/proc.h"
#include "lib/util.h"
#include "symbols/unwind/stack_walk.h"
#include "symbols/unwind/unwind_live.h"
#include "symbols/unwind/unwind_spaces.h"

#define PROCESSES 4
#define PAGES 12
#define CHANGES 600
#define BATCH 20

/* What each page of each process held after each change: 0, or a mapping's time and offset. */
static uint64_t truth[CHANGES + 1][PROCESSES + 1][PAGES];

static struct zibs_sideband random_change(GRand *random, uint64_t time)
{
	struct zibs_sideband change = { .time_ns = time,
					.pid = g_rand_int_range(random, 1, PROCESSES + 1) };
	uint64_t *pages = truth[time][change.pid];
	int choice = g_rand_int_range(random, 0, 10);

	memcpy(truth[time], truth[time - 1], sizeof(truth[time]));
	if (!choice) {
		change.kind = ZIBS_SIDEBAND_EXEC;
		memset(pages, 0, sizeof(**truth));
	} else if (choice == 2 && time % 2) {
		change.kind = ZIBS_SIDEBAND_LOSS;
		change.pid = ZIBS_EVERY_PID;
		change.loss.end_ns = time;
		memset(truth[time], 0, sizeof(truth[time]));
	} else if (choice == 1) {
		change.kind = ZIBS_SIDEBAND_FORK;
		change.fork.parent_pid = g_rand_int_range(random, 1, PROCESSES + 1);
		memmove(pages, truth[time][change.fork.parent_pid], sizeof(**truth));
	} else {
		change.map.start = g_rand_int_range(random, 0, PAGES);
		change.map.size = g_rand_int_range(random, 1, PAGES + 1 - (int)change.map.start);
		change.map.offset = time * PAGES;
		change.map.binary.name = "/lib/plugin.so";
		for (uint64_t at = 0; at < change.map.size; at++)
			pages[change.map.start + at] = change.map.offset + at;
	}
	return change;
}

static void assert_truth(struct address_spaces *spaces, uint32_t pid, uint64_t time)
{
	const struct address_space *space =
		address_spaces_find(spaces, &(struct zibs_sample){ .pid = pid, .time_ns = time });

	for (uint64_t page = 0; page < PAGES; page++) {
		const struct code_mapping *found =
			space ? address_space_find(space, page, time) : NULL;

		assert_int_equal(found ? found->offset + page - found->start : 0,
				 truth[time][pid][page]);
	}
}

static void an_address_has_the_mapping_of_its_time(void **state)
{
	struct address_spaces *spaces = address_spaces_create();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (uint64_t first = 1; first < CHANGES; first += BATCH) {
		struct zibs_sideband changes[BATCH];

		for (size_t at = 0; at < BATCH; at++)
			changes[at] = random_change(random, first + at);
		/* 7 and BATCH have no common factor, so this takes each once. */
		for (size_t at = 0; at < BATCH; at++) {
			const struct zibs_sideband *change = &changes[at * 7 % BATCH];

			address_spaces_note(spaces, change,
					    change->kind == ZIBS_SIDEBAND_MAP ? (void *)truth :
										NULL);
		}
		for (int sample = 0; sample < 100; sample++)
			assert_truth(spaces, g_rand_int_range(random, 1, PROCESSES + 1),
				     g_rand_int_range(random, (int)first - 1, (int)first + BATCH));
		address_spaces_forget_before(spaces, first);
	}
	address_spaces_destroy(spaces);
}

static void a_loss_leaves_only_the_code_that_lasts(void **state)
{
	const uint64_t program = 0x560012340000;
	const struct zibs_sideband changes[] = {
		{ ZIBS_SIDEBAND_MAP, 1, 7, .map = { program, 1, 0, true, { "/program" } } },
		{ ZIBS_SIDEBAND_MAP, 1, 7, .map = { 1, 1, 0, true, { "/before" } } },
		{ ZIBS_SIDEBAND_LOSS, 10, ZIBS_EVERY_PID, .loss = { 20 } },
		{ ZIBS_SIDEBAND_MAP, 15, 7, .map = { 2, 1, 0, true, { "/during" } } },
		{ ZIBS_SIDEBAND_MAP, 21, 7, .map = { 3, 1, 0, true, { "/after" } } },
	};
	struct address_spaces *spaces = address_spaces_create();
	const struct address_space *space;

	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
		address_spaces_note(spaces, &changes[i], changes[i].pid ? (void *)truth : NULL);
	space = address_spaces_find(spaces, &(struct zibs_sample){ .pid = 7, .time_ns = 30 });
	assert_true(address_space_find(space, 1, 9) && !address_space_find(space, 1, 10));
	assert_null(address_space_find(space, 2, 30));
	assert_true(address_space_find(space, 3, 30) && address_space_find(space, program, 30));
	address_spaces_destroy(spaces);
}

struct result {
	size_t samples;
	struct zibs_stack stack;
	uint64_t caller;
};

static int keep_result(const struct zibs_sample *sample, size_t count, void *arg)
{
	struct result *result = arg;

	result->samples++;
	result->stack = *sample->stack;
	result->caller = sample->stack->user_count > 1 ? sample->stack->frames[1] : 0;
	return 0;
}

/* Unwinds this very thread. Return: how many stacks were late. */
static __attribute__((noinline)) uint64_t unwind_self(size_t waiting_bytes, struct result *result)
{
	extern const uint8_t *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier) */
	struct zibs_event event = { .kind = ZIBS_EVENT_TIMER,
				    .flags = ZIBS_SAMPLER_STACKS | ZIBS_EVENT_UNWOUND };
	struct zibs_recording recording = { .event_count = 1, .events = &event };
	uint64_t regs[ZIBS_STACK_USER_REGS] = {}, late;
	struct zibs_stack stack = { .frames = regs, .regs = regs };
	struct zibs_proc *proc = g_new0(struct zibs_proc, 1);
	int fd = open("/dev/null", O_WRONLY);
	struct live_unwinder *unwinder;
	struct zibs_writer *writer;
	ucontext_t context;

	assert_int_equal(zibs_writer_create_bare(fd, &recording, &writer, NULL), 0);
	zibs_writer_tap(writer, &(struct zibs_sink){ .samples = keep_result, .arg = result });
	unwinder = live_unwinder_create(writer, NULL, waiting_bytes);
	assert_int_equal(zibs_proc_pour(proc, getpid(), 0, zibs_writer_sink(writer)), 0);
	getcontext(&context);
	regs[CFI_IP] = context.uc_mcontext.gregs[REG_RIP];
	regs[CFI_SP] = context.uc_mcontext.gregs[REG_RSP];
	regs[CFI_BP] = context.uc_mcontext.gregs[REG_RBP];
	stack.copy = (const uint8_t *)regs[CFI_SP]; /* NOLINT(performance-no-int-to-ptr) */
	stack.copy_bytes = __libc_stack_end - stack.copy;
	live_unwinder_take(&(struct zibs_sample){ &event, &stack, .time_ns = 1, .pid = getpid() },
			   unwinder);
	late = live_unwinder_finish(unwinder);
	assert_int_equal(result->samples, 1);
	assert_int_equal(result->caller, late ? 0 : (uint64_t)__builtin_return_address(0));
	live_unwinder_destroy(unwinder);
	zibs_writer_destroy(writer);
	close(fd);
	g_free(proc);
	return late;
}

static void a_stack_waits_for_its_binaries(void **state)
{
	struct result result = {};

	assert_int_equal(unwind_self(LIVE_UNWINDER_WAITING_BYTES, &result), 0);
	assert_int_equal(result.stack.flags, ZIBS_STACK_UNWOUND);
	assert_null(result.stack.regs);
}

static void one_that_cannot_wait_is_counted_and_its_sample_kept(void **state)
{
	struct result result = {};

	assert_int_equal(unwind_self(0, &result), 1);
	assert_int_equal(result.stack.flags >> ZIBS_STACK_CAUSE_SHIFT, STACK_CUT_LATE);
	assert_true(result.stack.flags & ZIBS_STACK_F_USER_CUT && !result.stack.regs);
}

/* Generated code lies in the first page above CODE. */
#define CODE 0x10000

static struct code find_generated(uint64_t address, bool interrupted, void *arg)
{
	return (struct code){ .kind = address - CODE < 0x1000 ? CODE_GENERATED : CODE_NONE };
}

static void a_chain_without_a_copy_ends_before_the_first_word_that_is_no_code(void **state)
{
	const uint64_t chain[] = { CODE, CODE + 9, 0x746572636573, CODE + 20 };
	uint64_t frames[ARRAY_SIZE(chain)];
	struct stack_walk walk = { find_generated, NULL, frames, .limit = ARRAY_SIZE(frames) };

	assert_int_equal(stack_walk_chain(&walk, &(struct zibs_stack){ chain, .user_count = 4 }),
			 STACK_CUT_MISSING);
	assert_int_equal(walk.count, 2);
	assert_memory_equal(frames, chain, 2 * sizeof(*chain));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_has_the_mapping_of_its_time),
		cmocka_unit_test(a_chain_without_a_copy_ends_before_the_first_word_that_is_no_code),
		cmocka_unit_test(a_loss_leaves_only_the_code_that_lasts),
		cmocka_unit_test(a_stack_waits_for_its_binaries),
		cmocka_unit_test(one_that_cannot_wait_is_counted_and_its_sample_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
