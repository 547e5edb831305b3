/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One typed value, and how it is spelt. Texts are left to the writers, which escape them. */
#ifndef ZIBS_CELL_H
#define ZIBS_CELL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The ways to write numbers, flags and null. A new format picks one of them. */
enum spelling {
	SPELLING_TEXT,
	SPELLING_CSV,
	SPELLING_JSON,
};

enum cell_kind {
	CELL_NULL, /* invalid or not measured */
	CELL_NUMBER,
	CELL_SIGNED, /* a number in two's complement */
	CELL_FLAG,
	CELL_ADDRESS,
	CELL_TIME, /* nanoseconds; people are shown seconds */
	CELL_REAL,
	CELL_PERCENT, /* from 0 to 100 */
	CELL_TEXT,    /* any bytes: they are made safe on the way out */
	CELL_ABSENT,  /* a row left the column out */
};

struct cell {
	enum cell_kind kind;
	bool rough;	  /* a figure that text should not make look exact */
	uint8_t style;	  /* an enum style, if it is to stand out */
	uint8_t decimals; /* of a real, where the usual ones are too few; or 0 */
	bool spills; /* a text that runs to the left, over empty cells, if its column is narrow */
	union {
		uint64_t number;
		double real;
		const char *text;
	};
};

static inline struct cell cell_null(void)
{
	return (struct cell){ .kind = CELL_NULL };
}

static inline struct cell cell_number(uint64_t number)
{
	return (struct cell){ .kind = CELL_NUMBER, .number = number };
}

static inline struct cell cell_flag(bool flag)
{
	return (struct cell){ .kind = CELL_FLAG, .number = flag };
}

static inline struct cell cell_address(uint64_t address)
{
	return (struct cell){ .kind = CELL_ADDRESS, .number = address };
}

static inline struct cell cell_time(uint64_t time_ns)
{
	return (struct cell){ .kind = CELL_TIME, .number = time_ns };
}

/* Null for NULL. */
static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .kind = text ? CELL_TEXT : CELL_NULL, .text = text };
}

static inline struct cell cell_spilling(const char *text, unsigned int style)
{
	return (struct cell){ .kind = CELL_TEXT, .style = style, .spills = true, .text = text };
}

static inline struct cell cell_styled(struct cell cell, unsigned int style)
{
	cell.style = style;
	return cell;
}

/* Null for ZIBS_UNKNOWN. */
struct cell cell_total(uint64_t total);
/* These two are null unless finite, so a division by zero needs no test. */
struct cell cell_real(double real);
struct cell cell_percent(double percent);
/* A real that every format gives with so many decimals. */
struct cell cell_decimals(double real, unsigned int decimals);

#define CELL_MAX_BYTES 48

/* Spells any cell but a text at @to, with no terminator. Return: the end. */
char *cell_spell(struct cell cell, enum spelling spelling, char *to);
/* The same, at the end of @out. */
void cell_append(GString *out, struct cell cell, enum spelling spelling);

#endif
