// SPDX-License-Identifier: LGPL-2.1-or-later
#include <locale.h>
#include <math.h>
#include <string.h>

#include "lib/count/formula.h"
#include "lib/errors.h"
#include "lib/util.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.:" DIGITS
#define GRAMMAR "a formula has numbers, names, + - * /, parentheses, min(a, b) and max(a, b)"

struct parser {
	const char *formula;
	const char *at;
	zibs_name_fn look_up;
	void *arg;
	unsigned int depth;
	int error; /* the first; after it the text seems to have ended */
	struct zibs_error *err;
};

static double sum(struct parser *parser);

static double fail_here(struct parser *parser, int code, const char *what, const char *name)
{
	if (!parser->error)
		parser->error = zibs_fail(parser->err, code, GRAMMAR, "column %td: %s%s",
					  parser->at - parser->formula + 1, what, name);
	return NAN;
}

static char peek(struct parser *parser)
{
	if (parser->error)
		return '\0';
	parser->at += strspn(parser->at, " \t");
	return *parser->at;
}

static bool accept(struct parser *parser, char wanted)
{
	bool found = peek(parser) == wanted;

	parser->at += found;
	return found;
}

static void expect(struct parser *parser, char wanted)
{
	if (!accept(parser, wanted))
		fail_here(parser, -EINVAL, "expected ", (char[]){ '\'', wanted, '\'', '\0' });
}

static double finite_or_nan(double value)
{
	return isfinite(value) ? value : NAN;
}

double zibs_parse_decimal(const char *text, char **end)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	double value;

	if (!plain)
		return NAN;
	value = strtod_l(text, end, plain);
	freelocale(plain);
	return value;
}

static double number(struct parser *parser)
{
	char *end = NULL;
	double value = zibs_parse_decimal(parser->at, &end);

	if (end == parser->at || !isfinite(value))
		return fail_here(parser, -EINVAL, "not a usable number", "");
	parser->at = end;
	return value;
}

static double extreme(struct parser *parser, bool greatest)
{
	double a, b;

	expect(parser, '(');
	a = sum(parser);
	expect(parser, ',');
	b = sum(parser);
	expect(parser, ')');
	if (isnan(a) || isnan(b))
		return NAN;
	return (a > b) == greatest ? a : b;
}

static double named(struct parser *parser)
{
	size_t length = strspn(parser->at, NAME_CHARACTERS);
	char name[ZIBS_FORMULA_MAX_NAME + 1] = "";
	double value = NAN;

	if (!length)
		return fail_here(parser, -EINVAL, "expected a number, a name or '('", "");
	if (length > ZIBS_FORMULA_MAX_NAME)
		return fail_here(parser, -EINVAL, "the name is too long", "");
	memcpy(name, parser->at, length);
	if (!strcmp(name, "min") || !strcmp(name, "max")) {
		parser->at += length;
		return extreme(parser, !strcmp(name, "max"));
	}
	if (!parser->look_up(name, &value, parser->arg))
		return fail_here(parser, -ENOENT, "nothing is called ", name);
	parser->at += length;
	return finite_or_nan(value);
}

static double operand(struct parser *parser)
{
	char first = peek(parser);
	double value;

	if (parser->error || parser->depth == ZIBS_FORMULA_MAX_DEPTH)
		return fail_here(parser, -EINVAL, "nested too deeply", "");
	parser->depth++;
	if (accept(parser, '-')) {
		value = -operand(parser);
	} else if (accept(parser, '(')) {
		value = sum(parser);
		expect(parser, ')');
	} else {
		value = first && strchr("." DIGITS, first) ? number(parser) : named(parser);
	}
	parser->depth--;
	return value;
}

static double product(struct parser *parser)
{
	double value = operand(parser);

	for (;;) {
		if (accept(parser, '*'))
			value = finite_or_nan(value * operand(parser));
		else if (accept(parser, '/'))
			value = finite_or_nan(value / operand(parser));
		else
			return value;
	}
}

static double sum(struct parser *parser)
{
	double value = product(parser);

	for (;;) {
		if (accept(parser, '+'))
			value = finite_or_nan(value + product(parser));
		else if (accept(parser, '-'))
			value = finite_or_nan(value - product(parser));
		else
			return value;
	}
}

int zibs_formula_evaluate(const char *formula, zibs_name_fn look_up, void *arg, double *value,
			  struct zibs_error *err)
{
	struct parser parser = { formula, formula, look_up, arg, .err = err };

	*value = sum(&parser);
	if (peek(&parser))
		fail_here(&parser, -EINVAL, "expected an operator", "");
	if (parser.error)
		*value = NAN;
	return parser.error;
}
