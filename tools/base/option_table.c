// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/option_list.h"
#include "base/quantity.h"

#define FIRST_LONG_KEY 0x100 /* argp takes a smaller key for a letter */

struct parser {
	GArray *rows;
	char *options;
	GArray *late;
	GArray *given; /* if not NULL, the words are listed here, and nothing is stored */
};

struct late_option {
	const struct option_row *row;
	const char *text;
};

static void flatten(GArray *flat, const struct option_row *rows, size_t offset, int group)
{
	for (; rows->kind != OPT_KIND_END; rows++) {
		struct option_row row = *rows;

		group = row.group ?: group;
		row.group = group;
		row.offset += offset;
		if (row.kind == OPT_KIND_INCLUDE)
			flatten(flat, row.included, row.offset, group);
		else
			g_array_append_val(flat, row);
	}
}

GArray *options_flatten(const struct option_row *rows)
{
	GArray *flat = g_array_new(FALSE, FALSE, sizeof(struct option_row));

	flatten(flat, rows, 0, 0);
	return flat;
}

unsigned int option_choose(const struct option_choice *choice, const char *text)
{
	g_autoptr(GString) remedy = g_string_new("choose");

	for (unsigned int i = 0; i < choice->count; i++) {
		if (!g_ascii_strcasecmp(text, choice->words[i]))
			return i;
		if (i)
			g_string_append(remedy, i + 1 < choice->count ? "," : " or");
		g_string_append_printf(remedy, " %s", choice->words[i]);
	}
	exit(fail_usage(remedy->str, "'%s' is not %s", text, choice->what));
}

static uint64_t parse_in_range(const struct option_row *row, const char *text)
{
	const struct option_range *range = row->range;
	g_autofree char *option = row->letter ? g_strdup_printf("-%c", row->letter) :
						g_strconcat("--", row->name, NULL);
	uint64_t value;
	bool parsed = row->kind == OPT_KIND_TIME ?
			      quantity_parse_time(text, range->bare_ns, &value) :
			      quantity_parse_count(text, &value);

	if (!parsed || value < range->least || value > range->most)
		exit(fail_usage(quantity_remedy(text, range->remedy), "%s '%s' is not %s", option,
				text, range->what));
	return value;
}

static const struct option_row *row_at(const struct parser *parser, size_t index)
{
	return &g_array_index(parser->rows, struct option_row, index);
}

static void refuse_rivals(const struct parser *parser, const struct option_row *row,
			  const void *stored)
{
	for (size_t i = 0; i < parser->rows->len; i++) {
		const struct option_row *other = row_at(parser, i);

		if (other != row && other->kind == OPT_KIND_ONE_OF && other->pointer == stored)
			exit(fail_usage("give one of them", "--%s and --%s exclude each other",
					MIN(row, other)->name, MAX(row, other)->name));
	}
}

static void store(const struct option_row *row, void *field, const char *text,
		  struct argp_state *state)
{
	switch (row->kind) {
	case OPT_KIND_FLAG:
		*(bool *)field = row->value;
		break;
	case OPT_KIND_ENUM:
		*(unsigned int *)field = row->value;
		break;
	case OPT_KIND_BITS:
		*(unsigned int *)field |= row->value;
		break;
	case OPT_KIND_ONE_OF:
		refuse_rivals(state->input, row, *(const void **)field);
		*(const void **)field = row->pointer;
		break;
	case OPT_KIND_TEXT:
		*(const char **)field = text;
		break;
	case OPT_KIND_COUNT:
	case OPT_KIND_TIME:
		*(uint64_t *)field = parse_in_range(row, text);
		break;
	case OPT_KIND_CHOICE:
		*(unsigned int *)field = option_choose(row->choice, text);
		break;
	case OPT_KIND_CALL:
		row->parse(field, text);
		break;
	case OPT_KIND_REST:
		*(char ***)field = &state->argv[state->next - 1];
		state->next = state->argc;
		break;
	default:
		break;
	}
}

static bool is_option(const struct option_row *row)
{
	return row->name || row->letter;
}

static int key_at(const struct parser *parser, size_t index)
{
	if (row_at(parser, index)->kind == OPT_KIND_ALIAS)
		return key_at(parser, index - 1);
	return row_at(parser, index)->letter ?: FIRST_LONG_KEY + (int)index;
}

static void list(const struct parser *parser, const char *name, const char *value)
{
	g_array_append_vals(parser->given, &(struct given_option){ name, value }, 1);
}

static error_t take_operand(const struct parser *parser, const char *word, struct argp_state *state)
{
	if (parser->given) {
		list(parser, NULL, word);
		return 0;
	}
	for (size_t i = parser->rows->len; i--;) {
		const struct option_row *row = row_at(parser, i);
		void *field = parser->options + row->offset;

		if (is_option(row) || (row->kind != OPT_KIND_CALL && row->kind != OPT_KIND_REST))
			continue;
		if (!row->accepts || row->accepts(field, word)) {
			store(row, field, word, state);
			return 0;
		}
	}
	return ARGP_ERR_UNKNOWN;
}

static error_t take_option(const struct parser *parser, int key, const char *text,
			   struct argp_state *state)
{
	for (size_t i = 0; i < parser->rows->len; i++) {
		const struct option_row *row = row_at(parser, i);
		void *field = parser->given ? NULL : parser->options + row->offset;

		if (key_at(parser, i) != key)
			continue;
		if (!text && row->accepts && state->next < state->argc &&
		    row->accepts(field, state->argv[state->next]))
			text = state->argv[state->next++];
		if (parser->given)
			list(parser, row->name, text);
		else if (row->late)
			g_array_append_vals(parser->late, &(struct late_option){ row, text }, 1);
		else
			store(row, field, text, state);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static void store_late_options(const struct parser *parser, struct argp_state *state)
{
	for (size_t i = 0; i < parser->late->len; i++) {
		struct late_option *late = &g_array_index(parser->late, struct late_option, i);

		store(late->row, parser->options + late->row->offset, late->text, state);
	}
}

static error_t parse_word(int key, char *text, struct argp_state *state)
{
	if (key == ARGP_KEY_END)
		store_late_options(state->input, state);
	return key == ARGP_KEY_ARG ? take_operand(state->input, text, state) :
				     take_option(state->input, key, text, state);
}

static void run_hooks(const struct parser *parser, enum option_kind kind)
{
	for (size_t i = 0; i < parser->rows->len; i++) {
		const struct option_row *row = row_at(parser, i);

		if (row->kind == kind)
			row->hook(parser->options + row->offset);
	}
}

/* For g_free(). */
static struct argp_option *argp_options_new(const struct parser *parser)
{
	struct argp_option *options = g_new0(struct argp_option, parser->rows->len + 1);
	struct argp_option *next = options;

	for (size_t i = 0; i < parser->rows->len; i++) {
		const struct option_row *row = row_at(parser, i);

		if (!is_option(row) && row->kind != OPT_KIND_HEADING)
			continue;
		*next++ = (struct argp_option){
			.name = row->name,
			.key = is_option(row) ? key_at(parser, i) : 0,
			.arg = row->argument,
			.flags = (row->help ? 0 : OPTION_HIDDEN) |
				 (row->optional ? OPTION_ARG_OPTIONAL : 0) |
				 (row->kind == OPT_KIND_ALIAS ? OPTION_ALIAS : 0),
			.doc = row->help,
			.group = row->group,
		};
	}
	return options;
}

static void parse_words(struct parser *parser, const struct syntax *syntax, int argc, char **argv)
{
	g_autoptr(GArray) late = g_array_new(FALSE, FALSE, sizeof(struct late_option));
	g_autofree struct argp_option *argp_options = argp_options_new(parser);
	const struct argp argp = { .options = argp_options,
				   .parser = parse_word,
				   .args_doc = syntax->args_doc,
				   .doc = syntax->doc,
				   .help_filter = syntax->help_filter };

	parser->late = late;
	argp_parse(&argp, argc, argv, syntax->in_order ? ARGP_IN_ORDER : 0, NULL, parser);
}

void options_parse(const struct syntax *syntax, int argc, char **argv, void *options)
{
	g_autoptr(GArray) rows = options_flatten(syntax->options);
	struct parser parser = { rows, .options = options };

	run_hooks(&parser, OPT_KIND_AT_START);
	parse_words(&parser, syntax, argc, argv);
	run_hooks(&parser, OPT_KIND_AT_END);
}

GArray *options_list(const struct syntax *syntax, int argc, char **argv)
{
	g_autoptr(GArray) rows = options_flatten(syntax->options);
	struct parser parser = { rows,
				 .given = g_array_new(FALSE, FALSE, sizeof(struct given_option)) };

	parse_words(&parser, syntax, argc, argv);
	return parser.given;
}
