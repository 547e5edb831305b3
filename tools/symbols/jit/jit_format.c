// SPDX-License-Identifier: GPL-2.0-or-later
/* The history of generated code, as a recording or an archive keeps it. */
#include "symbols/jit/jit_history.h"

enum {
	ENTRY_PROCESS,
	ENTRY_CODE,
};

static void put_text(struct zibs_buffer *to, const char *text)
{
	zibs_put_sized(to, text, strlen(text));
}

static void put_code(struct zibs_buffer *to, const struct jit_code *code)
{
	size_t entry = to->size;

	zibs_put_varint(to, ENTRY_CODE);
	zibs_put_varint(to, code->pid);
	zibs_put_varint(to, code->announced.after_ns);
	zibs_put_varint(to, code->announced.by_ns);
	zibs_put_varint(to, jit_address(code->function.start));
	zibs_put_varint(to, code->function.size);
	put_text(to, code->function.linkage_name);
	zibs_put_sized(to, code->bytes, code->bytes ? code->function.size : 0);
	zibs_put_varint(to, code->line_count);
	for (const struct jit_line *line = code->lines;
	     line && line < code->lines + code->line_count; line++) {
		bool repeats = line > code->lines &&
			       (line->path == line[-1].path || !strcmp(line->path, line[-1].path));

		zibs_put_varint(to, line->offset);
		zibs_put_varint(to, line->number);
		put_text(to, repeats ? "" : line->path);
	}
	if (code->was_absent)
		zibs_put_varint(to, true);
	zibs_put_size_at(to, entry);
}

static void put_process(void *pid, void *value, void *to)
{
	const struct jit_task *task = value;
	size_t entry = ((struct zibs_buffer *)to)->size;

	if (!task->born_ns)
		return;
	zibs_put_varint(to, ENTRY_PROCESS);
	zibs_put_varint(to, GPOINTER_TO_UINT(pid));
	zibs_put_varint(to, task->born_ns);
	zibs_put_size_at(to, entry);
}

void jit_history_encode(const struct jit_history *history, struct zibs_buffer *to)
{
	g_hash_table_foreach(history->tasks, put_process, to);
	for (size_t at = 0; at < history->codes->len; at++) {
		const struct jit_code *code = &g_array_index(history->codes, struct jit_code, at);

		if (code->met)
			put_code(to, code);
	}
}

static const char *take_text(struct jit_history *history, struct zibs_bytes *entry,
			     const char *if_empty)
{
	struct zibs_bytes text = zibs_take_sized(entry);

	return text.left ? g_string_chunk_insert_len(history->texts, (const char *)text.at,
						     (gssize)text.left) :
			   if_empty;
}

static void take_lines(struct jit_history *history, struct zibs_bytes *entry, struct jit_code *code)
{
	uint64_t count = zibs_take_varint(entry);
	struct jit_line *lines;

	entry->bad |= count > entry->left;
	if (!count || entry->bad)
		return;
	code->lines = lines = g_new(struct jit_line, count);
	code->line_count = count;
	g_ptr_array_add(history->kept, lines);
	for (size_t at = 0; at < count; at++) {
		lines[at].offset = zibs_take_varint(entry);
		lines[at].number = zibs_take_varint(entry);
		lines[at].path = take_text(history, entry, at ? lines[at - 1].path : "");
	}
}

static void take_code(struct jit_history *history, struct zibs_bytes *entry, uint32_t pid)
{
	struct jit_code code = { .pid = pid };
	struct zibs_bytes bytes;

	code.announced.after_ns = zibs_take_varint(entry);
	code.announced.by_ns = zibs_take_varint(entry);
	code.function.start = zibs_take_varint(entry);
	code.function.size = zibs_take_varint(entry);
	code.function.linkage_name = take_text(history, entry, "");
	bytes = zibs_take_sized(entry);
	code.bytes = bytes.left == code.function.size ? bytes.at : NULL;
	take_lines(history, entry, &code);
	code.was_absent = entry->left && zibs_take_varint(entry);
	if (!entry->bad)
		jit_history_add(history, &code);
}

bool jit_history_decode(struct jit_history *history, const void *data, size_t size)
{
	struct zibs_bytes entries = zibs_bytes_of(data, size);

	while (entries.left) {
		struct zibs_bytes entry = zibs_take_sized(&entries);
		uint64_t kind = zibs_take_varint(&entry);
		uint32_t pid = zibs_take_varint(&entry);

		if (kind == ENTRY_PROCESS)
			jit_history_task(history, pid)->born_ns = zibs_take_varint(&entry);
		else if (kind == ENTRY_CODE)
			take_code(history, &entry, pid);
		if (entry.bad)
			return false;
	}
	return true;
}
