// SPDX-License-Identifier: LGPL-2.1-or-later
/* A perf.data's samples. */
#include "lib/decode/decode.h"
#include "lib/perfdata/import.h"
#include "lib/sampler/perf_ibs.h"
#include "lib/sampler/perf_stack.h"

/* Newer than some kernel headers that this builds with. */
#define BRANCH_COUNTERS (1ULL << 19)
#define REGS_HAVE_VECTORS (1ULL << 2)

#define MEMORY_FIELDS                                                             \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR | \
	 PERF_SAMPLE_DATA_PAGE_SIZE)

/* Where a block's next stack goes. */
struct stack_room {
	struct zibs_stack *stack;
	uint64_t *words;
	struct zibs_perf_stack scratch;
};

static inline uint64_t word_before(struct zibs_bytes *body, uint32_t end)
{
	struct zibs_bytes rest = *body;
	uint64_t word;

	zibs_take(&rest, end - 8);
	word = zibs_take_le(&rest, 8);
	body->bad |= rest.bad;
	return word;
}

static inline uint32_t event_of(const struct zibs_perf_file *file, struct zibs_bytes *body)
{
	if (file->stream_count == 1 || !file->id_end)
		return 0;
	return zibs_perf_event_of_id(file, word_before(body, file->id_end));
}

static struct zibs_bytes take_words(struct zibs_bytes *in, uint64_t count, uint64_t words_each)
{
	uint64_t words;

	if (__builtin_mul_overflow(count, words_each, &words) || words > UINT16_MAX)
		words = UINT16_MAX; /* more than any record holds */
	return zibs_take_slice(in, 8 * words);
}

static void skip_counts(struct zibs_bytes *in, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? zibs_take_le(in, 8) : 1;

	take_words(in, 1,
		   __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						  PERF_FORMAT_TOTAL_TIME_RUNNING)));
	take_words(in, count,
		   1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void skip_branches(struct zibs_bytes *in, uint64_t branch_type)
{
	uint64_t count = zibs_take_le(in, 8);

	zibs_perf_take_if(in, branch_type, PERF_SAMPLE_BRANCH_HW_INDEX);
	take_words(in, count, branch_type & BRANCH_COUNTERS ? 4 : 3);
}

static void take_registers(struct zibs_bytes *in, uint64_t mask, struct zibs_perf_user *user)
{
	uint64_t abi = zibs_take_le(in, 8), shape[4];

	user->abi = abi & ~REGS_HAVE_VECTORS;
	user->reg_mask = mask;
	user->regs = take_words(in, !!abi, __builtin_popcountll(mask)).at;
	if (!(abi & REGS_HAVE_VECTORS))
		return;
	zibs_take_copy(in, shape, sizeof(shape));
	take_words(in, shape[0], shape[1]);
	take_words(in, shape[2], shape[3]);
}

/* All between the raw data and the weight. */
static void take_user_state(struct zibs_bytes *in, const struct perf_event_attr *attr,
			    struct zibs_perf_user *user)
{
	uint64_t used;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(in, attr->branch_sample_type);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		take_registers(in, attr->sample_regs_user, user);
	user->room_bytes = zibs_perf_take_if(in, attr->sample_type, PERF_SAMPLE_STACK_USER);
	user->copy = zibs_take(in, user->room_bytes);
	used = user->room_bytes ? zibs_take_le(in, 8) : 0;
	user->copy_bytes = MIN(used, user->room_bytes);
}

static const struct zibs_stack *keep_stack(struct stack_room *room,
					   const struct perf_event_attr *attr,
					   struct zibs_bytes chain,
					   const struct zibs_perf_user *user)
{
	struct zibs_stack *stack = room->stack++;
	struct zibs_perf_stack *scratch = &room->scratch;

	zibs_perf_stack_set_chain(scratch, chain.at, chain.left / 8,
				  attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		zibs_perf_stack_set_user(scratch, user);
	*stack = scratch->stack;
	stack->frames = room->words;
	room->words = mempcpy(room->words, scratch->frames,
			      sizeof(uint64_t) * (stack->kernel_count + stack->user_count));
	if (stack->regs) {
		stack->regs = room->words;
		room->words = mempcpy(room->words, scratch->regs, sizeof(scratch->regs));
	}
	return stack;
}

/* A value of 0 is perf's way to say that there is none. */
static inline void keep(struct zibs_sample *sample, enum zibs_foreign_reg reg, uint64_t value)
{
	sample->regs[reg] = value;
	sample->reg_mask |= (value != 0) << reg;
}

static void take_memory_fields(struct zibs_bytes *in, const struct perf_event_attr *attr,
			       struct zibs_sample *sample)
{
	uint64_t fields = attr->sample_type, value;

	value = zibs_perf_take_if(in, fields, PERF_SAMPLE_WEIGHT_TYPE);
	keep(sample, ZIBS_FOREIGN_WEIGHT, fields & PERF_SAMPLE_WEIGHT ? value : (uint32_t)value);
	keep(sample, ZIBS_FOREIGN_DATA_SRC, zibs_perf_take_if(in, fields, PERF_SAMPLE_DATA_SRC));
	zibs_perf_take_if(in, fields, PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR)
		take_registers(in, attr->sample_regs_intr, &(struct zibs_perf_user){});
	keep(sample, ZIBS_FOREIGN_PHYS_ADDR, zibs_perf_take_if(in, fields, PERF_SAMPLE_PHYS_ADDR));
	zibs_perf_take_if(in, fields, PERF_SAMPLE_CGROUP);
	keep(sample, ZIBS_FOREIGN_PAGE_SIZE,
	     zibs_perf_take_if(in, fields, PERF_SAMPLE_DATA_PAGE_SIZE));
}

/* All up to the raw data, which it returns. */
static inline __attribute__((always_inline)) struct zibs_bytes
take_head(struct zibs_bytes *in, const struct perf_event_attr *attr, struct zibs_sample *sample,
	  uint64_t *address, struct zibs_bytes *chain)
{
	uint64_t fields = attr->sample_type, task;

	zibs_perf_take_if(in, fields, PERF_SAMPLE_IDENTIFIER);
	sample->ip = zibs_perf_take_if(in, fields, PERF_SAMPLE_IP);
	task = zibs_perf_take_if(in, fields, PERF_SAMPLE_TID);
	sample->pid = task;
	sample->tid = task >> 32;
	sample->time_ns = zibs_perf_take_if(in, fields, PERF_SAMPLE_TIME);
	*address = zibs_perf_take_if(in, fields, PERF_SAMPLE_ADDR);
	zibs_perf_take_if(in, fields, PERF_SAMPLE_ID);
	zibs_perf_take_if(in, fields, PERF_SAMPLE_STREAM_ID);
	sample->cpu = fields & PERF_SAMPLE_CPU ? zibs_take_le(in, 8) : ZIBS_ANY_CPU;
	sample->period = attr->freq ? 0 : attr->sample_period;
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = zibs_take_le(in, 8);
	if (fields & PERF_SAMPLE_READ)
		skip_counts(in, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		*chain = take_words(in, zibs_take_le(in, 8), 1);
	return zibs_take_slice(in, fields & PERF_SAMPLE_RAW ? zibs_take_le(in, 4) : 0);
}

static uint16_t flags_of(const struct zibs_sample *sample, uint64_t fields, uint16_t misc)
{
	static const uint8_t of_mode[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = ZIBS_SAMPLE_KERNEL,
		[PERF_RECORD_MISC_HYPERVISOR] = ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_KERNEL,
		[PERF_RECORD_MISC_GUEST_KERNEL] = ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_KERNEL,
		[PERF_RECORD_MISC_GUEST_USER] = ZIBS_SAMPLE_GUEST,
	};
	bool task = fields & PERF_SAMPLE_TID && sample->pid != ZIBS_KERNEL_PID;
	uint16_t mode = of_mode[misc & PERF_RECORD_MISC_CPUMODE_MASK];

	/* Below 4 GiB an address may be a 32-bit kernel's as well as a program's. */
	if (!(mode & ZIBS_SAMPLE_GUEST) && sample->ip >> 32 &&
	    (mode == ZIBS_SAMPLE_KERNEL) != sample->ip >> 63)
		mode = ZIBS_SAMPLE_CONTRARY;
	return mode | (fields & PERF_SAMPLE_IP ? 0 : ZIBS_SAMPLE_NO_IP) |
	       (task ? 0 : ZIBS_SAMPLE_NO_TASK) |
	       (sample->cpu == ZIBS_ANY_CPU ? ZIBS_SAMPLE_NO_CPU : 0);
}

/* @room is NULL unless stacks are wanted. */
static bool take_sample(const struct zibs_perf_file *file, struct zibs_bytes body, uint16_t misc,
			struct zibs_sample *sample, struct stack_room *room)
{
	uint32_t event = event_of(file, &body);
	const struct perf_event_attr *attr;
	struct zibs_bytes raw, chain = {};
	struct zibs_perf_user user = {};
	uint64_t address;
	bool memory, stack;

	if (event == ZIBS_NONE)
		return false;
	attr = &file->streams[event].attr;
	sample->event = &file->reader->recording.events[event];
	sample->payload = NULL;
	sample->allocation = NULL;
	sample->reg_mask = 0;
	memset(sample->regs, 0, sizeof(sample->regs));
	stack = room && sample->event->flags & ZIBS_SAMPLER_STACKS;
	memory = sample->event->kind == ZIBS_EVENT_OTHER && attr->sample_type & MEMORY_FIELDS;
	raw = take_head(&body, attr, sample, &address, &chain);
	if (memory || (stack && attr->sample_type & PERF_SAMPLE_STACK_USER))
		take_user_state(&body, attr, &user);
	sample->stack = stack && !body.bad ? keep_stack(room, attr, chain, &user) : NULL;
	sample->flags = flags_of(sample, attr->sample_type, misc);
	if (zibs_event_is_ibs(sample->event)) {
		if (raw.left < sizeof(uint32_t))
			return false;
		sample->flags &= ~ZIBS_SAMPLE_CONTRARY; /* the registers tell */
		/* What it would filter out, perf delivered, and so it counts. */
		zibs_perf_ibs_unpack(sample, raw.at, raw.left);
	} else if (sample->event->kind == ZIBS_EVENT_OTHER) {
		keep(sample, ZIBS_FOREIGN_ADDR, address);
		if (memory)
			take_memory_fields(&body, attr, sample);
	}
	return !body.bad;
}

int zibs_perf_peek_sample(struct zibs_perf_file *file, struct zibs_bytes body, uint64_t position,
			  uint32_t *event, uint64_t *time_ns)
{
	struct zibs_perf_stream *stream;

	*event = event_of(file, &body);
	if (*event == ZIBS_NONE)
		return -EBADMSG;
	stream = &file->streams[*event];
	*time_ns = file->timed ? word_before(&body, stream->time_end) : position;
	if (!file->reader->samples[*event]) {
		struct zibs_sample sample;
		uint64_t address;
		struct zibs_bytes raw =
			take_head(&body, &stream->attr, &sample, &address, &(struct zibs_bytes){});

		stream->raw_caps = zibs_take_le(&raw, 4);
	}
	return body.bad ? -EBADMSG : 0;
}

int zibs_perf_open_block(struct zibs_cursor *cursor)
{
	const struct zibs_perf_file *file = cursor->reader->format_data;
	const struct zibs_block *block = cursor->block;
	void *data = zibs_buffer_renew(&cursor->input, block->size);

	if (!data)
		return -ENOMEM;
	cursor->records = zibs_bytes_of(data, block->size);
	return zibs_read_at(file->parts[block->offset >> ZIBS_PERF_OFFSET_BITS], data, block->size,
			    zibs_perf_offset_of(block->offset));
}

static int make_room(struct zibs_cursor *cursor, size_t count, struct stack_room *room)
{
	struct zibs_sections *stacks = &cursor->parts[ZIBS_PART_STACK];

	room->stack = zibs_buffer_renew(&stacks->rows, count * sizeof(*room->stack));
	room->words = zibs_buffer_renew(stacks->plain,
					cursor->records.left + count * sizeof(room->scratch.regs));
	return room->stack && room->words ? 0 : -ENOMEM;
}

int zibs_perf_read_samples(struct zibs_cursor *cursor, struct zibs_sample *samples, size_t count)
{
	const struct zibs_perf_file *file = cursor->reader->format_data;
	uint64_t block_end = cursor->block->offset + cursor->block->size;
	struct zibs_sample *sample = samples, *end = samples + count;
	bool stacks = cursor->wanted_parts & ZIBS_WANT_STACKS;
	struct zibs_bytes in = cursor->records, body;
	struct perf_event_header header;
	struct stack_room room;

	if (make_room(cursor, count, &room))
		return -ENOMEM;
	while (sample < end && zibs_perf_next_record(&in, &header, &body)) {
		if (header.type != PERF_RECORD_SAMPLE)
			continue;
		if (!take_sample(file, body, header.misc, sample, stacks ? &room : NULL))
			return -EBADMSG;
		if (!file->timed) {
			sample->time_ns = block_end - in.left - header.size;
			sample->flags |= ZIBS_SAMPLE_NO_TIME;
		}
		sample++;
	}
	cursor->records = in;
	return sample == end ? 0 : -EBADMSG;
}
