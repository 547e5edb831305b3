// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <fnmatch.h>

#include "symbols/jit/jitdump.h"

#define MAGIC 0x4a695444
#define FLAG_TSC 1
#define RECORD_ALIGNMENT 8
#define RECORD_KINDS_MAX 64 /* five are in use */
#define SAME_PATH "\xff"
/*
 * V8 and LLVM add this to the address of each line, to suit the ELF header that perf puts before
 * the code. Nothing in the file says so, but then no function has a line in its first bytes.
 */
#define LINE_SHIFT 0x40

enum {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_LINES,
};

struct file_header {
	uint32_t magic, version, size, machine, reserved, pid;
	uint64_t time, flags;
};

struct record_header {
	uint32_t kind, size;
	uint64_t time;
};

struct load {
	uint32_t pid, tid;
	uint64_t mapped_at, address, size, number;
};

struct records {
	struct zibs_bytes bytes; /* bad if it is no dump, or was found to be cut */
	uint32_t pid;
};

struct dump {
	struct jit_history *history;
	uint32_t pid;
	bool x86_64;
	bool timed;
	uint64_t line_shift;
	GHashTable *lines; /* by address: the record of lines that awaits its code */
	GHashTable *
		loads; /* by the runtime's number for some code: its index in the history, plus 1 */
};

bool jitdump_is_announced_by(const struct zibs_sideband *change)
{
	return change->kind == ZIBS_SIDEBAND_MAP && change->map.executable &&
	       g_str_has_suffix(change->map.binary.name, ".dump") &&
	       !fnmatch("*/jit-[0-9]*.dump", change->map.binary.name, 0);
}

static struct records take_header(const void *data, size_t size, struct file_header *header)
{
	struct zibs_bytes bytes = zibs_bytes_of(data, size);

	zibs_take_copy(&bytes, header, sizeof(*header));
	zibs_take(&bytes, header->magic == MAGIC ? header->size - sizeof(*header) : SIZE_MAX);
	return (struct records){ bytes, header->pid };
}

static bool peek_header(struct zibs_bytes *bytes, struct record_header *header)
{
	size_t left = bytes->left;

	zibs_take_copy(bytes, header, sizeof(*header));
	return header->kind < RECORD_KINDS_MAX && header->size >= sizeof(*header) &&
	       header->size <= left;
}

static bool is_at_load(const struct records *records)
{
	struct zibs_bytes bytes = records->bytes;
	struct record_header header;
	struct load load;
	bool sound = peek_header(&bytes, &header);

	zibs_take_copy(&bytes, &load, sizeof(load));
	return sound && header.kind == RECORD_LOAD && load.pid == records->pid && load.address &&
	       load.address == load.mapped_at && load.size < header.size;
}

/*
 * When Python forks, both processes write what its buffer held, which breaks the chain of records.
 * Reading then goes on at the next load.
 */
static bool take_record(struct records *records, struct record_header *header,
			struct zibs_bytes *body)
{
	struct zibs_bytes *bytes = &records->bytes, ahead = *bytes;

	if (!bytes->left)
		return false;
	if (!peek_header(&ahead, header)) {
		while (zibs_take(bytes, 1) && !is_at_load(records))
			;
	}
	zibs_take_copy(bytes, header, sizeof(*header));
	*body = zibs_take_slice(bytes, header->size - sizeof(*header));
	return !body->bad;
}

static const char *take_string(struct zibs_bytes *bytes)
{
	return zibs_take(bytes,
			 bytes->left ? strnlen((const char *)bytes->at, bytes->left) + 1 : 1);
}

bool jitdump_is_whole(const void *data, size_t size)
{
	struct records records = take_header(data, size, &(struct file_header){});
	struct zibs_bytes body;

	while (take_record(&records, &(struct record_header){}, &body))
		;
	return !records.bytes.bad;
}

static void survey(struct dump *dump, struct records records, struct zibs_range plausible)
{
	struct record_header header;
	struct zibs_bytes body;

	while (take_record(&records, &header, &body)) {
		uint64_t start = zibs_take_le(&body, 8), count = zibs_take_le(&body, 8);

		if (header.kind == RECORD_LOAD || header.kind == RECORD_MOVE)
			dump->timed &= zibs_range_holds(&plausible, header.time);
		if (header.kind == RECORD_LINES && count &&
		    zibs_take_le(&body, 8) - start < LINE_SHIFT)
			dump->line_shift = 0;
	}
}

static bool is_text(const char *text)
{
	for (const char *at = text; *at; at++) {
		if (g_ascii_iscntrl(*at))
			return false;
	}
	return g_utf8_validate(text, -1, NULL);
}

/* @path is NULL if the entries have sound ones; else theirs have @path_size bytes each. */
static bool take_entries(const struct dump *dump, struct zibs_bytes entries,
			 const struct jit_code *code, const char *path, size_t path_size,
			 GArray *lines)
{
	struct jit_line line = { .path = path ?: "" };
	const char *checked = NULL;
	const void *first = NULL;

	g_array_set_size(lines, 0);
	for (uint64_t count = zibs_take_le(&entries, 8); count; count--) {
		uint64_t offset =
			zibs_take_le(&entries, 8) - dump->line_shift - code->function.start;
		int32_t number = (int32_t)zibs_take_le(&entries, 8);
		const char *own = path ? zibs_take(&entries, path_size) : take_string(&entries);

		first = first ?: own;
		if (!own || (path && memcmp(own, first, path_size) != 0))
			return false;
		if (!path && strcmp(own, SAME_PATH) != 0)
			line.path = own;
		if (line.path != checked && !is_text(line.path))
			return false;
		checked = line.path;
		if (offset < line.offset || offset >= MIN(code->function.size, UINT32_MAX))
			continue;
		line.offset = offset;
		line.number = *line.path ? MAX(number, 0) : 0;
		g_array_append_val(lines, line);
	}
	return entries.left < RECORD_ALIGNMENT;
}

/*
 * Node 20 writes each path from freed memory: of the right length, but with junk and NULs in it. If
 * they are all alike, they are the function's own script, which its name has: "JS:*f /a.js:1:13".
 */
static bool take_spoilt_entries(const struct dump *dump, struct zibs_bytes entries,
				const struct jit_code *code, GArray *lines)
{
	const char *name = code->function.linkage_name,
		   *start = strstr(name, " /") ?: strstr(name, " file:");
	const char *end = start ? strrchr(start, ':') : NULL;

	end = end ? memrchr(start, ':', end - start) : NULL;
	return end && take_entries(dump, entries, code,
				   g_string_chunk_insert_len(dump->history->texts, start + 1,
							     end - start - 1),
				   end - start, lines);
}

/* Each entry is an address, a line, a column and a path. */
static void take_lines(const struct dump *dump, struct zibs_bytes entries, struct jit_code *code)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct jit_line));

	if (!take_entries(dump, entries, code, NULL, 0, lines) &&
	    !take_spoilt_entries(dump, entries, code, lines))
		return;
	code->lines = g_array_steal(lines, &code->line_count);
	g_ptr_array_add(dump->history->kept, (void *)code->lines);
}

static void add(struct dump *dump, struct jit_code *code, uint64_t time_ns, uint64_t number)
{
	size_t index = dump->history->codes->len;

	code->pid = dump->pid;
	code->announced = dump->timed ? (struct window){ time_ns, time_ns } :
					(struct window){ 0, JIT_NO_TIME };
	jit_history_add(dump->history, code);
	if (dump->history->codes->len > index)
		g_hash_table_insert(dump->loads, GSIZE_TO_POINTER(number),
				    GSIZE_TO_POINTER(index + 1));
}

static void take_load(struct dump *dump, struct zibs_bytes body, uint64_t time_ns)
{
	struct load load;
	struct jit_code code = {};
	struct zibs_bytes *lines;

	zibs_take_copy(&body, &load, sizeof(load));
	code.function = (struct function){ load.address, load.size, take_string(&body) };
	if (body.bad)
		return;
	code.bytes = dump->x86_64 ? zibs_take(&body, load.size) : NULL;
	lines = g_hash_table_lookup(dump->lines, GSIZE_TO_POINTER(load.address));
	if (lines)
		take_lines(dump, *lines, &code);
	g_hash_table_remove(dump->lines, GSIZE_TO_POINTER(load.address));
	add(dump, &code, time_ns, load.number);
}

static void take_move(struct dump *dump, struct zibs_bytes body, uint64_t time_ns)
{
	struct {
		uint32_t pid, tid;
		uint64_t mapped_at, from, to, size, number;
	} move;
	struct jit_code code;
	size_t index;

	zibs_take_copy(&body, &move, sizeof(move));
	index = GPOINTER_TO_SIZE(g_hash_table_lookup(dump->loads, GSIZE_TO_POINTER(move.number)));
	if (body.bad || !index)
		return;
	code = g_array_index(dump->history->codes, struct jit_code, index - 1);
	code.function.start = move.to;
	add(dump, &code, time_ns, move.number);
}

void jitdump_parse(struct jit_history *history, uint32_t pid, const void *data, size_t size,
		   struct zibs_range plausible)
{
	g_autoptr(GHashTable) lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) loads = g_hash_table_new(NULL, NULL);
	struct file_header file;
	struct records records = take_header(data, size, &file);
	struct zibs_bytes body;
	struct dump dump = { history,
			     pid,
			     .x86_64 = file.machine == EM_X86_64,
			     .timed = !(file.flags & FLAG_TSC),
			     LINE_SHIFT,
			     lines,
			     loads };
	struct record_header header;

	survey(&dump, records, plausible);
	while (take_record(&records, &header, &body)) {
		if (header.kind == RECORD_LOAD) {
			take_load(&dump, body, header.time);
		} else if (header.kind == RECORD_MOVE) {
			take_move(&dump, body, header.time);
		} else if (header.kind == RECORD_LINES) {
			uint64_t address = zibs_take_le(&body, 8);

			g_hash_table_insert(lines, GSIZE_TO_POINTER(address),
					    g_memdup2(&body, sizeof(body)));
		}
	}
}
