// SPDX-License-Identifier: GPL-2.0-or-later
/* The history of generated code, and the times that a perf map's lines get. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"

#define PID 100

static size_t spent;

static void add(struct jit_history *history, uint32_t pid, const char *lines, uint64_t after_ns,
		uint64_t by_ns)
{
	perf_map_parse(history, pid, lines, strlen(lines), (struct window){ after_ns, by_ns });
}

static const char *name_at(const struct jit_history *history, uint32_t pid, uint64_t address,
			   uint64_t time_ns)
{
	struct zibs_range times = { 0, UINT64_MAX };
	uint64_t offset = jit_history_locate(history, pid, address, time_ns, &times);
	const struct jit_code *code = jit_history_code(history, offset);

	assert_int_equal(jit_address(offset), address);
	assert_true(zibs_range_holds(&times, time_ns));
	assert_int_equal(
		jit_history_locate(history, pid, address, times.first, &(struct zibs_range){}),
		offset);
	assert_int_equal(
		jit_history_locate(history, pid, address, times.last, &(struct zibs_range){}),
		offset);
	return code ? code->function.linkage_name : "?";
}

static void perf_maps_as_runtimes_write_them(void **state)
{
	struct jit_history *history = jit_history_create();

	add(history, PID,
	    "0x0000000000002000 0x0000000000000010 int Cart.add(int, long)\r\n"
	    "no map at all\n\n3000 0 empty\nffffffffffffffff 2 wraps\n"
	    "2000 10 int Cart.add(int, long)\n",
	    0, JIT_NO_TIME);
	jit_history_index(history);
	assert_string_equal(name_at(history, PID, 0x200f, 5), "int Cart.add(int, long)");
	assert_string_equal(name_at(history, PID, 0x2010, 5), "?");
	assert_int_equal(history->by_start->len, 1);
	jit_history_destroy(history);
}

static void index_family(struct jit_history *history)
{
	jit_history_note(history, &(struct zibs_sideband){ ZIBS_SIDEBAND_FORK, 250, PID + 1,
							   .fork = { PID, PID } });
	jit_history_note(history, &(struct zibs_sideband){ ZIBS_SIDEBAND_EXEC, 900, .pid = PID });
	jit_history_index(history);
}

static void check_family(const struct jit_history *history)
{
	static const struct {
		uint32_t pid;
		uint64_t address, time_ns;
		const char *name;
	} cases[] = {
		{ PID, 0x1010, 50, "first" },	     { PID, 0x1010, 300, "first" },
		{ PID, 0x1010, 301, "?" },	     { PID, 0x1010, 400, "second" },
		{ PID, 0x1000, 500, "first" },	     { PID, 0x1020, 50, "second" },
		{ PID, 0x1010, 900, "?" },	     { PID, 0x3000, 899, "?" },
		{ PID, 0x3000, 900, "after exec" },  { PID + 1, 0x1010, 450, "first" },
		{ PID + 1, 0x1020, 450, "?" },	     { PID + 1, 0x1010, 550, "?" },
		{ PID + 1, 0x1010, 950, "child's" }, { PID + 2, 0x1010, 450, "?" },
	};

	for (size_t at = 0; at < ARRAY_SIZE(cases); at++)
		assert_string_equal(
			name_at(history, cases[at].pid, cases[at].address, cases[at].time_ns),
			cases[at].name);
}

static void names_follow_the_time_also_when_stored(void **state)
{
	struct jit_history *history = jit_history_create(), *stored = jit_history_create();
	struct zibs_buffer bytes = {};

	add(history, PID, "1000 20 first\n2000 10 never run\n", 100, 200);
	add(history, PID, "1010 20 second\n", 300, 400);
	add(history, PID, "3000 10 after exec\n", 950, 960);
	add(history, PID + 1, "1010 8 child's\n", 500, 600);
	index_family(history);
	check_family(history);
	jit_history_encode(history, &bytes);
	assert_true(jit_history_decode(stored, bytes.data, bytes.size));
	assert_int_equal(stored->codes->len, 4);
	index_family(stored);
	check_family(stored);
	jit_history_destroy(history);
	jit_history_destroy(stored);
	zibs_buffer_release(&bytes);
}

static void append(int fd, const char *text)
{
	assert_int_equal(zibs_write_all(fd, text, strlen(text)), 0);
}

static void rewrite(int fd, const char *text)
{
	assert_int_equal(ftruncate(fd, 0) | lseek(fd, 0, SEEK_SET), 0);
	append(fd, text);
}

/* Ends @log and closes @fd. */
static struct jit_history *history_of(struct map_log *log, int fd)
{
	struct jit_history *history = jit_history_create();

	map_log_pour(log, history, PID);
	jit_history_index(history);
	map_log_destroy(log);
	close(fd);
	return history;
}

static void lines_that_a_buffer_held_back_are_not_trusted_to_be_new(void **state)
{
	struct map_log *log = map_log_create(&spent);
	int fd = memfd_create("map", 0);
	struct jit_history *history;
	uint64_t between_ns;

	append(fd, "1000 10 prompt\n2000 10 held\n");
	map_log_look(log, fd, 0);
	between_ns = zibs_now_ns();
	map_log_look(log, fd, 0);
	append(fd, "1000 10 next\n");
	map_log_look(log, fd, 0);
	history = history_of(log, dup(fd));
	assert_string_equal(name_at(history, PID, 0x1000, between_ns), "prompt");
	jit_history_destroy(history);

	log = map_log_create(&spent);
	map_log_look(log, fd, 0);
	between_ns = zibs_now_ns();
	map_log_look(log, fd, 0);
	append(fd, "2000 10 later\n3000 10 no end");
	map_log_look(log, fd, 0);
	history = history_of(log, fd);
	assert_string_equal(name_at(history, PID, 0x2000, between_ns), "?");
	assert_string_equal(name_at(history, PID, 0x2000, zibs_now_ns()), "later");
	assert_string_equal(name_at(history, PID, 0x3000, between_ns), "no end");
	jit_history_destroy(history);
}

static void what_changed_between_two_snapshots_has_no_name_there(void **state)
{
	struct map_log *log = map_log_create(&spent);
	int fd = memfd_create("map", 0);
	uint64_t first_ns = zibs_now_ns(), between_ns;
	struct jit_history *history;

	append(fd, "1000 10 stays\n2000 10 goes\n");
	map_log_look_at_snapshot(log, fd, 0, first_ns);
	between_ns = zibs_now_ns();
	rewrite(fd, "1000 10 stays\n2000 10 comes\n");
	map_log_look_at_snapshot(log, fd, 0, zibs_now_ns());
	history = history_of(log, fd);
	assert_int_equal(history->codes->len, 4);
	assert_string_equal(name_at(history, PID, 0x1000, between_ns), "stays");
	assert_string_equal(name_at(history, PID, 0x2000, first_ns), "goes");
	assert_string_equal(name_at(history, PID, 0x2000, between_ns), "?");
	assert_string_equal(name_at(history, PID, 0x2000, zibs_now_ns()), "comes");
	jit_history_destroy(history);
}

static void maps_share_one_budget(void **state)
{
	size_t before = JIT_BUDGET_BYTES - 100000, total = before;
	struct map_log *first = map_log_create(&total), *second = map_log_create(&total);
	struct map_log *snapshots = map_log_create(&total), *short_lines = map_log_create(&total);
	int fd = memfd_create("map", 0);

	assert_int_equal(ftruncate(fd, 60000), 0);
	map_log_look(first, fd, 0);
	map_log_look(second, fd, 0);
	map_log_look_at_snapshot(snapshots, fd, 0, 1);
	assert_false(map_log_was_dropped(first));
	assert_true(map_log_was_dropped(second) && map_log_was_dropped(snapshots));
	assert_int_equal(total, before + 60000);
	map_log_destroy(first);
	rewrite(fd, "1 1 a\n");
	map_log_look(second, fd, 0);
	assert_true(map_log_is_empty(second));
	for (int line = 0; line < 2000; line++)
		append(fd, "1 1 a\n");
	map_log_look(short_lines, fd, 0);
	assert_true(map_log_was_dropped(short_lines));
	assert_int_equal(total, before);
	map_log_destroy(second);
	map_log_destroy(snapshots);
	map_log_destroy(short_lines);
	close(fd);
}

#define PUT(dump, type, ...) \
	zibs_put(dump, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

/* A function of 16 bytes that has two lines, as V8 writes it. */
static void put_function(struct zibs_buffer *dump, uint64_t address, const char name[20],
			 const char path[6])
{
	PUT(dump, uint32_t, 2, 32 + 2 * 22, 1, 0);
	PUT(dump, uint64_t, address, 2);
	for (uint64_t line = 0; line < 2; line++) {
		PUT(dump, uint64_t, address + 0x40 + 8 * line, 3 + line);
		zibs_put(dump, path, 6);
	}
	PUT(dump, uint32_t, 0, 56 + 20 + 16, 1, 0, PID, PID);
	PUT(dump, uint64_t, address, address, 16, address);
	zibs_put(dump, name, 20);
	PUT(dump, uint64_t, 0, 0);
}

static void jitdumps_as_runtimes_spoil_them(void **state)
{
	struct jit_history *history = jit_history_create();
	struct zibs_buffer dump = {};

	PUT(&dump, uint32_t, 0x4a695444, 1, 40, 62, 0, PID, 0, 0, 0, 0);
	put_function(&dump, 0x1000, (char[20]){ "sound" }, "/a.js");
	put_function(&dump, 0x2000, (char[20]){ "JS:*f /a.js:1:13" }, "\3\0\0js");
	zibs_put(&dump, "the rest of a record", 20);
	put_function(&dump, 0x3000, (char[20]){ "after the break" }, "/a.js");
	assert_true(jitdump_is_whole(dump.data, dump.size));
	assert_false(jitdump_is_whole(dump.data, dump.size - 1));
	jitdump_parse(history, PID, dump.data, dump.size, (struct zibs_range){ 0, 1 });
	jit_history_index(history);
	for (uint64_t at = 0x1008; at <= 0x2008; at += 0x1000) {
		const struct jit_line *line = jit_code_line(jit_history_code(history, at), at);

		assert_string_equal(line->path, "/a.js");
		assert_int_equal(line->number, 4);
	}
	assert_string_equal(name_at(history, PID, 0x3000, 5), "after the break");
	jit_history_destroy(history);
	zibs_buffer_release(&dump);
}

/* Reading the path again for each entry would take hours. */
static void many_lines_may_share_a_long_path(void **state)
{
	const uint32_t count = 1 << 18, length = 1 << 22;
	struct jit_history *history = jit_history_create();
	g_autofree char *path = g_strnfill(length, 'a');
	struct zibs_buffer dump = {}, stored = {};

	PUT(&dump, uint32_t, 0x4a695444, 1, 40, 62, 0, PID, 0, 0, 0, 0);
	PUT(&dump, uint32_t, 2, 32 + count * 18 + length - 1, 1, 0);
	PUT(&dump, uint64_t, 0x1000, count);
	for (uint32_t line = 1; line <= count; line++) {
		PUT(&dump, uint64_t, 0x1000, line);
		zibs_put(&dump, line == 1 ? path : "\xff", line == 1 ? length + 1 : 2);
	}
	PUT(&dump, uint32_t, 0, 56 + 2 + 8, 1, 0, PID, PID);
	PUT(&dump, uint64_t, 0x1000, 0x1000, 8, 1);
	zibs_put(&dump, "f", 2);
	PUT(&dump, uint64_t, 0);
	jitdump_parse(history, PID, dump.data, dump.size, (struct zibs_range){ 0, 1 });
	jit_history_index(history);
	assert_string_equal(name_at(history, PID, 0x1000, 5), "f");
	assert_int_equal(jit_history_code(history, 0x1000)->line_count, count);
	jit_history_encode(history, &stored);
	assert_in_range(stored.size, length, 2 * length);
	jit_history_destroy(history);
	zibs_buffer_release(&dump);
	zibs_buffer_release(&stored);
}

static void code_has_no_name_beyond_the_snapshots_that_lack_it(void **state)
{
	static const char *const snapshots[] = { "1000 10 early\n", "4000 10 other\n",
						 "4000 10 other\n1000 10 heir\n2000 10 late\n" };
	struct jit_history *histories[] = { NULL, jit_history_create() };
	struct map_log *log = map_log_create(&spent);
	uint64_t before_ns[ARRAY_SIZE(snapshots)];
	struct zibs_buffer stored = {};
	int fd = memfd_create("map", 0);

	for (size_t at = 0; at < ARRAY_SIZE(snapshots); at++) {
		before_ns[at] = zibs_now_ns();
		rewrite(fd, snapshots[at]);
		map_log_look_at_snapshot(log, fd, 0, zibs_now_ns());
		/* Announcements get a nanosecond each. */
		g_usleep(1);
	}
	histories[0] = history_of(log, fd);
	for (size_t at = 0; at < ARRAY_SIZE(histories); at++) {
		const struct jit_history *history = histories[at];

		assert_string_equal(name_at(history, PID, 0x1000, before_ns[0]), "early");
		assert_string_equal(name_at(history, PID, 0x1000, before_ns[1]), "?");
		assert_string_equal(name_at(history, PID, 0x1000, before_ns[2]), "heir");
		assert_string_equal(name_at(history, PID, 0x2000, before_ns[1]), "?");
		assert_string_equal(name_at(history, PID, 0x2000, before_ns[2]), "late");
		if (at)
			break;
		jit_history_encode(history, &stored);
		assert_true(jit_history_decode(histories[1], stored.data, stored.size));
		jit_history_index(histories[1]);
	}
	jit_history_destroy(histories[0]);
	jit_history_destroy(histories[1]);
	zibs_buffer_release(&stored);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(perf_maps_as_runtimes_write_them),
		cmocka_unit_test(jitdumps_as_runtimes_spoil_them),
		cmocka_unit_test(many_lines_may_share_a_long_path),
		cmocka_unit_test(maps_share_one_budget),
		cmocka_unit_test(names_follow_the_time_also_when_stored),
		cmocka_unit_test(lines_that_a_buffer_held_back_are_not_trusted_to_be_new),
		cmocka_unit_test(what_changed_between_two_snapshots_has_no_name_there),
		cmocka_unit_test(code_has_no_name_beyond_the_snapshots_that_lack_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
