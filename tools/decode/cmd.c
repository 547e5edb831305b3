// SPDX-License-Identifier: GPL-2.0-or-later
/* zibs decode: the fields of one sample, from registers that were read elsewhere. */
#include <stdlib.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/options.h"
#include "decode/document.h"
#include "decode/typed.h"
#include "lib/cpu/cpu.h"

#define PASTE_MAX_BYTES 65536

struct options {
	const char *cpu;
	const struct writer *writer;
	char **words;
};

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ "cpu", 0, "NAME",
	  "The CPU that they were read on (default: this one): a generation such as zen4 or zen3-client, a part such as milan, or a family and model such as 19h/21h",
	  OPT_TEXT(struct options, cpu) },
	{ OPT_REST(struct options, words) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[REGISTER=HEX...]",
	.doc = "Decode the IBS registers of one sample. With no arguments they are read from standard input, where a paste from `perf report -D` will do.\v"
	       "Op: op_ctl op_rip op_data op_data2 op_data3 dc_lin_addr dc_phys_addr br_target\n"
	       "Fetch: fetch_ctl fetch_lin_addr fetch_phys_addr fetch_extd_ctl\n\n"
	       "Example: zibs decode --cpu zen4 op_data3=0x12c01160081 op_data2=0x3",
};

static int read_registers(char **words, struct typed_registers *typed)
{
	g_autofree char *text = NULL;
	struct zibs_error err;

	if (words && (strcmp(words[0], "-") != 0 || words[1])) {
		text = g_strjoinv(" ", words);
	} else if (!words && isatty(STDIN_FILENO)) {
		text = g_strdup("");
	} else {
		text = g_malloc0(PASTE_MAX_BYTES + 1);
		if (fread(text, 1, PASTE_MAX_BYTES + 1, stdin) > PASTE_MAX_BYTES)
			return fail_usage(
				"paste one sample; `zibs script` decodes whole recordings",
				"standard input holds more than %d bytes", PASTE_MAX_BYTES);
	}
	if (typed_registers_parse(typed, text, &err))
		return fail_usage(err.remedy, "%s", err.cause);
	return 0;
}

static int find_cpu(const char *name, struct zibs_cpu *cpu)
{
	struct zibs_error err;
	struct zibs_cpu *named;

	if (!name) {
		if (zibs_cpu_init_here(cpu) || cpu->ibs_status != ZIBS_IBS_PRESENT)
			return fail_usage(
				"name the CPU that they were read on, as in --cpu zen4",
				"what the registers mean depends on the CPU, and this one has no IBS");
		return 0;
	}
	if (zibs_cpu_from_name(name, &named, &err))
		return fail_usage(err.remedy, "%s", err.cause);
	*cpu = *named;
	zibs_cpu_destroy(named);
	return 0;
}

static int run(int argc, char **argv)
{
	g_autoptr(Doc) document = NULL;
	struct options options = { 0 };
	struct typed_registers typed = { 0 };
	struct zibs_sample *sample;
	struct zibs_error err;
	struct zibs_cpu cpu;
	int status;

	options_parse(&syntax, argc, argv, &options);
	status = read_registers(options.words, &typed);
	if (!status)
		status = find_cpu(options.cpu, &cpu);
	if (status)
		return status;
	if (zibs_sample_create(&cpu, typed.regs, typed.count, &sample, &err))
		return fail_usage(err.remedy, "%s", err.cause);

	if (typed.maybe_decimal)
		note("%s has no 0x, but is read as hexadecimal, like every value",
		     typed.maybe_decimal);
	document = doc_new(options.writer);
	decode_document(document, sample);
	doc_print(document);
	zibs_sample_destroy(sample);
	return EXIT_SUCCESS;
}

DEFINE_COMMAND("decode", run, &syntax, "Decode IBS registers that were read elsewhere");
