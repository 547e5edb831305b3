/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The one evaluator of metric formulas: numbers, names, + - * /, parentheses, min(a, b) and
 * max(a, b). NAN stands for "not measured": it spreads, and a division by zero gives it too.
 */
#ifndef ZIBS_FORMULA_H
#define ZIBS_FORMULA_H

#include <zibs.h>

#define ZIBS_FORMULA_MAX_NAME 63
#define ZIBS_FORMULA_MAX_DEPTH 64

/* As strtod(), whatever the caller's locale, which may write 0,5. NAN without memory. */
double zibs_parse_decimal(const char *text, char **end);

/* Return: whether @name exists. Its value may be NAN. */
typedef bool (*zibs_name_fn)(const char *name, double *value, void *arg);

/*
 * Asks @look_up for every name, whatever the values, so it can also list what a formula needs.
 * Return: 0, -ENOENT for an unknown name, or -EINVAL; the cause then starts with the column.
 */
int zibs_formula_evaluate(const char *formula, zibs_name_fn look_up, void *arg, double *value,
			  struct zibs_error *err);

#endif
