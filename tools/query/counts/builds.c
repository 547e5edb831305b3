// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/counts/builds.h"
#include "query/coverage.h"
#include "query/scan.h"
#include "query/weight.h"
#include "symbols/binary/identity.h"
#include "symbols/binary/object.h"

#define SUM_SQUARES (SUM_PERIODS + 1)

/* A bin's key. The words after the first are the key of a struct site. */
enum {
	KEY_BINARY,
	KEY_OFFSET,
	KEY_DISTANCE,
	KEY_FLAGS,
	KEY_WORDS
};

#define SITE_KEY_WORDS (KEY_WORDS - KEY_OFFSET)

struct gathering {
	GPtrArray *builds;
	const struct selection *selection;
};

static uint64_t flag_if(const struct zibs_sample *sample, enum zibs_field field, uint64_t flag)
{
	return sample_value_or(sample, field, 0) ? flag : 0;
}

/* A distance is the same wherever the binary was loaded, so the target needs no look-up. */
static void describe_outcome(const struct zibs_sample *sample, uint64_t *key)
{
	key[KEY_DISTANCE] = 0;
	key[KEY_FLAGS] = flag_if(sample, ZIBS_FIELD_BRANCH, SITE_BRANCH) |
			 flag_if(sample, ZIBS_FIELD_FUSED, SITE_FUSED) |
			 flag_if(sample, ZIBS_FIELD_MICROCODE, SITE_MICROCODE);
	if (!(key[KEY_FLAGS] & SITE_BRANCH))
		return;
	key[KEY_FLAGS] |= flag_if(sample, ZIBS_FIELD_TAKEN, SITE_TAKEN) |
			  flag_if(sample, ZIBS_FIELD_MISPREDICTED, SITE_MISPREDICTED);
	if (key[KEY_FLAGS] & SITE_TAKEN && !sample_value_or(sample, ZIBS_FIELD_RETURN, 0))
		key[KEY_DISTANCE] =
			sample_value_or(sample, ZIBS_FIELD_TARGET, sample->ip) - sample->ip;
}

static void add_tile(const struct tile *tile, struct histogram *sites, void *arg G_GNUC_UNUSED)
{
	struct resolver *resolver = tile->resolver;

	for_each_sample(resolver, tile->selected) {
		const struct place *place = resolver_place(resolver);
		struct bin bin;

		if (place->key[0] == NO_BINARY)
			continue;
		bin = histogram_add(sites);
		bin.key[KEY_BINARY] = place->key[0];
		bin.key[KEY_OFFSET] = place->key[1];
		describe_outcome(resolver->sample, bin.key);
		bin.sums[SUM_SAMPLES] = 1;
		bin.sums[SUM_PERIODS] = sample_weight(resolver->sample);
		bin.sums[SUM_SQUARES] = bin.sums[SUM_PERIODS] * bin.sums[SUM_PERIODS];
	}
}

static struct build *find_build(const struct gathering *gathering, uint32_t index)
{
	const struct zibs_binary *binary = &gathering->selection->inputs->summary->binaries[index];
	struct build *build;

	for (size_t i = 0; i < gathering->builds->len; i++) {
		build = gathering->builds->pdata[i];
		if (!binary_same_build(build->binary, binary))
			continue;
		if (!symbolizer_object(build->symbolizer, build->index, &(struct zibs_error){})) {
			build->binary = binary;
			build->symbolizer = gathering->selection->symbolizers[0];
			build->index = index;
		}
		return build;
	}
	build = g_new(struct build, 1);
	*build = (struct build){ binary, gathering->selection->symbolizers[0], index };
	map_init(&build->sites, SITE_KEY_WORDS, sizeof(double));
	g_ptr_array_add(gathering->builds, build);
	return build;
}

static void count_recording(struct build *build, const struct selection *selection)
{
	uint64_t duration_ns = selection_duration_ns(selection);

	if (build->last_recording == selection)
		return;
	build->last_recording = selection;
	build->recording_count++;
	build->duration_ns += duration_ns == ZIBS_UNKNOWN ? 0 : duration_ns;
}

static void add_to_builds(const struct histogram *sites, void *arg)
{
	const struct gathering *gathering = arg;
	const struct zibs_summary *summary = gathering->selection->inputs->summary;
	g_autofree struct build **by_index = g_new0(struct build *, summary->binary_count);

	for_each_bin(bin, sites) {
		uint32_t index = bin.key[KEY_BINARY];
		struct build *build;

		/* The kernel patches its own code, and generated code has no build. */
		if (summary->binaries[index].kernel || *summary->binaries[index].name != '/')
			continue;
		build = by_index[index] = by_index[index] ?: find_build(gathering, index);
		count_recording(build, gathering->selection);
		build->samples += (uint64_t)bin.sums[SUM_SAMPLES];
		build->periods += bin.sums[SUM_PERIODS];
		build->squares += bin.sums[SUM_SQUARES];
		*(double *)map_get(&build->sites, &bin.key[KEY_OFFSET], SITE_KEY_WORDS) +=
			bin.sums[SUM_PERIODS];
	}
}

static void free_build(void *build)
{
	map_release(&((struct build *)build)->sites);
	g_free(build);
}

GPtrArray *builds_new(void)
{
	return g_ptr_array_new_with_free_func(free_build);
}

int builds_add(GPtrArray *builds, const struct selection *selection,
	       void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	struct gathering gathering = { builds, selection };
	struct scan scan = { selection, .progress = progress };

	scan_add(&scan, &(struct collector){ .regs = 1U << ZIBS_OP_BR_TARGET,
					     .shapes = { { KEY_WORDS, SUM_SQUARES + 1 } },
					     .add = add_tile,
					     .finish = add_to_builds,
					     .arg = &gathering });
	return scan_run(&scan, err);
}
