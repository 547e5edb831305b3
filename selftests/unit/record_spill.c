// SPDX-License-Identifier: GPL-2.0-or-later
/* A reader that is held up loses nothing. The ring is plain memory, and its records are numbers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/sampler/spill.h"

#define RING_RECORDS 512
#define RING_BYTES (RING_RECORDS * sizeof(uint64_t))
#define SPILL_RINGS 8
#define PATIENCE_POLLS 600000

struct fixture {
	struct {
		struct zibs_ring_status status;
		char rest_of_page[ZIBS_PAGE_BYTES - sizeof(struct zibs_ring_status)];
		uint64_t records[2 * RING_RECORDS]; /* twice, as the module maps them */
	} mapping;
	struct zibs_ring_tail tail;
	struct zibs_ring ring;
	struct zibs_spill spill;
	struct zibs_rescuer *rescuer;
	int session;
	uint64_t written, read;
};

static int set_up(void **state)
{
	static struct fixture fixture;

	fixture = (struct fixture){ .ring = { .data_bytes = RING_BYTES,
					      .status = &fixture.mapping.status,
					      .shared_tail = &fixture.tail },
				    .session = eventfd(0, 0) };
	*state = &fixture;
	return zibs_spill_init(&fixture.spill, &fixture.ring, SPILL_RINGS * RING_BYTES) ?:
		       zibs_rescuer_start(fixture.session, &fixture.spill, 1, &fixture.rescuer);
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	zibs_rescuer_stop(fixture->rescuer);
	zibs_spill_release(&fixture->spill);
	return close(fixture->session);
}

static uint64_t in_ring(const struct fixture *fixture)
{
	return fixture->written -
	       __atomic_load_n(&fixture->tail.tail, __ATOMIC_ACQUIRE) / sizeof(uint64_t);
}

/* Return: the new head. */
static uint64_t produce(struct fixture *fixture, uint64_t count)
{
	uint64_t *records = fixture->mapping.records, head;

	assert_true(in_ring(fixture) + count <= RING_RECORDS);
	for (; count; count--, fixture->written++) {
		records[fixture->written % RING_RECORDS] = fixture->written;
		records[fixture->written % RING_RECORDS + RING_RECORDS] = fixture->written;
	}
	head = fixture->written * sizeof(uint64_t);
	__atomic_store_n(&fixture->mapping.status.head, head, __ATOMIC_RELEASE);
	assert_int_equal(eventfd_write(fixture->session, 1), 0);
	return head;
}

static void await_rescue(const struct fixture *fixture)
{
	for (int polls = 0; in_ring(fixture); polls++) {
		assert_true(polls < PATIENCE_POLLS);
		usleep(100);
	}
}

/* One record at a time, as a reader that keeps stopping early would. */
static void read_up_to(struct fixture *fixture, uint64_t mark)
{
	while (zibs_spill_peek(&fixture->spill, mark)) {
		uint64_t record;

		memcpy(&record, fixture->spill.bytes + fixture->spill.read, sizeof(record));
		assert_int_equal(record, fixture->read++);
		fixture->spill.read += sizeof(record);
	}
	assert_int_equal(fixture->read * sizeof(uint64_t), mark);
}

static void a_full_spill_and_a_full_ring_come_out_in_order(void **state)
{
	struct fixture *fixture = *state;

	for (int stall = 0; stall < 3; stall++) {
		/* Not a whole ring each time, so that the copies wrap round its end. */
		for (int i = 0; i < SPILL_RINGS; i++) {
			produce(fixture, RING_RECORDS - 7);
			await_rescue(fixture);
		}
		read_up_to(fixture, produce(fixture, RING_RECORDS));
	}
}

/* The mappings that later samples need have not been read yet. */
static void what_was_rescued_after_the_mark_waits(void **state)
{
	struct fixture *fixture = *state;
	uint64_t mark = produce(fixture, 10), head = produce(fixture, RING_RECORDS / 2);

	await_rescue(fixture);
	read_up_to(fixture, mark);
	read_up_to(fixture, mark);
	read_up_to(fixture, head);
}

static void the_reader_may_race_with_the_rescuer(void **state)
{
	struct fixture *fixture = *state;

	for (uint64_t round = 0; round < 2000; round++) {
		uint64_t mark = produce(fixture, round * 37 % (RING_RECORDS / 3));

		produce(fixture, RING_RECORDS / 4);
		read_up_to(fixture, mark);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_full_spill_and_a_full_ring_come_out_in_order,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(what_was_rescued_after_the_mark_waits, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(the_reader_may_race_with_the_rescuer, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
