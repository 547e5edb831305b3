// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The text of `perf script -F +pid` for a recording with call stacks. Importers drop a sample that
 * has no indented frame, so that form is also used without stacks.
 */
#include <inttypes.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "output/cell.h"
#include "output/progress.h"
#include "views/export/export.h"

#define PROGRESS_SAMPLES 65536
#define FLUSH_BYTES 65536
#define KEY_WORDS 3
#define OUTPUT_FAILED 1

struct script {
	const struct selection *selection;
	FILE *to;
	struct resolver resolver;
	/* Routine, offset, binary -> what follows a frame's address; or 0, a comm, 0 -> its words.
	 */
	struct map lines;
	GStringChunk *texts;
	GString *out; /* not yet written */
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
	line = g_strdup_printf(" %s (%s)\n", name->str, path);
	return g_string_chunk_insert(script->texts, line);
}

/* As "\t%16lx" does. */
static void put_address(GString *out, uint64_t address)
{
	char text[] = "\t               0", *at = text + sizeof(text) - 1;

	for (; address; address >>= 4)
		*--at = "0123456789abcdef"[address & 0xf];
	g_string_append_len(out, text, sizeof(text) - 1);
}

/* Of up to MAP_BATCH frames. */
static void put_frames(struct script *script, const struct frame *frames, size_t count)
{
	uint64_t keys[MAP_BATCH][KEY_WORDS];
	uint32_t indexes[MAP_BATCH];

	for (size_t i = 0; i < count; i++) {
		keys[i][0] = (uintptr_t)frames[i].routine;
		keys[i][1] = frames[i].offset;
		/* Binaries of one name share their routines, but not their paths. */
		keys[i][2] = frames[i].binary;
	}
	map_get_batch(&script->lines, *keys, KEY_WORDS, KEY_WORDS, count, indexes);
	for (size_t i = 0; i < count; i++) {
		const char **line = map_value(&script->lines, indexes[i]);

		*line = *line ?: spell_frame(script, &frames[i]);
		__builtin_prefetch(*line);
	}
	for (size_t i = 0; i < count; i++) {
		put_address(script->out, frames[i].address);
		g_string_append(script->out, *(const char **)map_value(&script->lines, indexes[i]));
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

/* As "%*lu" does, or with @fill '0' "%0*lu", and then @after. printf would double the time. */
static char *spell_number(char *to, uint64_t number, ptrdiff_t width, char fill, const char *after)
{
	char digits[CELL_MAX_BYTES];
	ptrdiff_t length = cell_spell(cell_number(number), SPELLING_CSV, digits) - digits;

	for (ptrdiff_t i = length; i < width; i++)
		*to++ = fill;
	to = mempcpy(to, digits, length);
	for (ptrdiff_t i = length; i < -width; i++)
		*to++ = fill;
	return stpcpy(to, after);
}

static void put_head(struct script *script, const struct zibs_sample *sample)
{
	const char *comm = resolver_text(&script->resolver, FIELD_COMM);
	uint64_t key[KEY_WORDS] = { 0, (uintptr_t)comm };
	const char **words = map_get(&script->lines, key, ARRAY_SIZE(key));
	bool has_task = !(sample->flags & ZIBS_SAMPLE_NO_TASK);
	char numbers[4 * CELL_MAX_BYTES], *to = numbers;

	if (!*words)
		*words = spell_comm(script, comm);
	to = stpcpy(to, (*words)[1] ? " " : "  ");
	to = spell_number(to, has_task ? sample->pid : 0, 7, ' ', "/");
	to = spell_number(to, has_task ? sample->tid : 0, -7, ' ', " ");
	if (!(sample->flags & ZIBS_SAMPLE_NO_CPU))
		to = spell_number(stpcpy(to, "["), sample->cpu, 3, '0', "] ");
	to = spell_number(to, sample->time_ns / NSEC_PER_SEC, 5, ' ', ".");
	to = spell_number(to, sample->time_ns % NSEC_PER_SEC / 1000, 6, '0', ": ");
	spell_number(to, sample->period ?: 1, 10, ' ', " ");
	g_string_append(script->out, *words);
	g_string_append(script->out, numbers);
	g_string_append(script->out, script->event);
	g_string_append(script->out, ": \n");
}

static int flush(struct script *script)
{
	fwrite(script->out->str, 1, script->out->len, script->to);
	g_string_truncate(script->out, 0);
	return ferror(script->to) ? OUTPUT_FAILED : 0;
}

static int put_sample(struct zibs_cursor *cursor G_GNUC_UNUSED, const struct zibs_sample *sample,
		      void *arg)
{
	struct script *script = arg;
	const struct frames *frames;

	if (++script->done % PROGRESS_SAMPLES == 0)
		progress_show(script->done, script->total);
	resolver_set_tile(&script->resolver, sample, 1);
	if (!selection_holds(script->selection, script->selection->inputs, &script->resolver,
			     sample))
		return 0;
	put_head(script, sample);
	frames = resolver_frames(&script->resolver, true);
	for (size_t done = 0; done < frames->count; done += MAP_BATCH)
		put_frames(script, frames->items + done, MIN(MAP_BATCH, frames->count - done));
	g_string_append_c(script->out, '\n');
	return script->out->len >= FLUSH_BYTES ? flush(script) : 0;
}

static int write_perf_script(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	const struct selection *selection = job->selection;
	struct script script = { selection, to, .texts = g_string_chunk_new(1 << 16),
				 .out = g_string_new(NULL),
				 .event = one_word(job->profile->events->event->name) };
	int status = resolver_init(&script.resolver, selection->inputs->reader,
				   selection->symbolizers[0], err);

	map_init(&script.lines, KEY_WORDS, sizeof(const char *));
	script.total = zibs_reader_sample_count(selection->inputs->reader);
	if (!status) {
		zibs_cursor_want_regs(script.resolver.cursor,
				      selection_regs(selection, &(struct field_list){}) |
					      ZIBS_WANT_STACKS);
		status = zibs_cursor_read_ordered(script.resolver.cursor, put_sample, &script, err);
	}
	flush(&script);
	progress_show(script.total, script.total);
	map_release(&script.lines);
	resolver_release(&script.resolver);
	g_string_chunk_free(script.texts);
	g_string_free(script.out, TRUE);
	g_free(script.event);
	return MIN(status, 0);
}

DEFINE_EXPORT_FORMAT(.name = "perf-script", .alias = "script", .default_output = "out.perf",
		     .help = "for the Firefox Profiler and speedscope", .flags = EXPORT_ONE_EVENT,
		     .write = write_perf_script);
