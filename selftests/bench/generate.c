// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bench-generate [--stacks] FILE SAMPLES BINARY... writes the benchmarks' input: Zen 4 Op samples
 * in real functions of these binaries. It is seeded, and Documentation/performance.md describes it.
 * A change here changes every figure there.
 */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <math.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/decode/decode.h"
#include "lib/decode/registers.h"
#include "lib/util.h"
#include "record/names.h"

#define SITES 50000
#define SITES_PER_FUNCTION 10
#define DATA_ADDRESSES 2000000
#define PROCESSES 4
#define CPUS 16 /* each runs one thread */
#define PERIOD 65536
#define BATCH 2048 /* of one CPU's samples, as a ring is drained */
#define MAX_BINARIES 16
#define CONTEXTS 20000
#define CONTEXTS_PER_FUNCTION 8
#define COMMON_FRAMES 6 /* that every stack starts with */
#define MAX_FRAMES 64
#define START_NS (5000 * NSEC_PER_SEC)

struct code {
	uint64_t offset;
	uint32_t size;
	uint32_t binary;
};

struct site {
	uint64_t offset;
	uint32_t binary;
	enum {
		COMPUTE,
		LOAD,
		STORE,
		BRANCH
	} kind;
	uint32_t width_code;
	double trouble; /* the chance of a miss or a misprediction */
};

/* A call, and the chain of calls that led to it. */
struct context {
	uint32_t site;
	uint32_t caller;
};

struct workload {
	GRand *stack_random; /* NULL without stacks; apart, so that the samples are the same with
				them */
	struct context contexts[CONTEXTS];
	uint32_t contexts_of[SITES / SITES_PER_FUNCTION][CONTEXTS_PER_FUNCTION];
	GRand *random;
	GArray *functions; /* of struct code */
	struct site sites[SITES];
	struct zibs_sideband maps[MAX_BINARIES];
	size_t map_count;
	uint64_t now_ns[CPUS];
	const struct zibs_sink *sink;
};

static void must(int status)
{
	if (status)
		exit(fail("check the space left", "cannot write the input: %s", strerror(-status)));
}

static uint32_t below(struct workload *w, uint32_t end)
{
	return g_rand_int_range(w->random, 0, (int32_t)end);
}

static bool chance(struct workload *w, double probability)
{
	return g_rand_double(w->random) < probability;
}

/* Below @end; the higher @skew, the more often near 0. */
static uint32_t skewed(struct workload *w, uint32_t end, double skew)
{
	return (uint32_t)(end * pow(g_rand_double(w->random), skew));
}

/* With an exponential tail, as latencies have. */
static uint64_t at_least(struct workload *w, double least, double mean_excess)
{
	return (uint64_t)(least - mean_excess * log(1 - g_rand_double(w->random)));
}

static void add_functions(struct workload *w, Elf *elf, const GElf_Phdr *code)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			struct code function = { symbol.st_value - code->p_vaddr + code->p_offset,
						 symbol.st_size, w->map_count };

			if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size >= 64)
				g_array_append_val(w->functions, function);
		}
	}
}

static void add_binary(struct workload *w, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	struct zibs_sideband *map = &w->maps[w->map_count];
	const void *id;
	ssize_t id_size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
	GElf_Phdr code = { 0 };

	if (id_size <= 0 || id_size > ZIBS_BUILD_ID_MAX)
		exit(fail("name binaries that have a build id", "cannot use %s", path));
	for (int i = 0; gelf_getphdr(elf, i, &code); i++)
		if (code.p_type == PT_LOAD && code.p_flags & PF_X)
			break;
	add_functions(w, elf, &code);
	*map = (struct zibs_sideband){
		.kind = ZIBS_SIDEBAND_MAP,
		.map = { 0,
			 code.p_filesz,
			 code.p_offset,
			 true,
			 { path, .build_id_size = id_size } },
	};
	memcpy(map->map.binary.build_id, id, id_size);
	w->map_count++;
	elf_end(elf);
	close(fd);
}

static void choose_sites(struct workload *w)
{
	static const int kinds[] = { COMPUTE, COMPUTE, COMPUTE, COMPUTE, LOAD,
				     LOAD,    LOAD,    STORE,	BRANCH,	 BRANCH };
	const struct code *function = NULL;

	for (size_t i = 0; i < SITES; i++) {
		if (i % SITES_PER_FUNCTION == 0)
			function = &g_array_index(w->functions, struct code,
						  below(w, w->functions->len));
		w->sites[i].binary = function->binary;
		w->sites[i].offset = function->offset + below(w, function->size);
		w->sites[i].kind = kinds[below(w, ARRAY_SIZE(kinds))];
		w->sites[i].width_code = 5 - skewed(w, 5, 1.5);
		w->sites[i].trouble = pow(g_rand_double(w->random), 7);
	}
}

static void choose_contexts(struct workload *w)
{
	for (int32_t i = 0; i < CONTEXTS; i++) {
		w->contexts[i].site = g_rand_int_range(w->stack_random, 0, SITES);
		w->contexts[i].caller = i <= COMMON_FRAMES ? i - 1 :
							     g_rand_int_range(w->stack_random,
									      COMMON_FRAMES - 1, i);
	}
	for (size_t i = 0; i < ARRAY_SIZE(w->contexts_of); i++)
		for (size_t j = 0; j < CONTEXTS_PER_FUNCTION; j++)
			w->contexts_of[i][j] =
				g_rand_int_range(w->stack_random, COMMON_FRAMES, CONTEXTS);
}

static uint32_t pid_on(uint32_t cpu)
{
	return 4000 + cpu % PROCESSES * 100;
}

/* Each process has its binaries somewhere else. */
static uint64_t base_of(uint32_t pid, uint32_t binary)
{
	return 0x7f0000000000 + ((uint64_t)pid * 7919 << 12) + ((uint64_t)binary << 26);
}

static void start_tasks(struct workload *w)
{
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		struct zibs_sideband comm = { .kind = ZIBS_SIDEBAND_COMM, .pid = pid_on(cpu) };

		comm.tid = comm.pid + cpu / PROCESSES;
		g_snprintf(comm.comm, sizeof(comm.comm), "worker-%u", cpu);
		must(w->sink->sideband(&comm, w->sink->arg));
		for (size_t i = 0; i < w->map_count && cpu < PROCESSES; i++) {
			struct zibs_sideband map = w->maps[i];

			map.pid = map.tid = comm.pid;
			map.map.start = base_of(map.pid, i) + map.map.offset;
			must(w->sink->sideband(&map, w->sink->arg));
		}
		w->now_ns[cpu] = START_NS;
	}
}

static void put(struct zibs_sample *sample, enum ibs_bits span, uint64_t value)
{
	sample->regs[span >> 16] |= MIN(value, (1ULL << (span >> 8 & 0xff)) - 1) << (span & 0xff);
	sample->reg_mask |= 1U << (span >> 16);
}

/* Return: the cycles that a load waits. */
static uint64_t miss(struct workload *w, struct zibs_sample *sample, bool load)
{
	static const struct {
		uint32_t source, remote, least, excess;
	} places[] = {
		{ 0, 0, 9, 8 },	    { 0, 0, 9, 8 },	{ 0, 0, 9, 8 },	   { 0, 0, 9, 8 },
		{ 1, 0, 42, 25 },   { 1, 0, 42, 25 },	{ 2, 0, 250, 80 }, { 3, 0, 290, 140 },
		{ 3, 0, 290, 140 }, { 3, 1, 480, 200 },
	};
	uint32_t i = below(w, ARRAY_SIZE(places));
	uint64_t cycles = load ? at_least(w, places[i].least, places[i].excess) : 0;

	put(sample, OP_DC_MISS, 1);
	put(sample, OP_L2_MISS, places[i].source != 0);
	put(sample, OP_DC_MISS_LAT, cycles);
	put(sample, OP_OPEN_MEM_REQS, at_least(w, 1, 3));
	if (load && places[i].source) {
		put(sample, OP_DATA_SRC_LOW, places[i].source);
		put(sample, OP_RMT_NODE, places[i].remote);
	}
	if (chance(w, 0.3)) {
		put(sample, OP_L1_TLB_MISS, 1);
		put(sample, OP_L2_TLB_MISS, chance(w, 0.3));
		put(sample, OP_TLB_REFILL_LAT, at_least(w, 7, 30));
	}
	return cycles;
}

static uint64_t access_memory(struct workload *w, const struct site *site,
			      struct zibs_sample *sample)
{
	uint64_t address = 0x560000000000 + (uint64_t)skewed(w, DATA_ADDRESSES, 2) * 72;
	uint64_t frame = ((address >> 12) + sample->pid) * 0x9e3779b97f4a7c15 >> 40;

	put(sample, site->kind == LOAD ? OP_LD_OP : OP_ST_OP, 1);
	put(sample, OP_LIN_ADDR_VALID, 1);
	put(sample, OP_PHY_ADDR_VALID, 1);
	put(sample, OP_MEM_WIDTH, site->width_code);
	sample->regs[ZIBS_OP_LIN_ADDR] = address;
	sample->regs[ZIBS_OP_PHYS_ADDR] = frame << 12 | (address & 0xfff);
	sample->reg_mask |= 1U << ZIBS_OP_LIN_ADDR | 1U << ZIBS_OP_PHYS_ADDR;
	return chance(w, site->trouble) ? miss(w, sample, site->kind == LOAD) : 0;
}

static void branch(struct workload *w, const struct site *site, struct zibs_sample *sample)
{
	bool taken = chance(w, 0.6);

	put(sample, OP_BRN_RET, 1);
	put(sample, OP_BRN_TAKEN, taken);
	put(sample, OP_BRN_MISP, chance(w, site->trouble / 3));
	sample->regs[ZIBS_OP_BR_TARGET] = sample->ip + (taken ? site->offset % 509 - 254 : 2);
	sample->reg_mask |= 1U << ZIBS_OP_BR_TARGET;
}

static uint64_t address_of(const struct site *site, uint32_t pid)
{
	return base_of(pid, site->binary) + site->offset;
}

/* One interrupt in five comes after the function has returned; the others land somewhere in it. */
static struct zibs_stack make_stack(struct workload *w, size_t site, uint32_t pid, uint64_t *frames)
{
	size_t function = site / SITES_PER_FUNCTION;
	uint32_t bits = g_rand_int(w->stack_random);
	uint32_t at =
		w->contexts_of[function][__builtin_ctz(bits | 1U << (CONTEXTS_PER_FUNCTION - 1))];
	struct zibs_stack stack = { .frames = frames };

	if ((bits >> 8) % 5)
		frames[stack.user_count++] =
			address_of(&w->sites[function * SITES_PER_FUNCTION +
					     (bits >> 16) % SITES_PER_FUNCTION],
				   pid);
	for (; at != UINT32_MAX && stack.user_count < MAX_FRAMES; at = w->contexts[at].caller) {
		frames[stack.user_count] =
			address_of(&w->sites[w->contexts[at].site], pid) + (stack.user_count > 0);
		stack.user_count++;
	}
	return stack;
}

static void take_sample(struct workload *w, const struct zibs_event *event, uint32_t cpu)
{
	const struct site *site = &w->sites[skewed(w, SITES, 4)];
	struct zibs_sample sample = { .event = event, .period = PERIOD, .cpu = cpu };
	uint64_t waiting = at_least(w, 1, 25), working = at_least(w, 5, 10);
	uint64_t frames[MAX_FRAMES];
	struct zibs_stack stack;

	sample.time_ns = w->now_ns[cpu] += at_least(w, 8000, 12000);
	sample.pid = pid_on(cpu);
	sample.tid = sample.pid + cpu / PROCESSES;
	sample.ip = sample.regs[ZIBS_OP_RIP] = address_of(site, sample.pid);
	sample.reg_mask = 1U << ZIBS_OP_RIP | 1U << ZIBS_OP_DATA3;
	if (site->kind == BRANCH)
		branch(w, site, &sample);
	else if (site->kind != COMPUTE)
		working += access_memory(w, site, &sample);
	put(&sample, OP_COMP_TO_RET, waiting);
	put(&sample, OP_TAG_TO_RET, waiting + working);
	put(&sample, OP_MAX_CNT_LOW, PERIOD / ZIBS_PERIOD_STEP);
	put(&sample, OP_EN, 1);
	put(&sample, OP_VAL, 1);
	put(&sample, OP_CNT_CTL, 1);
	/* The counter, reloaded at random, runs on until the op retires. */
	sample.regs[ZIBS_OP_CTL] |= (below(w, 128) + waiting + working) << 32;
	if (w->stack_random) {
		stack = make_stack(w, site - w->sites, sample.pid, frames);
		sample.stack = &stack;
	}
	must(w->sink->sample(&sample, w->sink->arg));
}

static void run_workload(struct workload *w, const struct zibs_event *event, uint64_t count)
{
	struct zibs_run_totals run = { .start_ns = START_NS };
	struct zibs_cpu_totals totals[CPUS] = { 0 };

	choose_sites(w);
	if (w->stack_random)
		choose_contexts(w);
	start_tasks(w);
	for (uint64_t i = 0; i < count; i++) {
		take_sample(w, event, i / BATCH % CPUS);
		totals[i / BATCH % CPUS].totals.delivered++;
	}
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		totals[cpu].cpu = cpu;
		run.end_ns = MAX(run.end_ns, w->now_ns[cpu]);
		must(w->sink->cpu_totals(&totals[cpu], w->sink->arg));
	}
	must(w->sink->run_totals(&run, w->sink->arg));
}

int main(int argc, char **argv)
{
	static struct workload w;
	struct zibs_cpu_place places[CPUS];
	struct zibs_recording recording = { .source = ZIBS_SOURCE_MODULE,
					    .topology = { CPUS, places },
					    .target = "generated for the benchmarks",
					    .event_count = 1 };
	struct zibs_event event = { &recording, 0, ZIBS_EVENT_OP, "ibs_op", .period = PERIOD };
	struct zibs_writer *writer;
	struct zibs_cpu *cpu;
	int fd;

	if (argc > 1 && !strcmp(argv[1], "--stacks")) {
		w.stack_random = g_rand_new_with_seed(2);
		event.flags |= ZIBS_SAMPLER_STACKS;
		argc--;
		argv++;
	}
	if (argc < 4 || argc > 3 + MAX_BINARIES)
		return fail_usage(NULL, "usage: bench-generate [--stacks] FILE SAMPLES BINARY...");
	elf_version(EV_CURRENT);
	w.random = g_rand_new_with_seed(1);
	w.functions = g_array_new(FALSE, FALSE, sizeof(struct code));
	for (int i = 3; i < argc; i++)
		add_binary(&w, argv[i]);
	for (int i = 0; i < CPUS; i++)
		places[i] = (struct zibs_cpu_place){ i, i / 4, i / 8, 0 };
	must(zibs_cpu_from_name("zen4", &cpu, NULL));
	recording.cpu = *cpu;
	recording.events = &event;
	zibs_cpu_destroy(cpu);

	fd = open(argv[1], O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	must(fd < 0 ? -errno : zibs_writer_create_bare(fd, &recording, &writer, NULL));
	w.sink = zibs_writer_sink(writer);
	run_workload(&w, &event, g_ascii_strtoull(argv[2], NULL, 10));
	must(zibs_writer_finish(writer, NULL));
	must(names_attach(writer, fd, &(struct naming){}, NULL));
	zibs_writer_destroy(writer);
	return close(fd) != 0;
}
