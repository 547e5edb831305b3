// SPDX-License-Identifier: LGPL-2.1-or-later
#include <linux/futex.h>
#include <string.h>
#include <sys/param.h>

#include "lib/decode/wall.h"
#include "lib/sampler/switch_stacks.h"
#include "lib/stack.h"
#include "lib/util.h"

/* Up to these rates, every switch has a stack: what one CPU can afford, and what the recorder can.
 */
#define CPU_SWITCHES_HZ 2000
#define ALL_SWITCHES_HZ 20000
/* Above them the kernel steers each thread to this rate. A prime keeps step with nothing. */
#define SAMPLED_HZ 251
#define WINDOW_NS (100 * NSEC_PER_MSEC)
#define CALM_NS NSEC_PER_SEC

#define LOWEST_ADDRESS 65536

struct stack_sample {
	struct perf_event_header header;
	struct zibs_perf_id id;
	uint64_t frame_count;
	uint64_t frames[];
};

struct perf_event_attr zibs_switch_stacks_attr(const struct zibs_event *event,
					       enum zibs_switch_pace pace, uint32_t copy_bytes)
{
	struct perf_event_attr attr =
		zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);

	attr.freq = pace == ZIBS_SOME_SWITCHES;
	attr.sample_period = attr.freq ? SAMPLED_HZ : 1;
	zibs_perf_stack_configure(&attr, event, copy_bytes);
	return attr;
}

/* perf does not give a system call's number, so this goes by the arguments. Readers check it. */
static bool may_be_futex_wait(const uint64_t *regs)
{
	int command = (int)regs[ZIBS_DWARF_SI] & FUTEX_CMD_MASK;

	return regs[ZIBS_DWARF_AX] == (uint64_t)-ENOSYS && regs[ZIBS_DWARF_DI] >= LOWEST_ADDRESS &&
	       (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI);
}

/* Return: whether the sample has any frame. The copy is still in the ring. */
static bool unpack(struct zibs_switch_stacks *stacks, const struct perf_event_attr *attr,
		   const struct stack_sample *sample, struct zibs_sample *place)
{
	const struct zibs_stack *stack = &stacks->stack.stack;

	zibs_perf_stack_set_chain(&stacks->stack, sample->frames, sample->frame_count,
				  stacks->max_frames);
	zibs_perf_stack_take_user(&stacks->stack, attr, sample->frames + sample->frame_count, true);
	*place = (struct zibs_sample){ stacks->event, .time_ns = sample->id.time_ns,
				       .stack = stack };
	if (stack->regs && may_be_futex_wait(stack->regs))
		zibs_wall_set(place, ZIBS_WALL_FUTEX, stack->regs[ZIBS_DWARF_DI]);
	if (stack->user_count) {
		place->ip = stack->frames[stack->kernel_count];
	} else if (stack->kernel_count) {
		place->ip = stack->frames[0];
		place->flags = ZIBS_SAMPLE_KERNEL;
	}
	return place->ip;
}

/*
 * The kernel writes a switch's sample just before its record, on the same CPU. Older samples belong
 * to switches whose records were lost. The one that is found keeps its room until the next call.
 */
static const struct stack_sample *find_sample(struct zibs_perf_rings *perf, size_t index,
					      const struct zibs_perf_id *id)
{
	struct zibs_perf_ring *ring = &perf->rings[index];
	uint64_t head = zibs_perf_ring_head(ring), found = head;

	while (ring->mark < head) {
		const struct perf_event_header *record =
			zibs_perf_ring_record(perf, ring, ring->mark);
		const struct zibs_perf_id *of = zibs_perf_id(record);

		if (of->time_ns > id->time_ns)
			break;
		if (record->type == PERF_RECORD_SAMPLE)
			found = of->tid == id->tid ? ring->mark : head;
		ring->mark += record->size;
	}
	__atomic_store_n(&ring->page->data_tail, MIN(found, ring->mark), __ATOMIC_RELEASE);
	return found < head ? (const void *)zibs_perf_ring_record(perf, ring, found) : NULL;
}

bool zibs_switch_stacks_find(struct zibs_switch_stacks *stacks, size_t ring,
			     const struct zibs_perf_id *id, struct zibs_sample *place)
{
	bool found = false;

	stacks->switches[ring] += !!id->tid;
	for (struct zibs_perf_rings *perf = stacks->events;
	     perf < stacks->events + ZIBS_SWITCH_PACES && ring < perf->ring_count; perf++) {
		const struct stack_sample *sample = find_sample(perf, ring, id);

		if (sample)
			found = unpack(stacks, &perf->attr, sample, place);
	}
	return found;
}

static bool is_busy(const struct zibs_switch_stacks *stacks, uint64_t window_ns)
{
	uint64_t most = 0, all = 0;

	for (size_t i = 0; i < stacks->events->ring_count; i++) {
		most = MAX(most, stacks->switches[i]);
		all += stacks->switches[i];
	}
	return most * NSEC_PER_SEC > CPU_SWITCHES_HZ * window_ns ||
	       all * NSEC_PER_SEC > ALL_SWITCHES_HZ * window_ns;
}

void zibs_switch_stacks_set_pace(struct zibs_switch_stacks *stacks, uint64_t now_ns)
{
	uint64_t window_ns = now_ns - stacks->window_start_ns;
	enum zibs_switch_pace pace;

	if (is_busy(stacks, MAX(window_ns, WINDOW_NS)))
		stacks->busy_ns = now_ns;
	if (window_ns >= WINDOW_NS) {
		memset(stacks->switches, 0, stacks->events->ring_count * sizeof(*stacks->switches));
		stacks->window_start_ns = now_ns;
	}
	pace = stacks->busy_ns + CALM_NS > now_ns ? ZIBS_SOME_SWITCHES : ZIBS_EVERY_SWITCH;
	if (pace == stacks->pace)
		return;
	zibs_perf_rings_enable(&stacks->events[stacks->pace], false);
	zibs_perf_rings_enable(&stacks->events[pace], true);
	stacks->pace = pace;
}
