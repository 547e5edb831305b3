// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/sampler/build_id.h"
#include "record/names.h"
#include "support/recordings.h"
#include "symbols/binary/kallsyms.h"
#include "symbols/binary/sources.h"
#include "symbols/demangle.h"
#include "symbols/names/names_format.h"
#include "symbols/names/symbolizer.h"

#define TEXT 0xffffffff9a000000ULL
#define THREADS 4

static void assert_named(const struct symtab *table, uint64_t offset, const char *expected)
{
	const struct function *function = symtab_find(table, offset);

	assert_string_equal(function ? function->linkage_name : "?", expected);
}

static FILE *open_text(const char *text)
{
	return fmemopen((char *)text, strlen(text), "r");
}

static void bisection_agrees_with_a_scan(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int round = 0; round < 200; round++) {
		struct symtab *table = symtab_create();
		uint64_t sizes[256] = {};

		for (int count = round / 4; count; count--) {
			struct symbol symbol = { "f", g_rand_int_range(rand, 0, 200),
						 .size = g_rand_int_range(rand, 1, 30) };

			symtab_add(table, &symbol);
			sizes[symbol.start] = MAX(sizes[symbol.start], symbol.size);
		}
		symtab_sort(table);
		for (int offset = 0; offset < 256; offset++) {
			const struct function *function = symtab_find(table, offset);
			int start = offset;

			while (start >= 0 && start + sizes[start] <= (uint64_t)offset)
				start--;
			assert_int_equal(function ? (int)function->start : -1, start);
		}
		symtab_destroy(table);
	}
}

static void a_hit_function_brings_all_that_is_nested_in_it(void **state)
{
	static const struct symbol symbols[] = { { "before", 0, .size = 10 },
						 { "outer", 10, .size = 40 },
						 { "hit", 20, .size = 5 },
						 { "cold", 30, .size = 5 },
						 { "after", 50, .size = 10 } };
	struct binary_state binary = { .recorded = symtab_create() };
	struct symbolizer symbolizer = { .binaries = &binary };

	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		symtab_add(binary.recorded, &symbols[i]);
	symtab_sort(binary.recorded);
	/* Each pair comes out of the set in some order of its own. */
	for (size_t outer = 35; outer < 50; outer++) {
		g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
		g_autoptr(GPtrArray) functions = NULL;

		g_hash_table_add(offsets, GSIZE_TO_POINTER(outer));
		g_hash_table_add(offsets, GSIZE_TO_POINTER(22));
		functions = functions_hit(&symbolizer, 0, offsets);
		assert_int_equal(functions->len, 3);
		for (size_t i = 0; i < functions->len; i++)
			assert_ptr_equal(functions->pdata[i], symtab_at(binary.recorded, i + 1));
	}
	symtab_destroy(binary.recorded);
}

static void aliases_in_any_order(void **state)
{
	static const struct symbol aliases[] = {
		{ "free", .size = 8 },
		{ "__libc_free", .size = 8 },
		{ "f", .size = 8, .local = true },
		{ "cf", .size = 8, .obsolete = true },
		{ "free64", .size = 8 },
		{ "a", .limit = 8 },
		{ NULL },
	};

	for (size_t first = 0; first < ARRAY_SIZE(aliases); first++) {
		struct symtab *table = symtab_create();

		for (size_t at = 0; at < ARRAY_SIZE(aliases); at++)
			symtab_add(table, &aliases[(first + at) % ARRAY_SIZE(aliases)]);
		symtab_sort(table);
		assert_named(table, 7, "free");
		assert_named(table, 8, "?");
		symtab_destroy(table);
	}
}

static void demangling(void **state)
{
	static const char *const names[][2] = {
		{ "main", "main" },
		{ "i", "i" },
		{ "_Zbroken", "_Zbroken" },
		{ "_Znwm@plt", "operator new(unsigned long)@plt" },
		{ "_Z3maxIiET_S0_S0_", "max<int>(int, int)" },
		{ "_Z4worki.cold", "work(int) [clone .cold]" },
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.42",
		  "core::ptr::drop_in_place<u8>" },
		{ "_RINvCs1234_4shop3sumhE", "shop::sum::<u8>" },
	};

	for (size_t at = 0; at < ARRAY_SIZE(names); at++) {
		g_autofree char *name = demangle(names[at][0]);

		assert_string_equal(name, names[at][1]);
	}
}

static void a_name_that_doubles_35_times_is_cut(void **state)
{
	const char *digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	g_autoptr(GString) mangled = g_string_new("_Z1f1pIiiE");
	g_autofree char *name = NULL;

	for (const char *digit = digits; digit[1]; digit++)
		g_string_append_printf(mangled, "S_IS%c_S%c_E", *digit, *digit);
	name = demangle(mangled->str);
	assert_int_equal(strlen(name), DEMANGLED_BYTES_MAX + strlen("..."));
}

static struct kallsyms *parse_kallsyms(uint64_t base, uint64_t reach)
{
	FILE *symbols = open_text("0000000000001000 A per_cpu_thing\n"
				  "ffffffff9a000000 T _text\n"
				  "ffffffff9a000000 T startup_64\n"
				  "ffffffff9a000100 t __do_sys_getpid\n"
				  "ffffffff9a000100 T __ia32_sys_getpid\n"
				  "ffffffff9a000100 T __x64_sys_getpid\n"
				  "ffffffff9a000200 T __sched_text_start\n"
				  "ffffffff9a000200 t __schedule\n"
				  "ffffffff9a002300 T _etext\n"
				  "ffffffff9a003000 D data\n"
				  "ffffffffc0001080 t second\t[disk]\n"
				  "ffffffffc0001010 T first\t[disk]\n"
				  "ffffffffc0003000 d variable\t[disk]\n"
				  "ffffffffc0002000 t bpf_prog_1\t[bpf]\n");
	FILE *modules = open_text("disk 16384 0 - Live 0xffffffffc0001000 (OE)\n"
				  "hidden 4096 0 - Live 0x0000000000000000\n");
	struct kallsyms *kallsyms = kallsyms_parse(symbols, modules, base, reach);

	fclose(symbols);
	fclose(modules);
	return kallsyms;
}

static void kernel_and_modules(void **state)
{
	struct kallsyms *kallsyms = parse_kallsyms(TEXT, KALLSYMS_ALL);
	struct symtab *kernel = kallsyms_take(kallsyms, "[kernel]");
	struct symtab *disk = kallsyms_take(kallsyms, "[disk]");

	assert_named(kernel, 0xff, "startup_64");
	assert_named(kernel, 0x100, "__x64_sys_getpid");
	assert_named(kernel, 0x22ff, "__schedule");
	assert_named(kernel, 0x2300, "?");
	assert_named(kernel, 0x3000, "?");
	assert_named(disk, 0xf, "?");
	assert_named(disk, 0x7f, "first");
	assert_named(disk, 0xfff, "second");
	assert_named(disk, 0x1000, "?");
	assert_null(kallsyms_take(kallsyms, "[hidden]"));
	symtab_destroy(kernel);
	symtab_destroy(disk);
	kallsyms_destroy(kallsyms);
}

static void kallsyms_read_in_part_or_hidden(void **state)
{
	struct kallsyms *kallsyms = parse_kallsyms(TEXT, 0x100);
	struct symtab *kernel = kallsyms_take(kallsyms, "[kernel]");

	assert_named(kernel, 0x1ff, "__x64_sys_getpid");
	assert_named(kernel, 0x200, "?");
	symtab_destroy(kernel);
	kallsyms_destroy(kallsyms);
	kallsyms = parse_kallsyms(0, KALLSYMS_ALL);
	assert_null(kallsyms_take(kallsyms, "[kernel]"));
	kallsyms_destroy(kallsyms);
}

/* The example of the manual. These bytes must be read so by every later release. */
static const uint8_t golden[] = { 0x19, 0x09, 0x02, '/',  'a',	0x02, 0xab, 0xcd, 0x00,
				  0x00, 0x00, 0x02, 0x80, 0x20, 0x10, 0x01, 'f',  0x20,
				  0x08, 0x04, 'm',  'a',  'i',	'n',  0x07, 0x07 };
static const struct zibs_binary golden_binary = { "/a", .build_id_size = 2,
						  .build_id = { 0xab, 0xcd } };

static void names_keep_their_format(void **state)
{
	const struct function *functions[] = { &(struct function){ 0x1000, 0x10, "f" },
					       &(struct function){ 0x1020, 8, "main" } };
	g_autoptr(GHashTable) index = names_decode(golden, sizeof(golden));
	struct zibs_binary rebuilt = golden_binary;
	struct zibs_buffer names = {};
	struct symtab *table;

	rebuilt.build_id[1]++;
	assert_null(names_take(index, &rebuilt));
	table = names_take(index, &golden_binary);
	assert_named(table, 0x100f, "f");
	assert_named(table, 0x1010, "?");
	assert_named(table, 0x1027, "main");
	symtab_destroy(table);

	/* The last two bytes stand for what a later release may add. */
	names_encode(&names, &golden_binary, functions, 2);
	assert_int_equal(names.size, sizeof(golden) - 2);
	assert_int_equal(names.data[0], golden[0] - 2);
	assert_memory_equal(names.data + 1, golden + 1, names.size - 1);
	zibs_buffer_release(&names);
	for (size_t size = 1; size < sizeof(golden); size++)
		assert_null(names_decode(golden, size));
}

struct asker {
	struct symbolizer *symbolizer;
	uint64_t file_size;
	uint64_t digest;
	size_t own_names;
};

static void *ask_everywhere(void *arg)
{
	struct asker *asker = arg;

	for (struct zibs_location at = {}; at.offset < asker->file_size; at.offset += 16) {
		const struct function *function = symbolizer_function(asker->symbolizer, &at);
		const char *name =
			function ? symbolizer_function_name(asker->symbolizer, function) : "";

		asker->digest = asker->digest * 31 + (uintptr_t)function + (uintptr_t)name;
		asker->own_names += !strcmp(name, __func__);
	}
	return NULL;
}

static void threads_get_the_same_functions(void **state)
{
	struct zibs_sideband map = {
		.kind = ZIBS_SIDEBAND_MAP,
		.pid = DRAFT_PID,
		.map = { DRAFT_TEXT, 0x10000, 0, true, { .name = "/proc/self/exe" } }
	};
	int fd = open(map.map.binary.name, O_RDONLY);
	struct asker askers[THREADS];
	GThread *threads[THREADS];
	g_autoptr(GBytes) bytes = NULL;
	struct symbolizer *symbolizer;
	struct zibs_reader *reader;
	struct draft draft;

	zibs_build_id_from_file(&map.map.binary, fd);
	draft_begin(&draft);
	draft_sideband(&draft, &map);
	bytes = draft_end(&draft);
	reader = must_open(bytes);
	assert_int_equal(symbolizer_create(reader, NULL, &symbolizer, NULL), 0);
	for (int at = 0; at < THREADS; at++) {
		askers[at] = (struct asker){ symbolizer, .file_size = lseek(fd, 0, SEEK_END) };
		threads[at] = g_thread_new(NULL, ask_everywhere, &askers[at]);
	}
	for (int at = 0; at < THREADS; at++) {
		g_thread_join(threads[at]);
		assert_int_equal(askers[at].digest, askers[0].digest);
		assert_true(askers[at].own_names);
	}
	symbolizer_destroy(symbolizer);
	zibs_reader_close(reader);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bisection_agrees_with_a_scan),
		cmocka_unit_test(a_hit_function_brings_all_that_is_nested_in_it),
		cmocka_unit_test(aliases_in_any_order),
		cmocka_unit_test(demangling),
		cmocka_unit_test(a_name_that_doubles_35_times_is_cut),
		cmocka_unit_test(kernel_and_modules),
		cmocka_unit_test(kallsyms_read_in_part_or_hidden),
		cmocka_unit_test(names_keep_their_format),
		cmocka_unit_test(threads_get_the_same_functions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
