// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pprof's format. Protocol buffers that follow each other read as one, so each text, function and
 * stack is written as a profile of its own and the whole is never in memory.
 */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "output/progress.h"
#include "pprof.pb-c.h"
#include "query/stacks/traces.h"
#include "symbols/lines/lines.h"
#include "views/export/export.h"
#include "views/info/document.h"

struct pprof_writer {
	ProtobufCBuffer buffer;
	gzFile file;
	const struct export_job *job;
	const struct zibs_summary *summary;
	struct symbolizer *symbolizer;
	GHashTable *texts;	 /* -> its index plus 1 */
	struct map functions;	 /* name, path -> its id */
	Pprof__Binary *binaries; /* by the summary's; the id is 0 while it is unused */
	struct weighting weighings[WEIGHTS];
	size_t weighting_count;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	gzfwrite(data, 1, size, ((struct pprof_writer *)buffer)->file);
}

/* The arguments are members of a Pprof__Profile. */
#define PUT(writer, ...)                                                                 \
	pprof__profile__pack_to_buffer(                                                  \
		&(Pprof__Profile){ PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), \
				   __VA_ARGS__ },                                        \
		&(writer)->buffer)

/* pprof prints texts as they are, so they are made safe here. NULL is the empty one. */
static int64_t text_index(struct pprof_writer *writer, const char *text)
{
	size_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->texts, text ?: ""));

	if (!id) {
		g_autofree char *safe = terminal_safe(text ?: "");

		id = g_hash_table_size(writer->texts) + 1;
		g_hash_table_insert(writer->texts, g_strdup(text ?: ""), GSIZE_TO_POINTER(id));
		PUT(writer, .n_texts = 1, .texts = &safe);
	}
	return (int64_t)id - 1;
}

static void put_comment(struct pprof_writer *writer, const char *text)
{
	PUT(writer, .n_comment_texts = 1, .comment_texts = &(int64_t){ text_index(writer, text) });
}

static void put_quantity(struct pprof_writer *writer, const struct weighting *weighting)
{
	const struct coverage *coverage = &writer->job->profile->events->coverage;
	Pprof__Quantity quantity = PPROF__QUANTITY__INIT;

	quantity.name_text = text_index(writer, weighting->name);
	quantity.unit_text = text_index(writer, weighting->unit);
	PUT(writer, .n_quantities = 1, .quantities = &(Pprof__Quantity *){ &quantity });
	if (weighting->weight == WEIGHT_PERIOD)
		PUT(writer, .period_quantity = &quantity, .period = (int64_t)coverage->period);
}

static void put_head(struct pprof_writer *writer)
{
	g_autoptr(GPtrArray) captions = export_captions(writer->job);
	const struct export_job *job = writer->job;
	const struct input *input = job->selection->inputs;
	uint64_t start_ns = MAX(writer->summary->run.start_ns, input->span.first_ns);
	uint64_t end_ns = MIN(writer->summary->run.end_ns, input->span.last_ns);
	uint64_t wall_offset_ns = input->recording->wall_offset_ns;

	text_index(writer, "");
	for (enum weight weight = 0; weight < WEIGHTS; weight++) {
		struct weighting *weighting = &writer->weighings[writer->weighting_count];

		if (weighting_init(weighting, job->profile->events, weight) &&
		    (!weighting->relative || weight == WEIGHT_TIME)) {
			writer->weighting_count++;
			put_quantity(writer, weighting);
		}
	}
	PUT(writer, .start_wall_ns = wall_offset_ns ? (int64_t)(start_ns + wall_offset_ns) : 0,
	    .duration_ns = end_ns > start_ns ? (int64_t)(end_ns - start_ns) : 0,
	    .default_quantity_text = text_index(
		    writer, job->weighting.relative && job->weighting.weight == WEIGHT_PERIOD ?
				    "samples" :
				    job->weighting.name));
	for (size_t i = 0; i < captions->len; i++)
		put_comment(writer, captions->pdata[i]);
}

/* A linkage name that differs from the name tells pprof to leave the name as it is. */
static uint64_t function_id(struct pprof_writer *writer, const char *name, const char *linkage_name,
			    const struct source_frame *frame)
{
	const uint64_t key[] = { (uintptr_t)name, (uintptr_t)frame->line.path };
	uint64_t *id = map_get(&writer->functions, key, ARRAY_SIZE(key));
	Pprof__Function function = PPROF__FUNCTION__INIT;

	if (*id)
		return *id;
	function.id = *id = writer->functions.count;
	function.name_text = text_index(writer, name);
	function.linkage_name_text = text_index(writer, linkage_name);
	function.path_text = text_index(writer, frame->line.path);
	function.first_line = frame->first_line;
	PUT(writer, .n_functions = 1, .functions = &(Pprof__Function *){ &function });
	return *id;
}

/* Each binary appears once, where the first process that ran it had it. */
static void set_binary(struct pprof_writer *writer, const struct trace_place *from,
		       Pprof__Place *place)
{
	Pprof__Binary *binary = &writer->binaries[from->binary];

	if (!binary->id) {
		pprof__binary__init(binary);
		binary->id = from->binary + 1;
		binary->start = from->address - MIN(from->offset, from->address);
		binary->has_functions = true;
	}
	place->binary_id = binary->id;
	place->address = binary->start + from->offset;
	binary->end = MAX(binary->end, place->address + 1);
	if (place->n_lines && place->lines[0]->number)
		binary->has_files = binary->has_lines = binary->has_inlines = true;
}

static void put_place(struct pprof_writer *writer, uint64_t id, const struct trace_place *from)
{
	const struct zibs_location location = { from->binary, from->offset };
	const char *name = routine_name(&(struct routine){ .names = from->names });
	struct source_frame frames[SOURCE_FRAMES_MAX] = { 0 };
	Pprof__Line lines[SOURCE_FRAMES_MAX], *list[SOURCE_FRAMES_MAX];
	Pprof__Place place = PPROF__PLACE__INIT;
	const struct function *function = NULL;

	place.id = id;
	place.lines = list;
	place.n_lines = 1;
	if (from->binary != NO_BINARY) {
		place.n_lines = symbolizer_frames(writer->symbolizer, &location, frames);
		function = symbolizer_function(writer->symbolizer, &location);
	}
	for (size_t i = 0; i < place.n_lines; i++) {
		pprof__line__init(list[i] = &lines[i]);
		lines[i].number = frames[i].line.number;
		lines[i].function_id = function_id(
			writer, frames[i].inlined ?: name,
			function && !frames[i].inlined ? function->linkage_name : NULL, &frames[i]);
	}
	if (from->binary != NO_BINARY)
		set_binary(writer, from, &place);
	PUT(writer, .n_places = 1, .places = &(Pprof__Place *){ &place });
}

static bool is_program(const struct zibs_binary *binary)
{
	return *binary->name == '/' && !binary->kernel && !strstr(binary->name, ".so.") &&
	       !g_str_has_suffix(binary->name, ".so");
}

static void put_binary(struct pprof_writer *writer, size_t index)
{
	const struct zibs_binary *from = &writer->summary->binaries[index];
	Pprof__Binary *binary = &writer->binaries[index];
	g_autofree char *build_id = info_build_id(from);

	if (!binary->id)
		return;
	binary->path_text = text_index(writer, from->name);
	binary->build_id_text = text_index(writer, build_id);
	PUT(writer, .n_binaries = 1, .binaries = &binary);
}

/* pprof names the profile after the first: so that is the program with most @frames. */
static void put_binaries(struct pprof_writer *writer, const uint64_t *frames)
{
	size_t count = writer->summary->binary_count, first = count;

	for (size_t i = 0; i < count; i++)
		if (is_program(&writer->summary->binaries[i]) &&
		    (first == count || frames[i] > frames[first]))
			first = i;
	if (first < count)
		put_binary(writer, first);
	for (size_t i = 0; i < count; i++)
		if (i != first)
			put_binary(writer, i);
}

static void put_stack(struct pprof_writer *writer, const struct call_weight *weight,
		      const char *comm, const GArray *ids)
{
	Pprof__Stack stack = PPROF__STACK__INIT;
	Pprof__Tag tag = PPROF__TAG__INIT;
	Pprof__Tag *tags[] = { &tag };
	int64_t values[WEIGHTS];

	for (size_t i = 0; i < writer->weighting_count; i++)
		values[i] = (int64_t)weighting_take(&writer->weighings[i], weight);
	tag.key_text = text_index(writer, "comm");
	tag.value_text = text_index(writer, comm);
	stack.n_place_ids = ids->len;
	stack.place_ids = &g_array_index(ids, uint64_t, 0);
	stack.n_values = writer->weighting_count;
	stack.values = values;
	stack.n_tags = tag.value_text != 0;
	stack.tags = tags;
	PUT(writer, .n_stacks = 1, .stacks = &(Pprof__Stack *){ &stack });
}

static void put_profile(struct pprof_writer *writer, const struct traces *traces)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autofree uint64_t *frames = g_new0(uint64_t, writer->summary->binary_count);

	put_head(writer);
	for (size_t i = 0; i < traces->places.count; i++)
		put_place(writer, i + 1, map_value(&traces->places, i));
	for (size_t step = 0; step < traces->steps.count; step++) {
		const struct call_weight *weight = map_value(&traces->steps, step);

		if (!call_weight_is_some(weight))
			continue;
		put_stack(writer, weight, traces_stack(traces, step, ids), ids);
		for (size_t i = 0; i < ids->len; i++) {
			const struct trace_place *place =
				map_value(&traces->places, g_array_index(ids, uint64_t, i) - 1);

			if (place->binary != NO_BINARY)
				frames[place->binary] += weight->samples + (weight->time > 0);
		}
	}
	put_binaries(writer, frames);
}

static int write_traces(const struct export_job *job, const struct traces *traces, int fd,
			struct zibs_error *err)
{
	const struct zibs_summary *summary = job->selection->inputs->summary;
	g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree Pprof__Binary *binaries = g_new0(Pprof__Binary, summary->binary_count);
	struct pprof_writer writer = {
		{ append }, gzdopen(dup(fd), "wb1"), job, summary, job->selection->symbolizers[0],
		texts,	    .binaries = binaries
	};

	if (!writer.file)
		return zibs_fail_memory(err);
	map_init(&writer.functions, 2, sizeof(uint64_t));
	put_profile(&writer, traces);
	map_release(&writer.functions);
	if (gzclose(writer.file) != Z_OK)
		return zibs_fail(err, -EIO, "check the space left where it goes",
				 "cannot write the profile: %s", strerror(errno));
	return 0;
}

static int write_pprof(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	struct traces traces;
	int status = traces_build(&traces, job->selection, progress_show, err);

	status = status ?: write_traces(job, &traces, fileno(to), err);
	traces_release(&traces);
	return status;
}

DEFINE_EXPORT_FORMAT(.name = "pprof", .default_output = "profile.pb.gz",
		     .help = "for pprof and profile stores",
		     .flags = EXPORT_BINARY | EXPORT_ONE_EVENT | EXPORT_WEIGHED,
		     .write = write_pprof);
