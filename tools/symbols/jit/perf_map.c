// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <unistd.h>

#include "symbols/binary/image.h"
#include "symbols/jit/perf_map.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define STDIO_BUFFER_BYTES 4096
#define TAIL_BYTES 64
/* A file's time lags by up to a tick of the kernel's clock. */
#define MTIME_SLACK_NS (20 * NSEC_PER_MSEC)

/* Lines that were first seen together. */
struct batch {
	size_t end; /* in the log's text */
	struct window written;
	bool were_absent; /* from a whole list, at the window's start */
};

struct map_log {
	GString *text; /* after the last batch comes a line that has no end yet */
	GArray *batches;
	struct stat seen;      /* the file at the last look */
	char tail[TAIL_BYTES]; /* and its last bytes, by which to tell that it was written anew */
	uint64_t looked_ns;
	struct window grew;   /* the last time that it did */
	GHashTable *snapshot; /* the lines of the last one that was asked for */
	uint64_t snapshot_ns;
	size_t batches_cost;
	size_t snapshot_cost;
	size_t *spent; /* by all logs */
	size_t share;  /* of that */
	bool dropped;
};

bool jit_spend(size_t *spent, size_t bytes)
{
	if (bytes > JIT_BUDGET_BYTES - *spent)
		return false;
	*spent += bytes;
	return true;
}

size_t perf_map_cost(const char *text, size_t size)
{
	size_t cost = size;

	for (const char *at = text; (at = memchr(at, '\n', text + size - at)); at++)
		cost += sizeof(struct jit_code) + sizeof(struct zibs_map);
	return cost;
}

static bool parse_hex(char **text, uint64_t *value)
{
	if (!g_ascii_isxdigit(**text))
		return false;
	*value = g_ascii_strtoull(*text, text, 16);
	if (!g_ascii_isspace(**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

static void add_lines(struct jit_history *history, uint32_t pid, const char *text, size_t size,
		      struct window written, bool were_absent)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (size_t at = 0; at < size; at += line->len + 1) {
		const char *end = memchr(text + at, '\n', size - at) ?: text + size;
		struct jit_code code = { .announced = written,
					 .was_absent = were_absent,
					 .pid = pid };
		char *rest;

		g_string_append_len(g_string_truncate(line, 0), text + at,
				    end - text - (ssize_t)at);
		rest = line->str +
		       g_str_has_prefix(line->str, BYTE_ORDER_MARK) * strlen(BYTE_ORDER_MARK);
		if (!parse_hex(&rest, &code.function.start) ||
		    !parse_hex(&rest, &code.function.size))
			continue;
		code.function.linkage_name =
			g_string_chunk_insert(history->texts, g_strchomp(rest));
		jit_history_add(history, &code);
	}
}

static size_t whole_lines_size(const char *text, size_t size)
{
	const char *last = size ? memrchr(text, '\n', size) : NULL;

	return last ? last + 1 - text : 0;
}

/* A last line need not have its end. But if the file ends where a buffer does, its name is cut. */
static bool may_end_in_a_cut_line(size_t file_size)
{
	return file_size % STDIO_BUFFER_BYTES == 0;
}

void perf_map_parse(struct jit_history *history, uint32_t pid, const char *text, size_t size,
		    struct window written)
{
	add_lines(history, pid, text,
		  may_end_in_a_cut_line(size) ? whole_lines_size(text, size) : size, written,
		  false);
}

int64_t written_by_ns(const struct stat *status, uint64_t wall_offset_ns)
{
	return (int64_t)(mtime_ns(status) + MTIME_SLACK_NS - wall_offset_ns);
}

struct map_log *map_log_create(size_t *spent)
{
	struct map_log *log = g_new0(struct map_log, 1);

	log->spent = spent;
	log->text = g_string_new(NULL);
	log->batches = g_array_new(FALSE, FALSE, sizeof(struct batch));
	return log;
}

void map_log_destroy(struct map_log *log)
{
	*log->spent -= log->share;
	g_string_free(log->text, TRUE);
	g_array_unref(log->batches);
	g_clear_pointer(&log->snapshot, g_hash_table_unref);
	g_free(log);
}

bool map_log_was_dropped(const struct map_log *log)
{
	return log->dropped;
}

bool map_log_is_empty(const struct map_log *log)
{
	return !log->text->len;
}

static size_t batched_size(const struct map_log *log)
{
	const GArray *batches = log->batches;

	return batches->len ? g_array_index(batches, struct batch, batches->len - 1).end : 0;
}

static bool has_open_line(const struct map_log *log)
{
	return log->text->len > batched_size(log);
}

static void end_batch(struct map_log *log, struct window written)
{
	struct batch batch = { whole_lines_size(log->text->str, log->text->len), written,
			       log->snapshot };
	size_t start = batched_size(log);

	if (batch.end <= start)
		return;
	log->batches_cost += perf_map_cost(log->text->str + start, batch.end - start);
	g_array_append_val(log->batches, batch);
}

/*
 * Makes the log's share of the budget what it holds, and @more. Failing that it drops the log:
 * better no names at all than old ones for the code that came after the limit.
 */
static bool afford(struct map_log *log, size_t more)
{
	*log->spent -= log->share;
	log->share = log->batches_cost + (log->text->len - batched_size(log)) + log->snapshot_cost +
		     more;
	if (!log->dropped && jit_spend(log->spent, log->share))
		return true;
	log->dropped = true;
	log->share = 0;
	g_string_free(log->text, TRUE);
	log->text = g_string_new(NULL);
	g_array_set_size(log->batches, 0);
	g_clear_pointer(&log->snapshot, g_hash_table_unref);
	return false;
}

static bool has_changed(const struct map_log *log, int fd, struct stat *status)
{
	return !log->dropped && !fstat(fd, status) &&
	       (status->st_ino != log->seen.st_ino || status->st_size != log->seen.st_size ||
		mtime_ns(status) != mtime_ns(&log->seen));
}

static int64_t written_by_now_ns(const struct stat *status)
{
	uint64_t now_ns = zibs_now_ns();

	return MIN((int64_t)now_ns, written_by_ns(status, zibs_clock_ns(CLOCK_REALTIME) - now_ns));
}

/* Return: whether all of it was there. */
static bool append_from(GString *text, int fd, size_t start, size_t end)
{
	size_t length = text->len;
	bool read;

	g_string_set_size(text, length + end - start);
	read = !zibs_read_at(fd, text->str + length, end - start, start);
	if (!read)
		g_string_truncate(text, length);
	return read;
}

static void read_tail(int fd, size_t size, char tail[TAIL_BYTES])
{
	memset(tail, 0, TAIL_BYTES);
	zibs_read_at(fd, tail, MIN(size, TAIL_BYTES), size - MIN(size, TAIL_BYTES));
}

static bool was_appended_to(const struct map_log *log, int fd, const struct stat *status)
{
	char tail[TAIL_BYTES];

	read_tail(fd, log->seen.st_size, tail);
	return status->st_ino == log->seen.st_ino && status->st_size >= log->seen.st_size &&
	       !memcmp(tail, log->tail, sizeof(tail));
}

/* Return: false if it was cut meanwhile, or is too large. */
static bool take_growth(struct map_log *log, int fd, const struct stat *status, uint64_t by_ns)
{
	bool appended = was_appended_to(log, fd, status);
	/* Such signs show that the lines were held back, perhaps since the file last grew. */
	bool late = !appended || !log->seen.st_size || has_open_line(log);
	size_t start = appended ? log->seen.st_size : 0;

	if (!appended)
		g_string_truncate(log->text, batched_size(log));
	if (start == (size_t)status->st_size)
		return true;
	if (!afford(log, status->st_size - start) ||
	    !append_from(log->text, fd, start, status->st_size))
		return false;
	late |= log->text->str[log->text->len - 1] != '\n';
	end_batch(log, (struct window){ late ? log->grew.after_ns : log->looked_ns, by_ns });
	log->grew = (struct window){ log->looked_ns, by_ns };
	return afford(log, 0);
}

void map_log_look(struct map_log *log, int fd, uint64_t born_ns)
{
	uint64_t start_ns = zibs_now_ns();
	struct stat status;

	if (has_changed(log, fd, &status)) {
		int64_t by_ns = written_by_now_ns(&status);

		if (by_ns >= (int64_t)born_ns && !take_growth(log, fd, &status, by_ns))
			return;
		log->seen = status;
		read_tail(fd, status.st_size, log->tail);
	}
	log->looked_ns = start_ns;
}

/* Return: the set of its lines. Only those that the last snapshot lacked are logged. */
static GHashTable *take_snapshot(struct map_log *log, char *text)
{
	GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (char *end; (end = strchr(text, '\n')); text = end + 1) {
		*end = '\0';
		if (!log->snapshot || !g_hash_table_contains(log->snapshot, text))
			g_string_append_c(g_string_append(log->text, text), '\n');
		g_hash_table_add(lines, g_strdup(text));
	}
	return lines;
}

/* They go before the new lines, which may have their addresses. */
static void log_vanished(struct map_log *log, GHashTable *lines, size_t batch_start)
{
	g_autoptr(GString) vanished = g_string_new(NULL);
	GHashTableIter iterator;
	void *line;

	g_hash_table_iter_init(&iterator, log->snapshot);
	while (g_hash_table_iter_next(&iterator, &line, NULL)) {
		uint64_t start, size;
		char *rest = line;

		if (!g_hash_table_contains(lines, line) && parse_hex(&rest, &start) &&
		    parse_hex(&rest, &size))
			g_string_append_printf(vanished, "%" PRIx64 " %" PRIx64 " " JIT_VACANT "\n",
					       start, size);
	}
	g_string_insert(log->text, (gssize)batch_start, vanished->str);
}

void map_log_look_at_snapshot(struct map_log *log, int fd, uint64_t born_ns, uint64_t asked_ns)
{
	g_autoptr(GString) text = NULL;
	g_autoptr(GHashTable) lines = NULL;
	struct stat status;
	int64_t by_ns;
	size_t cost;

	if (!has_changed(log, fd, &status))
		return;
	log->seen = status;
	by_ns = written_by_now_ns(&status);
	text = g_string_new(NULL);
	if (by_ns < (int64_t)born_ns || !afford(log, status.st_size) ||
	    !append_from(text, fd, 0, status.st_size))
		return;
	/* Its lines go into a set, and perhaps all into the log. */
	cost = perf_map_cost(text->str, text->len);
	if (!afford(log, 2 * cost))
		return;
	g_string_truncate(log->text, batched_size(log));
	lines = take_snapshot(log, text->str);
	/* One that we did not ask for may still be half written. */
	if (asked_ns && log->snapshot)
		log_vanished(log, lines, batched_size(log));
	end_batch(log, (struct window){ log->snapshot_ns, by_ns });
	if (asked_ns) {
		g_clear_pointer(&log->snapshot, g_hash_table_unref);
		log->snapshot = g_steal_pointer(&lines);
		log->snapshot_ns = asked_ns;
		log->snapshot_cost = cost;
	}
	afford(log, 0);
}

void map_log_pour(const struct map_log *log, struct jit_history *history, uint32_t pid)
{
	struct window last = { 0, log->grew.by_ns };
	size_t start = 0;

	for (size_t at = 0; at < log->batches->len; at++) {
		const struct batch *batch = &g_array_index(log->batches, struct batch, at);

		add_lines(history, pid, log->text->str + start, batch->end - start, batch->written,
			  batch->were_absent);
		last.after_ns = batch->written.after_ns;
		start = batch->end;
	}
	if (!may_end_in_a_cut_line(log->seen.st_size))
		add_lines(history, pid, log->text->str + start, log->text->len - start, last,
			  false);
}
