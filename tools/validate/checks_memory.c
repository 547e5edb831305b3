// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * That loads come from where their working set must lie. The architectural bounds follow from the
 * capacity of each cache and TLB, and leave room for prefetchers and for busy neighbours.
 */
#include <stdatomic.h>

#include "validate/check.h"

#define FROM_OWN_L3 "level in (l3, node-cache)"
#define FROM_A_CACHE "level in (l3, peer-cache, node-cache, remote-cache)"

static struct subset walk(struct fixture *fixture, enum workload_id id)
{
	return at_walk(fixture, TRACE(fixture, id));
}

static void memory_l1(struct fixture *fixture)
{
	expect_that(walk(fixture, WORK_L1), NEARLY_ALWAYS, "level == l1");
}

static void memory_l2(struct fixture *fixture)
{
	struct subset loads = walk(fixture, WORK_L2);

	expect_that(loads, BETWEEN(25, 100), "l1_miss");
	expect_that(those(loads, "l1_miss"), MOSTLY, "level == l2");
}

static void memory_l3(struct fixture *fixture)
{
	struct subset loads = walk(fixture, WORK_L3);

	if (cache_bytes(fixture->bound_to, 3) < 2 * loads.trace->workload->data.size)
		fixture_skip(fixture, "the L3 cache is too small beside L2");
	expect_that(loads, BETWEEN(25, 100), "l2_miss");
	expect_that(those(loads, "l2_miss"), OFTEN, FROM_OWN_L3);
	/* No other core has touched this memory. */
	expect_that(loads, BETWEEN(0, 25), "level in (peer-cache, remote-cache, io, peer-agent)");
}

static void memory_dram(struct fixture *fixture)
{
	struct subset loads = walk(fixture, WORK_DRAM);

	expect_that(loads, MOSTLY, "l1_miss && l2_miss && !joined_miss");
	expect_that(loads, MOSTLY, FROM_MEMORY);
	expect_that(loads, NEVER, "level in (io, uncached)");
}

static void memory_shares(struct fixture *fixture)
{
	expect_that(walk(fixture, WORK_L2), BETWEEN(75, 100), "level == l2");
	expect_that(walk(fixture, WORK_L3), BETWEEN(60, 100), FROM_OWN_L3);
	expect_that(walk(fixture, WORK_DRAM), BETWEEN(70, 100), "level == dram");
	expect_that(those(walk(fixture, WORK_DRAM), FROM_MEMORY), MOSTLY, "open_misses in 1..4");
}

static bool is_one_node(const struct zibs_topology *topology)
{
	for (uint32_t cpu = 0; cpu < topology->count; cpu++)
		if (topology->places[cpu].node > 0 || topology->places[cpu].socket > 0)
			return false;
	return true;
}

/* The pages were first touched from this CPU, but only a machine of one node must keep them near.
 */
static void memory_local(struct fixture *fixture)
{
	struct subset loads;

	if (!is_one_node(&fixture->topology) || fixture->cpu.zen <= 1)
		fixture_skip(fixture, "this machine may have several memory nodes");
	loads = those(walk(fixture, WORK_DRAM), "level == dram");
	expect_that(loads, BETWEEN(0, 10), "remote || remote_socket");
}

static void memory_first_touch(struct fixture *fixture)
{
	expect_that(those(walk(fixture, WORK_DRAM), FROM_MEMORY), BETWEEN(0, 10), "remote");
}

static void memory_stores(struct fixture *fixture)
{
	expect_that(walk(fixture, WORK_DRAM_STORES), OFTEN, "store && l1_miss");
}

static bool retires_after_miss(const struct zibs_sample *sample, const void *arg G_GNUC_UNUSED)
{
	return bits(sample, OP_DC_MISS_LAT) <= bits(sample, OP_TAG_TO_RET);
}

static uint64_t latency_of(struct subset loads, const char *source)
{
	struct subset served = those(loads, "%s", source);

	expect_that(served, NEARLY_ALWAYS, "miss_latency > 0");
	expect_test(served, NEARLY_ALWAYS, "miss_latency <= tag_to_retire", retires_after_miss,
		    NULL);
	return median(served, ZIBS_FIELD_MISS_LATENCY);
}

static void memory_latency(struct fixture *fixture)
{
	uint64_t l2 = latency_of(walk(fixture, WORK_L2), "level == l2");
	uint64_t dram = latency_of(walk(fixture, WORK_DRAM), FROM_MEMORY);

	expect(fixture, dram > 2 * l2,
	       "median miss latency is %" PRIu64 " cycles from L2 and %" PRIu64
	       " from memory; expected more than twice as much",
	       l2, dram);
}

static void expect_median(struct subset of, enum zibs_field field, uint64_t least, uint64_t most)
{
	uint64_t found = median(of, field);

	expect(of.fixture, found >= least && found <= most,
	       "%s: median %s is %" PRIu64 "; expected %" PRIu64 " to %" PRIu64, of.name,
	       zibs_field_info(field)->name, found, least, most);
}

/* A busy Zen 5 had medians of 12, 47 and 711 cycles, and tails of thousands at every level. */
static void memory_latencies(struct fixture *fixture)
{
	expect_median(those(walk(fixture, WORK_L2), "level == l2"), ZIBS_FIELD_MISS_LATENCY, 5, 40);
	expect_median(those(walk(fixture, WORK_L3), FROM_OWN_L3), ZIBS_FIELD_MISS_LATENCY, 25, 120);
	expect_median(those(walk(fixture, WORK_DRAM), FROM_MEMORY), ZIBS_FIELD_MISS_LATENCY, 150,
		      1200);
}

struct rival {
	unsigned int cpu;
	volatile uint64_t *word;
	atomic_bool started;
	atomic_bool stop;
};

static void *keep_writing(void *arg)
{
	struct rival *rival = arg;

	bind_to_cpu(rival->cpu);
	for (rival->started = true; !rival->stop;)
		++*rival->word;
	return NULL;
}

static bool find_other_core(const struct fixture *fixture, unsigned int *found)
{
	const struct zibs_cpu_place *places = fixture->topology.places;

	for_each_cpu(cpu, &fixture->allowed) {
		*found = cpu;
		if (MAX(cpu, fixture->bound_to) < fixture->topology.count &&
		    places[cpu].core != places[fixture->bound_to].core)
			return true;
	}
	return false;
}

static void memory_sharing(struct fixture *fixture)
{
	struct workload *workload = fixture_workload(fixture, WORK_ONE_LINE);
	struct rival rival = { 0 };
	struct subset loads;
	GThread *thread;

	if (!find_other_core(fixture, &rival.cpu))
		fixture_skip(fixture, "it needs a second core");
	if (fixture_stopped(fixture))
		return;
	rival.word = (uint64_t *)workload->data.start + 1;
	thread = g_thread_new("rival", keep_writing, &rival);
	while (!rival.started)
		g_thread_yield();
	loads = walk(fixture, WORK_ONE_LINE);
	rival.stop = true;
	g_thread_join(thread);

	expect_that(loads, AT_TIMES, FROM_A_CACHE);
	if (fixture->cpu.errata & ZIBS_QUIRK_NO_HITM)
		expect(fixture, true, "Zen 3 does not say whether a line was modified");
	else
		expect_that(loads, AT_TIMES, "hitm");
}

struct page_table {
	const struct buffer *buffer;
	enum zibs_field virtual;
	uint64_t *frames; /* 0 where unknown */
};

/* To the line: a fetch may give the start of its block. */
static bool agrees_with_page_table(const struct zibs_sample *sample, const void *arg)
{
	const struct page_table *table = arg;
	uint64_t physical = 0;
	uint64_t offset = 0;
	uint64_t frame;

	zibs_sample_get(sample, ZIBS_FIELD_PHYS_ADDR, &physical);
	zibs_sample_get(sample, table->virtual, &offset);
	offset -= (uintptr_t)table->buffer->start;
	frame = table->frames[offset / PAGE_BYTES];
	if (!frame)
		frame = physical - physical % PAGE_BYTES;
	offset = (frame + offset % PAGE_BYTES) ^ physical;
	return table->virtual == ZIBS_FIELD_IP ? offset < LINE_BYTES : !offset;
}

static uint64_t *read_frames(const struct buffer *buffer, size_t pages)
{
	uint64_t *frames = g_new0(uint64_t, pages + 1);

	for (size_t page = 0; page < pages; page++)
		frames[page] = physical_address((uintptr_t)buffer->start + page * PAGE_BYTES);
	return frames;
}

void expect_physical(struct fixture *fixture, struct request request, const struct buffer *buffer,
		     enum zibs_field virtual)
{
	size_t pages = (buffer->size + PAGE_BYTES - 1) / PAGE_BYTES;
	g_autofree uint64_t *before = read_frames(buffer, pages);
	const struct trace *trace = fixture_trace(fixture, request);
	g_autofree uint64_t *after = read_frames(buffer, pages);
	struct page_table table = { buffer, virtual, after };
	uint64_t start = (uintptr_t)buffer->start;
	struct subset samples;

	if (fixture_stopped(fixture))
		return;
	samples = those(all_of(fixture, trace), "%s in %#" PRIx64 "..%#" PRIx64,
			zibs_field_info(virtual)->name, start, start + buffer->size - 1);
	samples.name = trace->workload->name;
	if (memcmp(before, after, pages * sizeof(*after)) != 0)
		fixture_skip(fixture, "the kernel moved the pages during the run");
	if (!after[0] && !those(samples, "phys_addr != null").count)
		fixture_skip(fixture, "physical addresses are withheld from this user");
	expect_that(samples, MOSTLY, "phys_addr != null");
	expect_test(those(samples, "phys_addr != null"), ALWAYS,
		    after[0] ? "phys_addr is as in /proc/self/pagemap" :
			       "phys_addr has the right offset in its page",
		    agrees_with_page_table, &table);
}

static void memory_phys_addr(struct fixture *fixture)
{
	struct request request = { WORK_L2, .periods = 400 };

	expect_physical(fixture, request, &fixture_workload(fixture, WORK_L2)->data,
			ZIBS_FIELD_DATA_ADDR);
}

static void memory_tlb(struct fixture *fixture)
{
	struct subset near = walk(fixture, WORK_L2_TLB);
	struct subset far = walk(fixture, WORK_PAST_TLB);

	expect_that(walk(fixture, WORK_L1), NEARLY_ALWAYS, "tlb == l1");
	expect_that(near, MOSTLY, "tlb == l2");
	expect_that(far, MOSTLY, "tlb == miss");
}

static void memory_tlb_refill(struct fixture *fixture)
{
	struct subset walked = those(walk(fixture, WORK_PAST_TLB), "tlb == miss");
	uint64_t from_l2 = median(those(walk(fixture, WORK_L2_TLB), "tlb == l2"),
				  ZIBS_FIELD_TLB_REFILL_LATENCY);

	expect_that(walked, MOSTLY, "tlb_refill_latency > %" PRIu64, from_l2);
}

/* A TLB entry may cover less than its page, but never more. */
static void expect_page_size(struct subset loads, uint64_t bytes)
{
	expect_that(loads, MOSTLY, "page_size == %" PRIu64, bytes);
	expect_that(loads, NEVER, "page_size > %" PRIu64, bytes);
}

static void memory_page_4k(struct fixture *fixture)
{
	expect_page_size(walk(fixture, WORK_L1), KIB(4));
	expect_page_size(walk(fixture, WORK_L2_TLB), KIB(4));
	if (fixture->cpu.ibs_caps & ZIBS_CAP_PAGE_SIZE)
		expect_page_size(walk(fixture, WORK_PAST_TLB), KIB(4));
}

static void memory_page_2m(struct fixture *fixture)
{
	expect_page_size(at_walk(fixture, TRACE(fixture, WORK_2M_PAGE, .periods = 400)), MIB(2));
}

static void memory_page_1g(struct fixture *fixture)
{
	expect_page_size(at_walk(fixture, TRACE(fixture, WORK_1G_PAGE, .periods = 400)), GIB(1));
}

#define MEM_LVL LINUX_DRIVER("perf_ibs_get_mem_lvl")

const struct check memory_checks[] = {
	{ "memory.l1", memory_l1, ZIBS_CAP_OP, APM, "loads within one page hit L1" },
	{ "memory.l2", memory_l2, ZIBS_CAP_OP, MEM_LVL,
	  "loads over half of L2 miss L1 and hit L2" },
	{ "memory.l3", memory_l3, ZIBS_CAP_OP, MEM_LVL,
	  "loads over four times L2 reach this CCX's L3" },
	{ "memory.dram", memory_dram, ZIBS_CAP_OP, MEM_LVL,
	  "loads over four times L3 come from memory" },
	{ "memory.shares", memory_shares, ZIBS_CAP_OP, HEURISTIC,
	  "each level serves most of the working set that fits it" },
	{ "memory.local", memory_local, ZIBS_CAP_OP, MEM_LVL,
	  "with one node, memory is not remote" },
	{ "memory.first-touch", memory_first_touch, ZIBS_CAP_OP, HEURISTIC,
	  "memory first touched here is not remote" },
	{ "memory.stores", memory_stores, ZIBS_CAP_OP, APM, "stores over eight times L2 miss L1" },
	{ "memory.latency", memory_latency, ZIBS_CAP_OP, APM,
	  "a miss takes time, less than its op, and longer from memory than from L2" },
	{ "memory.latencies", memory_latencies, ZIBS_CAP_OP, HEURISTIC,
	  "each level has a Zen's usual latency" },
	{ "memory.sharing", memory_sharing, ZIBS_CAP_OP, HEURISTIC,
	  "a line that another core writes comes from its cache, modified" },
	{ "memory.phys-addr", memory_phys_addr, ZIBS_CAP_OP, APM,
	  "physical addresses agree with the page table" },
	{ "memory.tlb", memory_tlb, ZIBS_CAP_OP, LINUX_DRIVER("perf_ibs_get_tlb_lvl"),
	  "1, 512 and 16,384 pages hit the L1 TLB, the L2 TLB and neither" },
	{ "memory.tlb-refill", memory_tlb_refill, ZIBS_CAP_OP, LINUX_HEADER("ibs_op_data3"),
	  "a page walk takes longer than a hit in the L2 TLB" },
	{ "memory.page-4k", memory_page_4k, ZIBS_CAP_OP, APM, "4 KiB pages read as such" },
	{ "memory.page-2m", memory_page_2m, ZIBS_CAP_OP, APM, "a 2 MiB page reads as such" },
	{ "memory.page-1g", memory_page_1g, ZIBS_CAP_OP, APM, "a 1 GiB page reads as such" },
	{ 0 },
};
