// SPDX-License-Identifier: GPL-2.0-or-later
/* Recursive descent. A function that returns NULL or false has filled in the error. */
#include <string.h>

#include "base/nearest.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/where.h"

#define BLANKS " \t\r\n"
#define NO_BREAK_SPACE "\u00a0" /* as in a condition that was copied from a web page */
#define WORD_ENDS BLANKS "()&|,<>=!~\"'"
#define EXAMPLE "write a condition such as 'load && (level == dram || miss_latency > 200)'"

enum relation {
	EQUAL,
	UNEQUAL,
	MATCHES,
	MISMATCHES,
	AT_MOST,
	AT_LEAST,
	BELOW,
	ABOVE,
};

struct parser {
	const char *at;
	const char *token; /* where the last one that was looked at starts, for errors */
	unsigned int depth;
	bool in_list;
	struct zibs_error *err;
};

#define REFUSE(parser, remedy, ...) (zibs_fail((parser)->err, -EINVAL, remedy, __VA_ARGS__), false)

static void skip_blanks(struct parser *parser)
{
	parser->at += strspn(parser->at, BLANKS);
	while (g_str_has_prefix(parser->at, NO_BREAK_SPACE)) {
		parser->at += strlen(NO_BREAK_SPACE);
		parser->at += strspn(parser->at, BLANKS);
	}
	parser->token = parser->at;
}

static size_t word_length(const char *at)
{
	size_t length = strcspn(at, WORD_ENDS);
	const char *space = memmem(at, length, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE));

	return space ? (size_t)(space - at) : length;
}

static bool take(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	skip_blanks(parser);
	if (g_ascii_strncasecmp(parser->at, token, length) ||
	    (g_ascii_isalpha(*token) && word_length(parser->at) != length))
		return false;
	parser->at += length;
	return true;
}

static bool expected(struct parser *parser, const char *what)
{
	skip_blanks(parser);
	if (!*parser->at)
		return REFUSE(parser, EXAMPLE, "the condition ends where %s should come", what);
	return REFUSE(parser, EXAMPLE, "expected %s here", what);
}

static char *take_word(struct parser *parser, const char *what)
{
	skip_blanks(parser);
	parser->at += word_length(parser->at);
	if (parser->at == parser->token) {
		expected(parser, what);
		return NULL;
	}
	return g_strndup(parser->token, parser->at - parser->token);
}

static char *take_value(struct parser *parser)
{
	/* Word processors and chat programs turn the plain ones into the others. */
	static const char *const quotes[][2] = {
		{ "\"", "\"" }, { "'", "'" }, { "“", "”" }, { "”", "”" },
		{ "„", "“" },	{ "‘", "’" }, { "’", "’" }, { "`", "`" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++) {
		const char *start, *end;

		if (!take(parser, quotes[i][0]))
			continue;
		start = parser->at;
		end = strstr(start, quotes[i][1]);
		if (!end) {
			zibs_fail(parser->err, -EINVAL, "end the text with the same kind of quote",
				  "this quote is never closed");
			return NULL;
		}
		parser->at = end + strlen(quotes[i][1]);
		return g_strndup(start, end - start);
	}
	return take_word(parser, "a value");
}

/* After a range or in parentheses, ",500" goes on with a list; but no number is written 000. */
static bool has_thousands(const struct parser *parser, const char *word, bool is_range)
{
	return *parser->at == ',' && strspn(parser->at + 1, G_CSET_DIGITS) == 3 &&
	       (parser->at[1] == '0' || !(parser->in_list || is_range || *word == '0'));
}

static bool read_number(struct parser *parser, const char *word, uint64_t *number)
{
	static const char *const suffixes[] = { "", "k", "m", "g" };
	bool hex = !g_ascii_strncasecmp(word, "0x", 2);
	char *suffix;

	errno = 0;
	*number = strtoull(word, &suffix, hex ? 16 : 10);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && g_ascii_isdigit(*word); i++) {
		if (g_ascii_strcasecmp(suffix, suffixes[i]))
			continue;
		if (errno || __builtin_mul_overflow(*number, 1ULL << 10 * i, number))
			return REFUSE(parser, "give a smaller number", "'%.40s' needs over 64 bits",
				      word);
		return true;
	}
	return REFUSE(parser, "write it as in 200, 0x7f00 or 2M", "'%.40s' is not a whole number",
		      word);
}

static bool read_value(struct parser *parser, int field, const char *word, uint64_t *value)
{
	bool negative = *word == '-';

	if (!field_has_flag(field, ADDED_SIGNED))
		return read_number(parser, word, value);
	if (!read_number(parser, word + negative, value))
		return false;
	if (*value > (uint64_t)INT64_MAX + negative)
		return REFUSE(parser, "give a smaller number", "'%.40s' needs over 64 bits", word);
	*value = FIELD_SIGN_BIAS + (negative ? -*value : *value);
	return true;
}

static bool read_flag(struct parser *parser, const char *word, uint64_t *flag)
{
	static const char *const spellings[] = { "0", "1", "false", "true", "no", "yes" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		*flag = i % 2;
		if (!g_ascii_strcasecmp(word, spellings[i]))
			return true;
	}
	return REFUSE(parser, "give true or false, or the field's name alone",
		      "'%.40s' is not the value of a flag", word);
}

static bool read_choice(struct parser *parser, const struct zibs_field_info *info, const char *word,
			uint64_t *choice)
{
	g_autofree char *wanted = g_strdelimit(g_ascii_strdown(word, -1), "_", '-');
	g_autofree char *all = g_strjoinv(", ", (char **)info->choices);
	g_autofree char *advice = g_strconcat("it is one of ", all, NULL);
	g_autofree char *remedy = suggest_nearest(wanted, info->choices, advice);

	for (*choice = 0; info->choices[*choice]; ++*choice)
		if (!strcmp(wanted, info->choices[*choice]))
			return true;
	return REFUSE(parser, remedy, "%s is never '%.40s'", info->name, word);
}

static bool is_ordered(int field)
{
	enum zibs_field_type type = field_info(field)->type;

	return !field_is_text(field) && (type == ZIBS_TYPE_NUMBER || type == ZIBS_TYPE_ADDRESS);
}

static bool read_range(struct parser *parser, char *word, enum relation relation,
		       struct where *test)
{
	const struct zibs_field_info *info = field_info(test->field);
	bool may_be_range = is_ordered(test->field) && relation <= UNEQUAL && *word;
	char *between = may_be_range ? strstr(word, "..") ?: strchr(word + 1, '-') : NULL;
	uint64_t value;

	if (is_ordered(test->field) && has_thousands(parser, word, between))
		return REFUSE(parser, "write a number without commas, and a list as in (1, 500)",
			      "this number seems to have a comma between its thousands");
	if (between) {
		const char *high = between + (*between == '-' ? 1 : 2);

		*between = '\0';
		return read_value(parser, test->field, word, &test->low) &&
		       read_value(parser, test->field, high, &test->high) &&
		       (test->low <= test->high ||
			REFUSE(parser, "put the lower end first", "this range is empty"));
	}
	if (info->type == ZIBS_TYPE_CHOICE ? !read_choice(parser, info, word, &value) :
	    info->type == ZIBS_TYPE_FLAG   ? !read_flag(parser, word, &value) :
					     !read_value(parser, test->field, word, &value))
		return false;
	test->low = relation == AT_MOST || relation == ABOVE ? 0 : value;
	test->high = relation == AT_LEAST || relation == BELOW ? UINT64_MAX : value;
	return true;
}

/* Only * and ? are special: names are full of brackets. */
static char *pattern_from(const char *word)
{
	GString *pattern = g_string_new(word);

	g_string_replace(pattern, "\\", "\\\\", 0);
	g_string_replace(pattern, "[", "\\[", 0);
	return g_string_free(pattern, FALSE);
}

static struct where *node(struct where contents)
{
	return g_memdup2(&contents, sizeof(contents));
}

static struct where *negation(struct where *operand)
{
	return operand ? node((struct where){ .kind = WHERE_NOT, .operands = operand }) : NULL;
}

static struct where *null_test(int field, enum relation relation)
{
	struct where *known = node((struct where){ .kind = WHERE_KNOWN, .field = field });

	return relation == EQUAL ? negation(known) : known;
}

static struct where *parse_value(struct parser *parser, int field, enum relation relation)
{
	struct where test = {
		.kind = WHERE_KNOWN,
		.field = field,
		.inverted = relation == UNEQUAL || relation == MISMATCHES || relation >= BELOW,
	};
	g_autofree char *word = NULL;

	if (relation <= UNEQUAL && take(parser, "null"))
		return null_test(field, relation);
	word = take_value(parser);
	if (!word)
		return NULL;
	if (relation <= UNEQUAL && field_is_text(field) && !strcmp(word, FIELD_NO_TEXT))
		return null_test(field, relation);
	if (!field_is_text(field)) {
		test.kind = WHERE_RANGE;
		return read_range(parser, word, relation, &test) ? node(test) : NULL;
	}
	test.kind = relation <= UNEQUAL ? WHERE_TEXT : WHERE_PATTERN;
	test.text = relation <= UNEQUAL ? g_strdup(word) : pattern_from(word);
	test.seen = g_new0(struct where_seen, 1);
	return node(test);
}

/* Takes @where, and gives it back if @token closes it. */
static struct where *closed_by(struct parser *parser, struct where *where, const char *token,
			       const char *what)
{
	if (!where || take(parser, token) || expected(parser, what))
		return where;
	where_free(where);
	return NULL;
}

/* Appends @operand at @tail; without one, frees @list. Return: the new tail, or NULL. */
static struct where **append(struct where *list, struct where **tail, struct where *operand)
{
	if (!operand) {
		where_free(list);
		return NULL;
	}
	*tail = operand;
	return &operand->next;
}

static struct where *parse_set(struct parser *parser, int field)
{
	struct where *set = node((struct where){ .kind = WHERE_ANY }), **tail = &set->operands;
	bool enclosed = take(parser, "(");

	parser->in_list = enclosed;
	do
		tail = append(set, tail, parse_value(parser, field, EQUAL));
	while (tail && take(parser, ","));
	parser->in_list = false;
	if (!tail)
		return NULL;
	return enclosed ? closed_by(parser, set, ")", "a comma or )") : set;
}

static bool relation_suits(struct parser *parser, int field, enum relation relation)
{
	const char *name = field_info(field)->name;

	if (relation >= AT_MOST && !is_ordered(field))
		return REFUSE(parser, "use ==, != or in (a, b)", "%s is not a number", name);
	if ((relation == MATCHES || relation == MISMATCHES) && !field_is_text(field))
		return REFUSE(parser, "use ==, != or in (a, b)", "%s is not a text", name);
	return true;
}

static struct where *parse_test(struct parser *parser)
{
	static const struct {
		const char *token;
		enum relation relation;
	} relations[] = {
		{ "==", EQUAL },  { "=~", MATCHES },	{ "=", EQUAL },	   { "!=", UNEQUAL },
		{ "~", MATCHES }, { "!~", MISMATCHES }, { "<=", AT_MOST }, { ">=", AT_LEAST },
		{ "<", BELOW },	  { ">", ABOVE },
	};
	g_autofree char *name = take_word(parser, "a field");
	int field = name ? field_from_name(name, parser->err) : -EINVAL;

	if (field < 0)
		return NULL;
	if (take(parser, "in"))
		return parse_set(parser, field);
	for (size_t i = 0; i < ARRAY_SIZE(relations); i++) {
		if (!take(parser, relations[i].token))
			continue;
		if (!relation_suits(parser, field, relations[i].relation))
			return NULL;
		return parse_value(parser, field, relations[i].relation);
	}
	if (field_info(field)->type == ZIBS_TYPE_FLAG)
		return node(
			(struct where){ .kind = WHERE_RANGE, .field = field, .low = 1, .high = 1 });
	return node((struct where){ .kind = WHERE_KNOWN, .field = field });
}

/* NOLINTBEGIN(misc-no-recursion): parse_operand() bounds the depth */

static struct where *parse_chain(struct parser *parser, enum where_kind kind);

static struct where *parse_operand(struct parser *parser)
{
	bool negated = take(parser, "!") || take(parser, "not");
	struct where *where;

	if (!negated && !take(parser, "("))
		return parse_test(parser);
	if (parser->depth == WHERE_MAX_DEPTH) {
		zibs_fail(parser->err, -E2BIG, "use fewer parentheses",
			  "the condition is nested more than %d deep", WHERE_MAX_DEPTH);
		return NULL;
	}
	parser->depth++;
	if (negated)
		where = negation(parse_operand(parser));
	else
		where = closed_by(parser, parse_chain(parser, WHERE_ANY), ")", "&&, || or )");
	parser->depth--;
	return where;
}

static struct where *parse_chain(struct parser *parser, enum where_kind kind)
{
	bool any = kind == WHERE_ANY;
	struct where *chain = node((struct where){ .kind = kind });
	struct where **tail = &chain->operands;
	struct where *only;

	do
		tail = append(chain, tail,
			      any ? parse_chain(parser, WHERE_ALL) : parse_operand(parser));
	while (tail && (take(parser, any ? "||" : "&&") || take(parser, any ? "or" : "and")));
	if (!tail)
		return NULL;
	only = chain->operands;
	if (only->next)
		return chain;
	g_free(chain);
	return only;
}

/* NOLINTEND(misc-no-recursion) */

struct where *where_parse(const char *text, size_t *error_at, struct zibs_error *err)
{
	struct parser parser = { .at = text, .token = text, .err = err };
	struct where *where = NULL;

	if (strlen(text) > WHERE_MAX_BYTES)
		zibs_fail(err, -E2BIG, "use ranges or patterns",
			  "the condition is longer than %d bytes", WHERE_MAX_BYTES);
	else
		where = parse_chain(&parser, WHERE_ANY);
	if (where)
		skip_blanks(&parser);
	if (where && *parser.at) {
		expected(&parser, "&&, || or the end");
		g_clear_pointer(&where, where_free);
	}
	*error_at = parser.token - text;
	return where;
}
