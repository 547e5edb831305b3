/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Declares a command's options as a table, from which its parser, --help, man page and completion
 * are all made. A row names an option, and ends in a macro that says where its value goes:
 *
 *	{ "verbose", 'v', NULL, "Say more", OPT_FLAG(struct options, verbose) },
 *	{ "output", 'o', "FILE", "Write FILE", OPT_TEXT(struct options, path) },
 *	{ OPT_INCLUDE(struct options, writer, writer_options) },
 *	{ 0 },
 *
 * A bad value ends the program with a message and EXIT_USAGE. glibc's argp does the parsing.
 */
#ifndef ZIBS_OPTION_TABLE_H
#define ZIBS_OPTION_TABLE_H

#include <argp.h>
#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum option_kind {
	OPT_KIND_END,
	OPT_KIND_HEADING,
	OPT_KIND_INCLUDE,
	OPT_KIND_ALIAS,
	OPT_KIND_IGNORED,
	OPT_KIND_FLAG,
	OPT_KIND_ENUM,
	OPT_KIND_BITS,
	OPT_KIND_ONE_OF,
	OPT_KIND_TEXT,
	OPT_KIND_COUNT,
	OPT_KIND_TIME,
	OPT_KIND_CHOICE,
	OPT_KIND_CALL,
	OPT_KIND_REST,
	OPT_KIND_AT_START,
	OPT_KIND_AT_END,
};

/* The numbers or times that an option takes. */
struct option_range {
	const char *what; /* completes "'x' is not ...", as "a number of runs" does */
	const char *remedy;
	uint64_t least, most;
	uint64_t bare_ns; /* of a time: what a number without a unit counts */
};

/* The words that an option takes, in the order of its enum. */
struct option_choice {
	const char *what;
	const char *const *words;
	size_t count;
};

/* A row with neither a name nor a letter takes the operands: the words that are not options. */
struct option_row { /* NOLINT(clang-analyzer-optin.performance.Padding): rows are positional */
	const char *name;
	char letter;
	const char *argument; /* its name in --help; NULL if the option takes none */
	const char *help;     /* NULL hides the option */
	enum option_kind kind;
	size_t offset; /* of the field that it fills in */
	union {
		unsigned int value;
		const void *pointer;
		const struct option_range *range;
		const struct option_choice *choice;
		const struct option_row *included;
		void (*parse)(void *field, const char *text);
		void (*hook)(void *options);
	};
	int group;     /* --help shows groups in rising order; 0 continues the row above */
	bool optional; /* the argument may be left out, and is then NULL */
	bool late;     /* it is stored after all that are not, since it depends on them */
	/*
	 * Whether @word is meant for this row. Operands go to the last row that accepts them. With
	 * an optional argument, an option takes the next word if it accepts that.
	 */
	bool (*accepts)(const void *field, const char *word);
};

/* The offset of @member, which does not compile unless that is a @field_type. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type takes none */
#define OPT_FIELD(type, member, field_type) \
	.offset = _Generic(((type *)0)->member, field_type : offsetof(type, member))
/* NOLINTEND(bugprone-macro-parentheses) */

#define OPT_HEADING(text, number) .help = (text), .kind = OPT_KIND_HEADING, .group = (number)
/* The rows of another table, which fill in @member; or the same structure as this table does. */
#define OPT_INCLUDE(type, member, rows) OPT_INCLUDE_HERE(rows), .offset = offsetof(type, member)
#define OPT_INCLUDE_HERE(rows) .kind = OPT_KIND_INCLUDE, .included = (rows)
/* Another name for the row above. --help shows it if its help is "". */
#define OPT_ALIAS .kind = OPT_KIND_ALIAS
#define OPT_IGNORED .kind = OPT_KIND_IGNORED

#define OPT_FLAG(type, member) .kind = OPT_KIND_FLAG, OPT_FIELD(type, member, bool), .value = true
#define OPT_CLEAR(type, member) .kind = OPT_KIND_FLAG, OPT_FIELD(type, member, bool), .value = false
#define OPT_ENUM(type, member, enumerator) \
	.kind = OPT_KIND_ENUM, OPT_FIELD(type, member, unsigned int), .value = (enumerator)
#define OPT_BITS(type, member, bits) \
	.kind = OPT_KIND_BITS, OPT_FIELD(type, member, unsigned int), .value = (bits)
/* Stores @object in the pointer that the table fills in. Two such options exclude each other. */
#define OPT_ONE_OF(object) .kind = OPT_KIND_ONE_OF, .pointer = (object)
#define OPT_TEXT(type, member) .kind = OPT_KIND_TEXT, OPT_FIELD(type, member, const char *)
#define OPT_COUNT(type, member, allowed) \
	.kind = OPT_KIND_COUNT, OPT_FIELD(type, member, uint64_t), .range = (allowed)
#define OPT_TIME(type, member, allowed) \
	.kind = OPT_KIND_TIME, OPT_FIELD(type, member, uint64_t), .range = (allowed)
#define OPT_CHOICE(type, member, allowed) \
	.kind = OPT_KIND_CHOICE, OPT_FIELD(type, member, unsigned int), .choice = (allowed)
/* The first operand and every word after it, ending in NULL. */
#define OPT_REST(type, member) .kind = OPT_KIND_REST, OPT_FIELD(type, member, char **)

/* For any other value: @function gets a pointer to @member, or to the whole structure. */
#define OPT_PARSE(type, member, function) OPT_CALL(function), .offset = offsetof(type, member)
#define OPT_CALL(function) .kind = OPT_KIND_CALL, .parse = (function)
/* Not options: @function gets the whole structure before the first word, or after the last. */
#define OPT_AT_START(function) .kind = OPT_KIND_AT_START, .hook = (function)
#define OPT_AT_END(function) .kind = OPT_KIND_AT_END, .hook = (function)

/* How a command is called. */
struct syntax {
	const struct option_row *options;
	bool in_order; /* options do not move ahead of operands, so a workload keeps its own */
	/* These three are as in struct argp. */
	const char *args_doc;
	const char *doc;
	char *(*help_filter)(int key, const char *text, void *input);
};

/* Fills in @options, the structure that the table describes, which holds the defaults. */
void options_parse(const struct syntax *syntax, int argc, char **argv, void *options);

/* Return: an array of struct option_row with the included ones in place, each with its group. */
GArray *options_flatten(const struct option_row *rows);

/* Return: which of the words @text is, in any case. If none, the program ends with a message. */
unsigned int option_choose(const struct option_choice *choice, const char *text);

#endif
