// SPDX-License-Identifier: GPL-2.0-or-later
/* What <zibs.h> tells of a recording: each sample's binary, function and task, and the gaps. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/recordings.h"
#include "symbols/names/names_format.h"

#define APP_START 0x400000
#define APP_OFFSET 0x1000
#define KERNEL_START 0xffffffff81000000
#define REBUILT_NS 50

static const struct zibs_binary app = { "/bin/app", .build_id_size = 2,
					.build_id = { 0xab, 0xcd } };
static const struct zibs_binary rebuilt = { "/bin/app", .build_id_size = 1, .build_id = { 0xef } };
static const struct zibs_binary kernel = { "[kernel]", .kernel = true };

struct opened {
	struct zibs_reader *reader;
	struct zibs_resolver *resolver;
	struct zibs_sample sample;
};

static void map(struct draft *draft, const struct zibs_binary *binary, uint64_t time_ns)
{
	draft_sideband(draft, &(struct zibs_sideband){
				      .time_ns = time_ns,
				      .pid = binary->kernel ? ZIBS_KERNEL_PID : DRAFT_PID,
				      .map = { binary->kernel ? KERNEL_START : APP_START, 0x10000,
					       binary->kernel ? 0 : APP_OFFSET, true, *binary } });
}

static struct zibs_buffer stored_names(void)
{
	static const struct function outer = { .start = 0x1000,
					       .size = 0x100,
					       .linkage_name = "_Z5outerv" };
	static const struct function inner = { .start = 0x1010,
					       .size = 0x20,
					       .linkage_name = "inner" };
	static const struct function core = { .start = 0x1018, .size = 4, .linkage_name = "core" };
	static const struct function last = { .start = 0x1200, .size = 8, .linkage_name = "last" };
	static const struct function unnamed = { .start = 0x10f0,
						 .size = 0x20,
						 .linkage_name = "app+0x10f0" };
	static const struct function idle = { .start = 0x40, .size = 8, .linkage_name = "idle" };
	struct zibs_buffer names = {};

	names_encode(&names, &kernel, (const struct function *[]){ &last }, 1);
	names_encode(&names, &app, (const struct function *[]){ &outer, &inner, &core, &last }, 4);
	names_encode_unnamed(&names, &app, (const struct function *[]){ &unnamed }, 1);
	names_encode(&names, &kernel, (const struct function *[]){ &idle }, 1);
	return names;
}

/* It keeps the first @name_bytes of the names. */
static struct zibs_reader *make_reader(size_t name_bytes)
{
	static const struct zibs_gap gaps[] = { { DRAFT_FETCH, ZIBS_ANY_CPU, ZIBS_CAUSE_SLOTS - 2,
						  70, 75 },
						{ DRAFT_OP, 3, ZIBS_GAP_THROTTLE, 20, 30 } };
	struct zibs_buffer names = stored_names();
	g_autoptr(GBytes) file = NULL;
	struct draft draft;

	draft_begin(&draft);
	map(&draft, &kernel, 0);
	map(&draft, &app, 0);
	map(&draft, &rebuilt, REBUILT_NS);
	draft_sideband(&draft, &(struct zibs_sideband){ ZIBS_SIDEBAND_COMM, 0, DRAFT_PID, DRAFT_PID,
							.comm = "worker" });
	for (uint32_t i = 0; i < ARRAY_SIZE(gaps); i++) {
		/* The totals also count gaps that the list lacks. */
		struct zibs_cpu_totals totals = { gaps[i].event, gaps[i].cpu };

		totals.totals.gaps[gaps[i].cause] = 2;
		totals.totals.gap_ns[gaps[i].cause] = 100;
		assert_int_equal(draft.sink->gap(&gaps[i], draft.sink->arg), 0);
		assert_int_equal(draft.sink->cpu_totals(&totals, draft.sink->arg), 0);
	}
	for (uint64_t time_ns = 10; time_ns < 100; time_ns += REBUILT_NS)
		draft_sample(&draft, &(struct zibs_sample){ &draft.events[DRAFT_OP],
							    .time_ns = time_ns, .ip = APP_START,
							    .pid = DRAFT_PID, .tid = DRAFT_PID });
	assert_int_equal(zibs_writer_attach(draft.writer, ZIBS_ATTACHMENT_NAMES, names.data,
					    MIN(name_bytes, names.size), NULL),
			 0);
	zibs_buffer_release(&names);
	file = draft_end(&draft);
	return must_open(file);
}

static int set_up(void **state)
{
	struct opened *opened = *state = g_new0(struct opened, 1);
	g_autoptr(GArray) samples = NULL;

	opened->reader = make_reader(SIZE_MAX);
	samples = all_samples(opened->reader);
	opened->sample = g_array_index(samples, struct zibs_sample, 0);
	return zibs_resolver_create(opened->reader, &opened->resolver, NULL);
}

static int tear_down(void **state)
{
	struct opened *opened = *state;

	zibs_resolver_destroy(opened->resolver);
	zibs_reader_close(opened->reader);
	g_free(opened);
	return 0;
}

static void an_address_has_the_binary_of_its_time(void **state)
{
	struct opened *opened = *state;
	struct zibs_sample *sample = &opened->sample;
	const struct zibs_binary *binary;
	const uint8_t *id;
	uint64_t offset;
	size_t count = 0;

	binary = zibs_resolver_binary(opened->resolver, sample, APP_START + 5, &offset);
	assert_string_equal(zibs_binary_name(binary), "/bin/app");
	assert_int_equal(offset, APP_OFFSET + 5);
	assert_int_equal(zibs_binary_build_id(binary, &id), 2);
	assert_memory_equal(id, "\xab\xcd", 2);
	assert_false(zibs_binary_is_kernel(binary));
	assert_string_equal(zibs_resolver_comm(opened->resolver, sample), "worker");
	assert_null(zibs_resolver_binary(opened->resolver, sample, APP_START - 1, NULL));

	binary = zibs_resolver_binary(opened->resolver, sample, KERNEL_START + 7, &offset);
	assert_true(zibs_binary_is_kernel(binary) && offset == 7);
	assert_int_equal(zibs_binary_build_id(binary, &id), 0);

	sample->time_ns = REBUILT_NS + 1;
	binary = zibs_resolver_binary(opened->resolver, sample, APP_START, NULL);
	assert_true(zibs_binary_build_id(binary, &id) == 1 && *id == 0xef);
	assert_null(zibs_resolver_symbol(opened->resolver, sample, APP_START, NULL));

	while (zibs_reader_binary(opened->reader, count))
		count++;
	assert_int_equal(count, 3);
}

static void the_innermost_function_wins(void **state)
{
	static const struct {
		uint64_t address;
		const char *name;
		uint64_t offset;
	} cases[] = {
		{ APP_START, "_Z5outerv", 0 },
		{ APP_START + 0x10, "inner", 0 },
		{ APP_START + 0x1b, "core", 3 },
		{ APP_START + 0x1c, "inner", 0xc },
		{ APP_START + 0x30, "_Z5outerv", 0x30 },
		{ APP_START + 0xff, "_Z5outerv", 0xff },
		{ APP_START + 0x100, "app+0x10f0", 0x10 },
		{ APP_START + 0x110, "none", 99 },
		{ APP_START + 0x207, "last", 7 },
		{ APP_START + 0x208, "none", 99 },
		{ KERNEL_START + 0x3f, "none", 99 },
		{ KERNEL_START + 0x41, "idle", 1 },
		{ KERNEL_START + 0x1200, "none", 99 }, /* a later entry has replaced that one */
	};
	struct opened *opened = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t offset = 99;
		const char *name = zibs_resolver_symbol(opened->resolver, &opened->sample,
							cases[i].address, &offset);

		assert_string_equal(name ?: "none", cases[i].name);
		assert_int_equal(offset, cases[i].offset);
	}
}

static void a_sample_of_another_recording_gets_nothing(void **state)
{
	struct zibs_reader *other = make_reader(SIZE_MAX);
	g_autoptr(GArray) samples = all_samples(other);
	const struct zibs_sample *sample = (const struct zibs_sample *)samples->data;
	struct opened *opened = *state;

	assert_null(zibs_resolver_binary(opened->resolver, sample, APP_START, NULL));
	assert_null(zibs_resolver_symbol(opened->resolver, sample, APP_START, NULL));
	assert_null(zibs_resolver_comm(opened->resolver, sample));
	zibs_reader_close(other);
}

static void malformed_names_are_refused(void **state)
{
	struct zibs_reader *reader = make_reader(40);
	struct zibs_resolver *resolver = NULL;
	struct zibs_error err;

	assert_int_equal(zibs_resolver_create(reader, &resolver, &err), -EBADMSG);
	assert_null(resolver);
	assert_non_null(strstr(err.cause, "malformed"));
	zibs_reader_close(reader);
}

static void gaps_come_in_order_and_fit_any_size(void **state)
{
	const struct zibs_reader *reader = ((struct opened *)*state)->reader;
	struct zibs_gap_info gap = { .size = sizeof(gap) };
	struct {
		struct zibs_gap_info gap;
		uint64_t later;
	} larger = { { .size = sizeof(larger) }, 1 };
	uint64_t total;

	assert_true(zibs_reader_gap(reader, 0, &gap));
	assert_string_equal(gap.event, "ibs_op");
	assert_string_equal(gap.cause, "throttle");
	assert_true(gap.cpu == 3 && gap.start_ns == 20 && gap.end_ns == 30);
	assert_true(zibs_reader_gap(reader, 1, &larger.gap));
	assert_true(larger.gap.cpu == ZIBS_ALL && !larger.gap.cause && !larger.later);
	assert_false(zibs_reader_gap(reader, 2, &gap));

	gap.size = offsetof(struct zibs_gap_info, cpu);
	assert_true(zibs_reader_gap(reader, 1, &gap));
	assert_true(gap.start_ns == 70 && gap.cpu == 3);

	assert_true(zibs_reader_total(reader, ZIBS_TOTAL_GAPS, &total) && total == 4);
	assert_true(zibs_reader_total(reader, ZIBS_TOTAL_GAP_NS, &total) && total == 200);
}

#define WITH_RECORDING(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_RECORDING(an_address_has_the_binary_of_its_time),
		WITH_RECORDING(the_innermost_function_wins),
		WITH_RECORDING(a_sample_of_another_recording_gets_nothing),
		cmocka_unit_test(malformed_names_are_refused),
		WITH_RECORDING(gaps_come_in_order_and_fit_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
