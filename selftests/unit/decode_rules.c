// SPDX-License-Identifier: GPL-2.0-or-later
/* A vector for each rule of validity and each erratum, with bit positions of its own. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/ibs.h"

#define BIT(n) (1ULL << (n))
#define AT(low, value) ((uint64_t)(value) << (low))

/* op_data3 */
#define LD BIT(0)
#define ST BIT(1)
#define TLB1 BIT(2)
#define TLB2 BIT(3)
#define MISS BIT(7)
#define UC BIT(14)
#define MAB BIT(16)
#define LIN BIT(17)
#define PHY BIT(18)
#define L2 BIT(20)
#define PF BIT(21)
#define LAT AT(32, 300)
#define REFILL AT(48, 40)
#define FAR (LD | MISS | L2 | LAT)

/* fetch_ctl */
#define COMP BIT(50)
#define IC BIT(51)
#define FPHY BIT(52)
#define ITLB1 BIT(55)
#define ITLB2 BIT(56)
#define FAR_FETCH (LAT | IC | BIT(58) | BIT(60) | BIT(61))

struct vector {
	const char *part;
	uint64_t value;
	const char *others;
	const char *expected;
};

static const struct vector accesses[] = {
	{ "zen4", ~(LD | ST), "op_data2=3 dc_lin_addr=0x10 dc_phys_addr=0x10",
	  "load=0 store=0 data_addr=- phys_addr=- width=- level=- l1_miss=- tlb=- page_size=- locked=- miss_latency=-" },
	{ "zen4", LD | L2 | LAT, "op_data2=3",
	  "load=1 store=0 level=l1 l1_miss=0 l2_miss=- miss_latency=- remote=- joined_miss=-" },
	{ "zen4", LD | MISS | LAT, "op_data2=3",
	  "level=l2 l1_miss=1 l2_miss=0 miss_latency=300 remote=-" },
	{ "zen4", ST | MISS | L2 | LAT, "op_data2=3",
	  "store=1 level=- l2_miss=1 miss_latency=- remote=-" },
	{ "zen4", FAR | ST, "op_data2=3", "load=1 store=1 level=dram miss_latency=300" },
	{ "zen4", FAR | PF, "op_data2=3", "prefetch=1 level=dram miss_latency=-" },
	{ "zen4", FAR | UC, "op_data2=3",
	  "uncached=1 level=uncached l1_miss=- l2_miss=- miss_latency=- remote=-" },
	{ "zen4", LD | UC, "op_data2=7", "level=io remote=0" },
	{ "zen4", ST | UC, "op_data2=7", "level=uncached remote=-" },
	{ "zen4", FAR | MAB, "op_data2=0", "level=miss-buffer joined_miss=1 remote=-" },
	{ "zen4", FAR | MAB, "op_data2=3", "level=dram joined_miss=1" },
	{ "zen4", FAR | AT(26, 12), "", "open_misses=12" },
	{ "zen4", FAR, "", "open_misses=-" },
	{ "zen4", LD | BIT(8) | BIT(15), "", "misaligned=1 locked=1 write_combining=0" },
	{ "zen4", ST | BIT(13), "", "misaligned=0 locked=0 write_combining=1" },
	{ "zen4", LD, "", "width=-" },
	{ "zen4", LD | AT(22, 1), "", "width=1" },
	{ "zen4", LD | AT(22, 7), "", "width=64" },
	{ "zen4", LD | AT(22, 8), "", "width=-" },
	{ "zen5", ST, "op_data2=0x100", "streaming=-" },
	{ "zen6", ST, "op_data2=0x100", "streaming=1" },
	{ "zen6", LD, "op_data2=0x100", "streaming=-" },
	/* Registers that are absent. */
	{ "zen6", ST, "",
	  "streaming=- branch=- tag_to_retire=- ip=- kernel=- period=- time=- cpu=- core=- pid=- op_data2=-" },
	{ "zen4", FAR | MAB | LIN | PHY, "",
	  "level=- miss_latency=300 data_addr=- phys_addr=- tlb=l1 fetch_latency=-" },
};

static const struct vector sources[] = {
	{ "zen2", FAR, "op_data2=0x10", "level=- remote=- hitm=-" },
	{ "zen2", FAR, "op_data2=1", "level=- hitm=-" },
	{ "zen2", FAR, "op_data2=2", "level=node-cache remote=0 hitm=1" },
	{ "zen1", FAR, "op_data2=0x22", "level=node-cache hitm=0" },
	{ "zen3", FAR, "op_data2=2", "level=node-cache hitm=-" },
	{ "zen3-client", FAR, "op_data2=2", "level=node-cache hitm=-" },
	{ "zen3", FAR, "op_data2=0xd3", "level=dram remote=1" },
	{ "zen3", FAR, "op_data2=0x14", "level=remote-cache remote=1 hitm=-" },
	{ "zen3", FAR, "op_data2=5", "level=-" },
	{ "zen3", FAR, "op_data2=6", "level=-" },
	{ "zen3", FAR, "op_data2=7", "level=io" },
	{ "zen4", FAR, "op_data2=1", "level=l3 hitm=1" },
	{ "zen4", FAR, "op_data2=0x22", "level=peer-cache hitm=0" },
	{ "zen4", FAR, "op_data2=0xb", "level=dram remote=0 hitm=-" },
	{ "zen4", FAR, "op_data2=4", "level=-" },
	{ "zen4", FAR, "op_data2=0x15", "level=remote-cache remote=1 hitm=1" },
	{ "zen4", FAR, "op_data2=6", "level=pmem" },
	{ "zen4", FAR, "op_data2=0x40", "level=cxl" },
	{ "zen4", FAR, "op_data2=0x44", "level=peer-agent" },
	{ "zen4", FAR, "op_data2=0x83", "level=-" },
	{ "zen5", FAR, "op_data2=0x213", "remote_socket=-" },
	{ "zen6", FAR, "op_data2=0x213", "remote_socket=1" },
	{ "zen6", FAR, "op_data2=0x200", "remote_socket=-" },
	/* Erratum 1293 */
	{ "zen3", FAR | PF | AT(26, 3), "op_data2=3",
	  "level=- l1_miss=1 l2_miss=- remote=- open_misses=-" },
	{ "zen3", LD | MISS | MAB | LAT, "op_data2=3",
	  "level=miss-buffer l2_miss=- miss_latency=300" },
	{ "zen3", LD | PF, "", "level=l1" },
	{ "zen3-client", FAR | PF | AT(26, 3), "op_data2=3", "level=dram l2_miss=1 open_misses=3" },
};

#define ADDRESSES "dc_lin_addr=0x7f10 dc_phys_addr=0x2f10"

static const struct vector translations[] = {
	{ "zen4", LD, ADDRESSES, "data_addr=- phys_addr=- tlb=- page_size=-" },
	{ "zen4", LD | LIN, ADDRESSES, "data_addr=0x7f10 phys_addr=- tlb=l1 page_size=4096" },
	{ "zen3", LD | PHY, ADDRESSES, "data_addr=- phys_addr=0x2f10" },
	{ "zen4", LD | PHY, ADDRESSES, "phys_addr=-" },
	{ "zen4", LD | LIN | PHY, "dc_lin_addr=0 dc_phys_addr=0", "data_addr=0x0 phys_addr=-" },
	{ "zen2", LD | LIN | PHY, "dc_phys_addr=0x800000002f10", "phys_addr=0x2f10" },
	{ "zen4", LD | LIN | PHY, "dc_phys_addr=0x8000000002f10", "phys_addr=0x2f10" },
	{ "zen4", LD | LIN | TLB2 | BIT(4) | REFILL, "",
	  "tlb=l1 page_size=2097152 tlb_refill_latency=-" },
	{ "zen4", LD | LIN | BIT(5), "", "page_size=1073741824" },
	{ "zen4", LD | LIN | TLB1 | BIT(4) | REFILL, "",
	  "tlb=l2 page_size=4096 tlb_refill_latency=-" },
	{ "zen3", LD | LIN | TLB1 | BIT(6) | REFILL, "",
	  "page_size=2097152 tlb_refill_latency=40" },
	{ "zen4", LD | LIN | PHY | TLB1 | BIT(19) | REFILL, "",
	  "page_size=1073741824 tlb_refill_latency=40" },
	{ "zen4", LD | LIN | TLB1 | TLB2 | BIT(6), "", "tlb=miss page_size=-" },
	{ "zen5", LD | LIN, "", "tlb=- page_size=-" },
	{ "zen5", LD | LIN | PHY | TLB1 | BIT(6), "", "tlb=l2 page_size=4096" },
	{ "zen5", LD | LIN | PHY | TLB1 | TLB2 | AT(4, 1), "", "tlb=miss page_size=2097152" },
	{ "zen5", LD | LIN | PHY | AT(4, 2), "", "page_size=1073741824" },
	{ "zen5", LD | LIN | PHY | AT(4, 3), "", "page_size=-" },
};

static const struct vector retirements[] = {
	{ "zen4", AT(34, 7) | 0x90002, "br_target=0x40",
	  "branch=0 taken=- mispredicted=- return=- target=- tag_to_retire=9 completion_to_retire=2 load=-" },
	{ "zen4", BIT(37) | BIT(35), "br_target=0x40",
	  "branch=1 taken=1 mispredicted=0 return=0 target=0x40" },
	{ "zen4", BIT(37) | BIT(36) | BIT(39), "br_target=0",
	  "taken=0 mispredicted=1 fused=1 microcode=0 target=-" },
	{ "zen4", BIT(37) | BIT(34) | BIT(40), "", "return=1 fused=0 microcode=1 target=-" },
	{ "zen4", 0, "op_rip=0xffffffff81000000 op_ctl=0x9e009e8968",
	  "ip=0xffffffff81000000 kernel=1 period=10000000" },
	{ "zen4", BIT(38), "op_rip=0xffffffff81000000", "ip=- kernel=- op_rip=0xffffffff81000000" },
};

static const struct vector fetches[] = {
	{ "zen4", FAR_FETCH | COMP | FPHY | 0x88e, "fetch_lin_addr=0x4010 fetch_phys_addr=0x9010",
	  "ip=0x4010 phys_addr=0x9010 period=35040 fetch_latency=300 fetch_completed=1 fetch_killed=0 icache_miss=1 l1_miss=1 l2_miss=1 l3_miss=1 op_cache_miss=1 tlb=l1 page_size=4096 load=- branch=-" },
	{ "zen2", FAR_FETCH | COMP, "fetch_phys_addr=0x9010",
	  "fetch_latency=300 l2_miss=1 l3_miss=- op_cache_miss=- phys_addr=- page_size=-" },
	{ "zen4", FAR_FETCH, "",
	  "fetch_completed=0 fetch_killed=0 fetch_latency=300 icache_miss=1 l2_miss=-" },
	{ "zen4", LAT | BIT(60), "",
	  "fetch_killed=1 fetch_latency=- icache_miss=- op_cache_miss=- tlb=-" },
	{ "zen4", COMP | FPHY, "fetch_phys_addr=0 fetch_extd_ctl=9",
	  "phys_addr=- tlb_refill_latency=-" },
	{ "zen4", COMP | ITLB1, "fetch_extd_ctl=0x10009", "tlb=l2 tlb_refill_latency=9" },
	{ "zen4", ITLB1 | ITLB2, "fetch_extd_ctl=9",
	  "tlb=miss tlb_refill_latency=- fetch_killed=0" },
	{ "zen4", COMP | ITLB1, "", "tlb_refill_latency=-" },
	{ "zen4", FPHY | AT(53, 1), "", "page_size=2097152" },
	{ "zen4", FPHY | AT(53, 2), "", "page_size=1073741824" },
	{ "zen4", FPHY | AT(53, 3), "", "page_size=-" },
	{ "zen2", FPHY | AT(53, 3), "", "page_size=16384" },
	{ "zen6", FAR_FETCH | COMP | ITLB1, "fetch_extd_ctl=9",
	  "fetch_killed=0 fetch_latency=- icache_miss=- l2_miss=- l3_miss=- tlb=- tlb_refill_latency=-" },
	{ "zen6", FAR_FETCH | ITLB1, "", "fetch_killed=1" },
	{ "zen6", FAR_FETCH | FPHY, "", "fetch_latency=300" },
	/* Errata 1347, 1238 and 1197 */
	{ "zen3", FPHY | AT(53, 1), "", "page_size=16384" },
	{ "zen3", FPHY | AT(53, 2), "", "page_size=2097152" },
	{ "zen3", FPHY | AT(53, 3), "", "page_size=1073741824" },
	{ "zen3-client", FPHY | AT(53, 1) | IC, "", "page_size=2097152 icache_miss=1" },
	{ "zen3", FAR_FETCH | COMP, "", "icache_miss=- l1_miss=- l2_miss=1" },
	{ "zen3", IC, "", "fetch_killed=1" },
	{ "zen3", FAR_FETCH | COMP | FPHY, "fetch_lin_addr=0",
	  "ip=- fetch_latency=- fetch_killed=- page_size=-" },
	{ "zen4", FAR_FETCH | COMP | FPHY, "fetch_lin_addr=0", "ip=0x0 fetch_latency=300" },
};

static void check(const char *reg, const struct vector *vectors, size_t count)
{
	for (const struct vector *vector = vectors; vector < vectors + count; vector++) {
		g_autofree char *registers =
			g_strdup_printf("%s=%#" PRIx64 " %s", reg, vector->value, vector->others);
		g_autofree char *what = g_strconcat(vector->part, " ", registers, NULL);
		struct zibs_sample *sample = ibs_sample(vector->part, registers);

		ibs_assert_fields(sample, vector->expected, what);
		zibs_sample_destroy(sample);
	}
}

#define VECTORS(reg, vectors)                               \
	static void test_##vectors(void **state)            \
	{                                                   \
		check(reg, vectors, G_N_ELEMENTS(vectors)); \
	}

VECTORS("op_data3", accesses)
VECTORS("op_data3", sources)
VECTORS("op_data3", translations)
VECTORS("op_data", retirements)
VECTORS("fetch_ctl", fetches)

/* Words that Linux makes of IBS samples, then of Intel's. */
static void test_data_source_words(void **state)
{
	static const struct {
		unsigned int zen;
		uint64_t word;
		const char *expected;
	} words[] = {
		{ 4, 0x1e05080021,
		  "load=0 store=0 level=- l1_miss=- tlb=- locked=- data_addr=- weight=-" },
		{ 4, 0x229080142,
		  "load=1 store=0 level=l1 l1_miss=0 tlb=l1 locked=0 remote=- hitm=-" },
		{ 4, 0x429080442, "level=l2 l1_miss=1" },
		{ 4, 0x629080842, "level=l3 remote=0" },
		{ 3, 0x81629088842, "level=node-cache" },
		{ 4, 0x83629088042, "level=peer-cache remote=0" },
		{ 4, 0x103629890042, "level=remote-cache remote=1 hitm=1" },
		{ 4, 0x1a29081042, "level=dram remote=0" },
		{ 4, 0x103a29082042, "level=dram remote=1" },
		{ 4, 0x1c29080002, "level=pmem" },
		{ 4, 0x1229080002, "level=cxl" },
		{ 4, 0x14290a0042, "level=io" },
		{ 4, 0x10290c0042, "level=uncached l1_miss=-" },
		{ 4, 0x1829080242, "level=miss-buffer" },
		{ 4, 0x1e29080022, "level=- l1_miss=1" },
		{ 0, 0x68100142, "load=1 level=l1 hitm=0 tlb=-" },
		{ 0, 0x5080184, "store=1 level=- l1_miss=1" },
		{ 0, 0x5080021, "load=- store=- level=-" },
		{ 4, 0, "load=- level=- locked=-" },
	};
	struct zibs_recording recording = { 0 };
	struct zibs_event event = { .recording = &recording, .kind = ZIBS_EVENT_OTHER };
	struct zibs_sample sample = { .event = &event, .reg_mask = 1 << ZIBS_FOREIGN_DATA_SRC };

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		g_autofree char *what = g_strdup_printf("%#" PRIx64, words[i].word);

		recording.cpu.zen = words[i].zen;
		sample.regs[ZIBS_FOREIGN_DATA_SRC] = words[i].word;
		ibs_assert_fields(&sample, words[i].expected, what);
	}
}

static void test_head_of_a_timer_sample(void **state)
{
	struct zibs_cpu_place places[] = { { -1, -1, 0, -1 }, { 5, 4, 3, 2 } };
	struct zibs_recording recording = { .topology = { 2, places } };
	struct zibs_event event = { .recording = &recording, .kind = ZIBS_EVENT_TIMER };
	struct zibs_sample sample = {
		&event, .time_ns = 9, .ip = 16, .cpu = 1, .pid = 7, .tid = 8
	};

	ibs_assert_fields(
		&sample,
		"time=9 ip=0x10 kernel=0 guest=0 pid=7 tid=8 cpu=1 core=5 ccx=4 node=3 socket=2 load=- op_ctl=-",
		"placed");
	sample.cpu = 0;
	ibs_assert_fields(&sample, "core=- ccx=- node=0 socket=-", "offline");
	sample.cpu = 2;
	ibs_assert_fields(&sample, "cpu=2 core=- node=-", "past the topology");
}

static void test_only_registers_make_a_sample(void **state)
{
	struct zibs_sample *sample;
	struct zibs_cpu *cpu;
	size_t registers = 0;
	uint64_t value;

	assert_int_equal(zibs_cpu_from_name("zen4", &cpu, NULL), 0);
	for (int field = -1; field < 1000; field++) {
		struct zibs_register_value reg = { field, 42 };
		int ret = zibs_sample_create(cpu, &reg, 1, &sample, NULL);

		if (ret) {
			assert_int_equal(ret, -EINVAL);
			continue;
		}
		assert_true(zibs_sample_get(sample, field, &value));
		assert_int_equal(value, 42);
		zibs_sample_destroy(sample);
		registers++;
	}
	assert_int_equal(registers, 12);
	zibs_cpu_destroy(cpu);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_accesses),
		cmocka_unit_test(test_sources),
		cmocka_unit_test(test_translations),
		cmocka_unit_test(test_retirements),
		cmocka_unit_test(test_fetches),
		cmocka_unit_test(test_data_source_words),
		cmocka_unit_test(test_head_of_a_timer_sample),
		cmocka_unit_test(test_only_registers_make_a_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
