// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "query/weight.h"
#include "views/findings/accesses.h"

/* Of the trouble. A loop that is unrolled 16 times still has more on each instruction. */
#define WORTH_ANALYSING 0.02
#define LEAST_PAGES_SEEN 20
#define HUGE_PAGE (2U << 20)

enum {
	BY_ACCESS, /* its key is the instruction's offset and the data */
	BY_NODE,   /* the loads from DRAM, by the node of their CPU */
};

enum {
	ACCESS_SAMPLES,
	ACCESS_MISSES,
	ACCESS_TROUBLE,
	ACCESS_TROUBLE_IN_KERNEL,
	ACCESS_TROUBLE_FROM_DRAM,
	ACCESS_PAGES_SEEN,
	ACCESS_SMALL_PAGES,
	ACCESS_SUMS
};

static const struct data_names no_data;

/*
 * Before Zen 5 a walk tells no size. An L2 TLB hit does, and so do the addresses: on a huge page
 * the virtual and the physical one have their low 21 bits in common. Return: 0 if unknown.
 */
static uint64_t page_bytes(const struct zibs_sample *sample)
{
	uint64_t bytes, virtual, physical;

	if (sample_value_or(sample, ZIBS_FIELD_TLB, ZIBS_TLB_L1) == ZIBS_TLB_L1)
		return 0;
	if (zibs_sample_get(sample, ZIBS_FIELD_PAGE_SIZE, &bytes))
		return bytes;
	if (!zibs_sample_get(sample, ZIBS_FIELD_DATA_ADDR, &virtual) ||
	    !zibs_sample_get(sample, ZIBS_FIELD_PHYS_ADDR, &physical))
		return 0;
	return (virtual ^ physical) % HUGE_PAGE ? SMALL_PAGE : HUGE_PAGE;
}

static void add_sample(const struct accesses_of_finding *accesses, struct resolver *resolver,
		       uint64_t offset, struct histogram *histograms)
{
	const struct zibs_sample *sample = resolver->sample;
	bool from_dram =
		sample_value_or(sample, ZIBS_FIELD_LEVEL, ZIBS_LEVEL_L1) == ZIBS_LEVEL_DRAM;
	double trouble = where_holds(accesses->troubled, resolver) ? sample_weight(sample) : 0;
	const struct data_names *data = offset ? resolver_data(resolver) : &no_data;
	struct bin bin = histogram_add(&histograms[BY_ACCESS]);
	uint64_t page = page_bytes(sample), node;

	bin.key[0] = offset;
	bin.key[1] = (uintptr_t)(data->without_block ?: data);
	bin.sums[ACCESS_SAMPLES] = 1;
	bin.sums[ACCESS_MISSES] = where_holds(accesses->fetches_line, resolver);
	bin.sums[ACCESS_TROUBLE] = trouble;
	bin.sums[ACCESS_TROUBLE_IN_KERNEL] =
		sample_value_or(sample, ZIBS_FIELD_KERNEL, 0) ? trouble : 0;
	bin.sums[ACCESS_TROUBLE_FROM_DRAM] = from_dram ? trouble : 0;
	bin.sums[ACCESS_PAGES_SEEN] = page != 0;
	bin.sums[ACCESS_SMALL_PAGES] = page == SMALL_PAGE;
	if (from_dram && zibs_sample_get(sample, ZIBS_FIELD_NODE, &node)) {
		bin = histogram_add(&histograms[BY_NODE]);
		*bin.key = node;
		*bin.sums = 1;
	}
}

static void add_tile(const struct tile *tile, struct histogram *histograms, void *arg)
{
	const struct accesses_of_finding *accesses = arg;
	const struct candidate *candidate = accesses->candidate;
	struct resolver *resolver = tile->resolver;
	uint64_t offset = 0;

	if (tile->input != candidate->input)
		return;
	for_each_sample(resolver, tile->selected) {
		const struct zibs_event *event = resolver->sample->event;

		if (findings_can_use(event) && event->kind == candidate->rule->kind &&
		    (!candidate->function || candidate_has_sample(candidate, resolver, &offset)))
			add_sample(accesses, resolver, offset, histograms);
	}
}

static int compare_accesses(const void *left, const void *right)
{
	const struct sampled_access *a = left, *b = right;

	return ZIBS_COMPARE(b->trouble, a->trouble)	  ?:
		       ZIBS_COMPARE(a->offset, b->offset) ?:
							    g_strcmp0(a->data->data, b->data->data);
}

static int busiest_node(const struct histogram *nodes)
{
	double all = 0;

	for_each_bin(bin, nodes)
		all += *bin.sums;
	for_each_bin(bin, nodes)
		if (*bin.sums >= NEARLY_ALL * all)
			return (int)*bin.key;
	return -1;
}

static void read_code(struct accesses_of_finding *accesses)
{
	const struct candidate *candidate = accesses->candidate;
	struct object *object =
		symbolizer_object(accesses->symbolizer, candidate->worst->key[0], NULL);
	uint64_t start;

	if (object && object_is_x86_64(object) &&
	    object_address(object, candidate->function->start, &start) &&
	    code_read_range(&accesses->code, object, start, candidate->function->size))
		accesses->object = object;
}

static void find_patterns(const struct accesses_of_finding *accesses, struct sampled_access *access)
{
	uint64_t address;

	if (!accesses->object || !object_address(accesses->object, access->offset, &address))
		return;
	access->instruction = code_find(&accesses->code, address);
	if (access->instruction == NO_INSTRUCTION || access->trouble < WORTH_ANALYSING)
		return;
	access->loops = loops_around(&accesses->code, access->instruction);
	for (size_t i = 0; i < access->loops->len; i++)
		access->patterns[i] =
			access_pattern_in(access->loops->pdata[i], access->instruction);
}

static void conclude(const struct histogram *histograms, void *arg)
{
	struct accesses_of_finding *accesses = arg;
	double all[ACCESS_SUMS] = { 0 }, trouble;

	for_each_bin(bin, &histograms[BY_ACCESS])
		for (size_t i = 0; i < ACCESS_SUMS; i++)
			all[i] += bin.sums[i];
	trouble = all[ACCESS_TROUBLE];
	if (!trouble)
		return;
	if (accesses->candidate->function)
		read_code(accesses);
	for_each_bin(bin, &histograms[BY_ACCESS]) {
		struct sampled_access access = { .offset = bin.key[0],
						 .instruction = NO_INSTRUCTION,
						 .data = (const void *)field_text(bin.key[1]),
						 .samples = bin.sums[ACCESS_SAMPLES],
						 .misses = bin.sums[ACCESS_MISSES],
						 .trouble = bin.sums[ACCESS_TROUBLE] / trouble };

		find_patterns(accesses, &access);
		g_array_append_val(accesses->all, access);
	}
	g_array_sort(accesses->all, compare_accesses);
	accesses->in_kernel = all[ACCESS_TROUBLE_IN_KERNEL] / trouble;
	accesses->from_dram = all[ACCESS_TROUBLE_FROM_DRAM] / trouble;
	accesses->on_small_pages = all[ACCESS_PAGES_SEEN] >= LEAST_PAGES_SEEN &&
				   all[ACCESS_SMALL_PAGES] >= NEARLY_ALL * all[ACCESS_PAGES_SEEN];
	accesses->node = busiest_node(&histograms[BY_NODE]);
}

void accesses_collect(struct accesses_of_finding *accesses, struct scan *scan,
		      const struct candidate *candidate)
{
	size_t error_at;

	*accesses = (struct accesses_of_finding){
		.candidate = candidate,
		.symbolizer = scan->selection->symbolizers[candidate->input],
		.all = g_array_new(FALSE, FALSE, sizeof(struct sampled_access)),
		.troubled = where_parse(candidate->rule->where, &error_at, NULL),
		.fetches_line = where_parse("l1_miss && !joined_miss", &error_at, NULL),
	};
	scan_add(scan, &(struct collector){
			       .regs = 1U << ZIBS_OP_LIN_ADDR | 1U << ZIBS_OP_PHYS_ADDR,
			       .shapes = { [BY_ACCESS] = { 2, ACCESS_SUMS }, [BY_NODE] = { 1, 1 } },
			       .add = add_tile,
			       .finish = conclude,
			       .arg = accesses,
		       });
}

void accesses_release(struct accesses_of_finding *accesses)
{
	for_each_access(access, accesses)
		if (access->loops)
			g_ptr_array_unref(access->loops);
	g_array_unref(accesses->all);
	code_release(&accesses->code);
	where_free(accesses->troubled);
	where_free(accesses->fetches_line);
}

struct own_frame accesses_own_frame(const struct accesses_of_finding *accesses, size_t instruction)
{
	struct zibs_location location = { accesses->candidate->worst->key[0] };

	if (instruction == NO_INSTRUCTION ||
	    !object_offset(accesses->object, accesses->code.entries[instruction].address,
			   &location.offset))
		return (struct own_frame){};
	return symbolizer_own_frame(accesses->symbolizer, &location, 1);
}
