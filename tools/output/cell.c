// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/recording.h"
#include "lib/util.h"
#include "output/cell.h"

#define EIGHT_DIGITS 100000000
#define MOST_DECIMALS 9
/* Of a double that spell_fixed() can scale by 10^9 and still shift and hold in 64 bits. */
#define FEWEST_FRACTION_BITS 20
#define MOST_FRACTION_BITS 100

struct cell cell_total(uint64_t total)
{
	return total == ZIBS_UNKNOWN ? cell_null() : cell_number(total);
}

struct cell cell_real(double real)
{
	return (struct cell){ .kind = isfinite(real) ? CELL_REAL : CELL_NULL, .real = real };
}

struct cell cell_percent(double percent)
{
	return (struct cell){ .kind = isfinite(percent) ? CELL_PERCENT : CELL_NULL,
			      .real = percent };
}

struct cell cell_decimals(double real, unsigned int decimals)
{
	struct cell cell = cell_real(real);

	cell.decimals = decimals;
	return cell;
}

/*
 * Return: the eight digits of @number, a byte each and the first lowest. Each step splits all the
 * parts in two at once, and divides by multiplying with a fraction.
 */
static inline uint64_t split_digits(uint32_t number)
{
	uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

/* printf would take most of the time of `zibs script`. It may write seven bytes past the end. */
static char *spell_decimal(uint64_t number, char *to) /* NOLINT(misc-no-recursion): three deep */
{
	uint64_t digits = split_digits(number % EIGHT_DIGITS);
	int zeros = 0;

	if (number >= EIGHT_DIGITS)
		to = spell_decimal(number / EIGHT_DIGITS, to);
	else
		zeros = __builtin_ctzll(digits | 1ULL << 56) / 8;
	digits = (digits | 0x3030303030303030) >> 8 * zeros;
	memcpy(to, &digits, sizeof(digits));
	return to + sizeof(digits) - zeros;
}

/* Of @count units of 1 / @scale, which is a power of ten. */
static char *spell_fraction(uint64_t count, uint64_t scale, char *to)
{
	char *point = spell_decimal(count / scale, to);

	if (scale == 1)
		return point;
	/* The added scale keeps the leading zeros, and its 1 makes way for the point. */
	to = spell_decimal(scale + count % scale, point);
	*point = '.';
	return to;
}

static char *spell_hex(uint64_t number, char *to)
{
	char *end = to + (67 - __builtin_clzll(number | 1)) / 4;

	for (char *at = end; at > to; number >>= 4)
		*--at = "0123456789abcdef"[number & 0xf];
	return end;
}

static char *spell_address(uint64_t address, enum spelling spelling, char *to)
{
	if (spelling != SPELLING_JSON)
		return spell_hex(address, stpcpy(to, "0x"));
	to = spell_hex(address, stpcpy(to, "\"0x"));
	*to = '"';
	return to + 1;
}

/*
 * As "%.*f" would, which takes most of the time of a large table. A double is an integer times a
 * power of two, so scaling it by a power of ten is exact in 128 bits.
 */
static char *spell_fixed(double real, int decimals, char *to)
{
	int exponent;
	uint64_t mantissa = (uint64_t)(frexp(fabs(real), &exponent) * 0x1p53);
	int shift = 53 - exponent;
	unsigned __int128 exact, half;
	uint64_t scale = 1, rounded;

	if (shift < FEWEST_FRACTION_BITS || shift > MOST_FRACTION_BITS)
		return to + snprintf(to, CELL_MAX_BYTES - 2, "%.*f", decimals, real);
	for (int i = 0; i < decimals; i++)
		scale *= 10;
	exact = (unsigned __int128)mantissa * scale;
	half = (unsigned __int128)1 << (shift - 1);
	rounded =
		(exact + half - 1 + (exact >> shift & 1)) >> shift; /* a tie goes to the even one */
	if (signbit(real))
		*to++ = '-';
	return spell_fraction(rounded, scale, to);
}

static char *spell_real(struct cell cell, enum spelling spelling, char *to)
{
	bool is_percent = cell.kind == CELL_PERCENT;
	double size = fabs(cell.real);

	if (size >= 1e30)
		return to + snprintf(to, CELL_MAX_BYTES, "%g", cell.real);
	if (cell.decimals)
		return spell_fixed(cell.real, MIN(cell.decimals, MOST_DECIMALS), to);
	/* One sample in millions must not read as none. */
	if (spelling != SPELLING_TEXT && size && size < 1e-6)
		return to + snprintf(to, CELL_MAX_BYTES, "%.3e", cell.real);
	if (spelling != SPELLING_TEXT)
		return spell_fixed(cell.real, !size || size >= 0.1 ? 4 : 9, to);
	if (cell.rough)
		*to++ = '~';
	to = spell_fixed(cell.real, cell.rough ? 0 : 1 + is_percent, to);
	if (is_percent)
		*to++ = '%';
	return to;
}

char *cell_spell(struct cell cell, enum spelling spelling, char *to)
{
	switch (cell.kind) {
	case CELL_FLAG:
		if (spelling == SPELLING_JSON)
			return stpcpy(to, cell.number ? "true" : "false");
		if (spelling == SPELLING_TEXT)
			return stpcpy(to, cell.number ? "yes" : "no");
		*to = cell.number ? '1' : '0';
		return to + 1;
	case CELL_TIME:
		return spelling == SPELLING_TEXT ? spell_fraction(cell.number, NSEC_PER_SEC, to) :
						   spell_decimal(cell.number, to);
	case CELL_NUMBER:
		if (cell.rough && spelling == SPELLING_TEXT)
			*to++ = '~';
		return spell_decimal(cell.number, to);
	case CELL_SIGNED:
		if (cell.number <= INT64_MAX)
			return spell_decimal(cell.number, to);
		return spell_decimal(-cell.number, stpcpy(to, "-"));
	case CELL_ADDRESS:
		return spell_address(cell.number, spelling, to);
	case CELL_REAL:
	case CELL_PERCENT:
		return spell_real(cell, spelling, to);
	case CELL_ABSENT:
		return to;
	default:
		return spelling == SPELLING_CSV ?
			       to :
			       stpcpy(to, spelling == SPELLING_JSON ? "null" : "-");
	}
}

void cell_append(GString *out, struct cell cell, enum spelling spelling)
{
	size_t used = out->len;

	if (used + CELL_MAX_BYTES >= out->allocated_len)
		g_string_set_size(out, used + CELL_MAX_BYTES);
	out->len = cell_spell(cell, spelling, out->str + used) - out->str;
	out->str[out->len] = '\0';
}
