// SPDX-License-Identifier: LGPL-2.1-or-later
#include <unistd.h>

#include "lib/errors.h"
#include "lib/file/format.h"
#include "lib/file/loader.h"
#include "lib/file/records.h"
#include "lib/file/redact.h"
#include "lib/stack.h"

#define COPY_BYTES (1U << 20)
#define WORD sizeof(uint64_t)
#define STACK_BYTES_MAX (256U << 20) /* how far above the stack pointer a frame may lie */
#define BLANK_WORD 1		     /* not 0, which as a return address ends a whole stack */

struct redaction {
	const struct zibs_reader *reader;
	int spool;
	uint64_t offset; /* in the reader's file */
	struct zibs_buffer buffer;
	struct zibs_cursor *cursor;
	ZSTD_CCtx *zstd;
	struct zibs_sections stacks;
	struct zibs_error *err;
};

bool zibs_reader_has_stack_copies(const struct zibs_reader *reader)
{
	for (uint32_t i = 0; i < reader->recording.event_count; i++) {
		if (reader->recording.events[i].flags & ZIBS_SAMPLER_STACK_COPY)
			return true;
	}
	return false;
}

static int write_buffer(struct redaction *job)
{
	if (job->buffer.failed)
		return zibs_fail_memory(job->err);
	return zibs_spool_write(job->spool, job->buffer.data, job->buffer.size, job->err);
}

static int copy_up_to(struct redaction *job, uint64_t end)
{
	int ret = 0;

	while (!ret && job->offset < end) {
		size_t size = MIN(end - job->offset, COPY_BYTES);

		if (!zibs_buffer_renew(&job->buffer, size))
			return zibs_fail_memory(job->err);
		ret = zibs_read_at(job->reader->fd, job->buffer.data, size, job->offset);
		ret = ret ? zibs_reader_fail(job->reader, ret, job->err) : write_buffer(job);
		job->offset += size;
	}
	return ret;
}

/* The feature keeps its size, as the file's offsets depend on it: one string, padded with zeros. */
static int replace_command_line(struct redaction *job)
{
	const struct zibs_reader *reader = job->reader;
	const size_t head_bytes = 2 * sizeof(uint32_t);
	size_t room = reader->command_line_bytes - head_bytes;
	char *text;
	int ret;

	if (reader->command_line_bytes <= head_bytes)
		return 0;
	ret = copy_up_to(job, reader->command_line_offset);
	if (ret)
		return ret;
	job->buffer.size = 0;
	zibs_put_le(&job->buffer, 1, sizeof(uint32_t));
	zibs_put_le(&job->buffer, room, sizeof(uint32_t));
	text = zibs_buffer_grow(&job->buffer, room);
	if (text) {
		memset(text, 0, room);
		memcpy(text, reader->recording.target, strnlen(reader->recording.target, room - 1));
	}
	job->offset += reader->command_line_bytes;
	return write_buffer(job);
}

/* Writes the buffer as the payload of @chunk, which is the one at the offset. */
static int replace_chunk(struct redaction *job, struct zibs_chunk chunk)
{
	job->offset += sizeof(chunk) + chunk.size;
	chunk.size = job->buffer.size;
	chunk.payload_hash = XXH3_64bits(job->buffer.data, chunk.size);
	chunk.hash = zibs_chunk_hash(&chunk);
	return zibs_spool_write(job->spool, &chunk, sizeof(chunk), job->err) ?: write_buffer(job);
}

/* Return: whether a whole chunk lies at the offset. */
static bool read_header(const struct redaction *job, struct zibs_chunk *chunk)
{
	return !zibs_read_at(job->reader->fd, chunk, sizeof(*chunk), job->offset) &&
	       chunk->hash == zibs_chunk_hash(chunk) &&
	       job->offset + sizeof(*chunk) + chunk->size <= job->reader->size;
}

static int replace_description(struct redaction *job)
{
	struct zibs_buffer plain = { 0 };
	struct zibs_chunk chunk;
	size_t size = 0;
	bool failed;
	int ret = copy_up_to(job, sizeof(struct zibs_file_header));

	if (ret || !read_header(job, &chunk))
		return ret ?: zibs_reader_fail(job->reader, -EBADMSG, job->err);
	zibs_put_description(&plain, &job->reader->recording);
	failed = plain.failed || !zibs_buffer_renew(&job->buffer, ZSTD_compressBound(plain.size));
	if (!failed)
		size = ZSTD_compress(job->buffer.data, job->buffer.size, plain.data, plain.size, 1);
	zibs_buffer_release(&plain);
	if (failed || ZSTD_isError(size))
		return zibs_fail_memory(job->err);
	job->buffer.size = size;
	return replace_chunk(job, chunk);
}

/* Unwinding follows only return addresses and pointers into the stack. */
static bool is_needed(struct redaction *job, const struct zibs_sample *sample,
		      uint64_t stack_pointer, uint64_t word)
{
	struct zibs_location place;

	if (!word || word - stack_pointer < STACK_BYTES_MAX)
		return true;
	return !(word >> 63) && zibs_cursor_locate(job->cursor, sample, word, &place) &&
	       strcmp(job->reader->summary.binaries[place.binary].name, "[anon]") != 0;
}

static void blank_words(struct redaction *job, const struct zibs_sample *sample,
			uint64_t stack_pointer, uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at + WORD <= size; at += WORD) {
		uint64_t word;

		memcpy(&word, bytes + at, WORD);
		if (!is_needed(job, sample, stack_pointer, word))
			memcpy(bytes + at, &(uint64_t){ BLANK_WORD }, WORD);
	}
	memset(bytes + size - size % WORD, 0, size % WORD);
}

static int replace_stacks(struct redaction *job, struct zibs_chunk chunk, size_t block)
{
	const struct zibs_sample *samples;
	size_t count;
	int ret = zibs_cursor_read_block(job->cursor, block, &samples, &count, job->err);

	if (ret)
		return ret;
	for (const struct zibs_sample *sample = samples; sample < samples + count; sample++) {
		const struct zibs_stack *stack = sample->stack;

		/* The bytes are those of our own cursor. */
		if (stack && stack->regs) {
			uint64_t *regs = (uint64_t *)stack->regs;
			uint64_t stack_pointer = regs[ZIBS_DWARF_SP], ip = regs[ZIBS_DWARF_IP];

			blank_words(job, sample, stack_pointer, (uint8_t *)regs,
				    ZIBS_STACK_USER_REGS * WORD);
			blank_words(job, sample, stack_pointer, (uint8_t *)stack->copy,
				    stack->copy_bytes);
			regs[ZIBS_DWARF_IP] = ip;
		}
		zibs_sections_add(&job->stacks, ZIBS_PART_STACK, sample);
	}
	job->buffer.size = 0;
	zibs_sections_pack(&job->stacks, ZIBS_PART_STACK, job->zstd, &job->buffer);
	return replace_chunk(job, chunk);
}

/* Whatever follows the last sound chunk is left out: it may be the start of more stacks. */
static int copy_chunks_blanking_stacks(struct redaction *job)
{
	const struct zibs_reader *reader = job->reader;
	struct zibs_chunk chunk;
	size_t block = 0;
	int ret = 0;

	job->zstd = ZSTD_createCCtx();
	if (!job->zstd || zibs_cursor_create(reader, &job->cursor))
		return zibs_fail_memory(job->err);
	while (!ret && read_header(job, &chunk)) {
		while (block < reader->block_count && reader->blocks[block].offset <= job->offset)
			block++;
		if (chunk.kind != ZIBS_CHUNK_STACKS)
			ret = copy_up_to(job, job->offset + sizeof(chunk) + chunk.size);
		else if (block < reader->block_count &&
			 reader->blocks[block].part_offsets[ZIBS_PART_STACK] == job->offset)
			ret = replace_stacks(job, chunk, block);
		else
			break;
	}
	if (!ret && block < reader->block_count)
		return zibs_fail(job->err, -EOPNOTSUPP, "record again",
				 "%s is damaged, so its stack copies cannot be blanked",
				 reader->name);
	return ret;
}

int zibs_reader_redact(const struct zibs_reader *reader, bool keep_copies, int spool,
		       struct zibs_error *err)
{
	struct redaction job = { .reader = reader, .spool = spool, .err = err };
	bool blanks = !keep_copies && zibs_reader_has_stack_copies(reader);
	bool is_native = reader->format == &zibs_native_format;
	int ret;

	if (blanks && !is_native)
		return zibs_fail(err, -EOPNOTSUPP, "`zibs export -f perf` makes one without them",
				 "%s holds copies of stacks, which may hold secrets", reader->name);
	ret = is_native ? replace_description(&job) : replace_command_line(&job);
	if (!ret)
		ret = blanks ? copy_chunks_blanking_stacks(&job) : copy_up_to(&job, reader->size);
	zibs_cursor_destroy(job.cursor);
	ZSTD_freeCCtx(job.zstd);
	zibs_sections_release(&job.stacks);
	zibs_buffer_release(&job.buffer);
	return ret;
}
