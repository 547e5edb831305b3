// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The text of `perf script -F +pid` for a recording with call stacks. Importers drop a sample that
 * has no indented frame, so that form is also used without stacks.
 */
#include <inttypes.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "output/progress.h"
#include "views/export/export.h"

#define PROGRESS_SAMPLES 65536
#define OUTPUT_FAILED 1

struct script {
	const struct selection *selection;
	FILE *to;
	struct resolver resolver;
	struct map lines; /* routine, offset, address -> a frame's line; or a comm -> its words */
	GStringChunk *texts;
	char *event;
	uint64_t done;
	uint64_t total;
};

/* Importers take the binary, and the event, to be one word. */
static char *one_word(const char *text)
{
	return g_strdelimit(g_string_free(export_line_text(text), FALSE), " ", '_');
}

static const char *binary_path(const struct script *script, const struct frame *frame)
{
	const struct zibs_summary *summary = script->selection->inputs->summary;
	const char *path = frame->binary == NO_BINARY ? frame->routine->names.dso :
							summary->binaries[frame->binary].name;

	/* By this name importers know the kernel's frames. */
	return g_strcmp0(path, "[kernel]") ? path : "[kernel.kallsyms]";
}

static const char *spell_frame(struct script *script, const struct frame *frame)
{
	const struct routine *routine = frame->routine;
	const struct zibs_location location = { frame->binary, frame->offset };
	const struct function *function =
		frame->binary != NO_BINARY ?
			symbolizer_function(script->resolver.symbolizer, &location) :
			NULL;
	g_autoptr(GString) name = export_line_text(routine->names.symbol);
	g_autofree char *path = one_word(routine->inlined ? "inlined" : binary_path(script, frame));
	g_autofree char *line = NULL;

	if (function && routine->names.symbol)
		g_string_append_printf(name, "+0x%" PRIx64, frame->offset - function->start);
	line = g_strdup_printf("\t%16" PRIx64 " %s (%s)\n", frame->address, name->str, path);
	return g_string_chunk_insert(script->texts, line);
}

static void put_frames(struct script *script)
{
	const struct frames *frames = resolver_frames(&script->resolver, true);

	for (size_t i = 0; i < frames->count; i++) {
		const struct frame *frame = &frames->items[i];
		uint64_t key[] = { (uintptr_t)frame->routine, frame->offset, frame->address };
		const char **line = map_get(&script->lines, key, ARRAY_SIZE(key));

		if (!*line)
			*line = spell_frame(script, frame);
		fputs(*line, script->to);
	}
}

/* Importers look for the first number that stands alone, and take a { for the start of JSON. */
static const char *spell_comm(struct script *script, const char *comm)
{
	g_autoptr(GString) words = export_line_text(comm);

	for (char *at = words->str; *at; at++)
		if (*at == ' ' && g_ascii_isdigit(at[1]))
			*at = '_';
	if (*words->str == '{')
		g_string_prepend_c(words, '_');
	return g_string_chunk_insert(script->texts, words->str);
}

static void put_head(struct script *script, const struct zibs_sample *sample)
{
	const char *comm = resolver_text(&script->resolver, FIELD_COMM);
	uint64_t key[] = { 0, 0, (uintptr_t)comm };
	const char **words = map_get(&script->lines, key, ARRAY_SIZE(key));
	bool has_task = !(sample->flags & ZIBS_SAMPLE_NO_TASK);

	if (!*words)
		*words = spell_comm(script, comm);
	fprintf(script->to, "%-2s %7u/%-7u ", *words, has_task ? sample->pid : 0,
		has_task ? sample->tid : 0);
	if (!(sample->flags & ZIBS_SAMPLE_NO_CPU))
		fprintf(script->to, "[%03u] ", sample->cpu);
	fprintf(script->to, "%5llu.%06llu: %10" PRIu64 " %s: \n", sample->time_ns / NSEC_PER_SEC,
		sample->time_ns % NSEC_PER_SEC / 1000, sample->period ?: 1, script->event);
}

static int put_sample(struct zibs_cursor *cursor G_GNUC_UNUSED, const struct zibs_sample *sample,
		      void *arg)
{
	struct script *script = arg;

	if (++script->done % PROGRESS_SAMPLES == 0)
		progress_show(script->done, script->total);
	resolver_set_tile(&script->resolver, sample, 1);
	if (!selection_holds(script->selection, script->selection->inputs, &script->resolver,
			     sample))
		return 0;
	put_head(script, sample);
	put_frames(script);
	fputc('\n', script->to);
	return ferror(script->to) ? OUTPUT_FAILED : 0;
}

static int write_perf_script(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	const struct selection *selection = job->selection;
	struct script script = { selection, to, .texts = g_string_chunk_new(1 << 16),
				 .event = one_word(job->profile->events->event->name) };
	int status = resolver_init(&script.resolver, selection->inputs->reader,
				   selection->symbolizers[0], err);

	map_init(&script.lines, 3, sizeof(const char *));
	zibs_reader_total(selection->inputs->reader, ZIBS_TOTAL_SAMPLES, &script.total);
	if (!status) {
		zibs_cursor_want_regs(script.resolver.cursor,
				      selection_regs(selection, &(struct field_list){}) |
					      ZIBS_WANT_STACKS);
		status = zibs_cursor_read_ordered(script.resolver.cursor, put_sample, &script, err);
	}
	progress_show(script.total, script.total);
	map_release(&script.lines);
	resolver_release(&script.resolver);
	g_string_chunk_free(script.texts);
	g_free(script.event);
	return MIN(status, 0);
}

DEFINE_EXPORT_FORMAT(.name = "perf-script", .alias = "script", .default_output = "out.perf",
		     .help = "for the Firefox Profiler and speedscope", .flags = EXPORT_ONE_EVENT,
		     .write = write_perf_script);
