// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * LLVM's sample profile, as text. Each level of inlining is indented by one more blank:
 *
 *   FUNCTION:TOTAL:ENTRIES
 *    LINE_OFFSET[.DISCRIMINATOR]: COUNT [CALLEE:COUNT]...
 *    LINE_OFFSET[.DISCRIMINATOR]: INLINED_FUNCTION:TOTAL
 *
 * A total is the bytes of code that ran, which is what LLVM's thresholds for inlining expect.
 */
#include "base/diag.h"
#include "query/counts/line_counts.h"
#include "views/export/export.h"

#define PROFILING_FLAG "-fdebug-info-for-profiling"

/* LLVM packs numbers from the lowest bit on: 0 takes one bit, up to 31 take 7, and the rest 14. */
static uint16_t take_number(uint32_t *packed)
{
	uint32_t bits = *packed;
	bool is_long = bits & 0x40;

	if (bits & 1) {
		*packed >>= 1;
		return 0;
	}
	*packed >>= is_long ? 14 : 7;
	return (bits >> 1 & 0x1f) | (is_long ? bits >> 2 & 0xfe0 : 0);
}

static struct discriminator decode_discriminator(uint32_t packed)
{
	uint16_t base = take_number(&packed);

	return (struct discriminator){ base, take_number(&packed) ?: 1 };
}

static void put_position(FILE *to, int depth, const struct position *at)
{
	fprintf(to, "%*s%u", depth, "", at->line_offset);
	if (at->discriminator)
		fprintf(to, ".%u", at->discriminator);
	fputs(": ", to);
}

static void put_named_count(FILE *to, const char *name, double count)
{
	g_autofree char *safe = terminal_safe(name);

	fprintf(to, "%s:%.0f", safe, count);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than SOURCE_FRAMES_MAX */
static void put_body(FILE *to, const struct function_count *function, int depth)
{
	for_each_counted(const struct line_count, line, function->lines) {
		put_position(to, depth, &line->at);
		fprintf(to, "%.0f", line->count);
		for_each_counted(const struct callee_count, callee, line->callees) {
			fputc(' ', to);
			put_named_count(to, callee->at.name, callee->count);
		}
		fputc('\n', to);
	}
	for_each_counted(const struct function_count, inlined, function->inlined) {
		put_position(to, depth, &inlined->at);
		put_named_count(to, inlined->at.name, inlined->bytes);
		fputc('\n', to);
		put_body(to, inlined, depth + 1);
	}
}

static void put_profile(FILE *to, const struct line_counts *lines)
{
	for_each_counted(const struct function_count, function, lines->functions) {
		put_named_count(to, function->at.name, function->bytes);
		fprintf(to, ":%.0f\n", function->entry_count);
		put_body(to, function, 1);
	}
}

static void warn_of_build(const struct counts *counts, const struct line_counts *lines)
{
	const char *name = counts->build->binary->name;

	if (line_counts_gcc_version(counts))
		warning("gcc built %s, so clang will match little of this; gcc reads -f gcc", name);
	else if (!lines->has_discriminators)
		warning("%s has no discriminators, which tell a line's blocks apart; build it with %s",
			name, PROFILING_FLAG);
}

static int write_llvm(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	struct line_counts lines;
	int status = line_counts_build(&lines, job->counts, decode_discriminator,
				       "-gline-tables-only " PROFILING_FLAG, err);

	if (!status) {
		warn_of_build(job->counts, &lines);
		put_profile(to, &lines);
	}
	line_counts_release(&lines);
	return status;
}

DEFINE_EXPORT_FORMAT(.name = "llvm", .alias = "clang", .default_output = "out.prof",
		     .help = "for clang -fprofile-sample-use", .flags = EXPORT_COUNTS,
		     .write = write_llvm);
