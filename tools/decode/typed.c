// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "decode/typed.h"
#include "lib/errors.h"
#include "lib/util.h"

#define EXAMPLE "write each register as NAME=HEX, such as op_data3=0x12c00160081"
#define NAMES \
	"the registers are op_ctl, op_rip, op_data, op_data2, op_data3, dc_lin_addr, dc_phys_addr, br_target, fetch_ctl, fetch_lin_addr, fetch_phys_addr and fetch_extd_ctl"

/* A word, with the sign that binds it to a value. Anything but ASCII separates words. */
#define WORD "([^\\x00-\\x20\\x7f-\\xff=:,;\"'(){}|]+(?:'[[:xdigit:]]+)*)[\"' \t]*([=:]?)"
#define NAME_PREFIXES "^(0x|msr0x|msramd64|msr)?(ic)?(ibs)?"

/* Ours, AMD's, Linux's and perf's names, and the MSR; without prefixes and underscores. */
static const struct {
	enum zibs_field reg;
	const char *pattern;
} spellings[] = {
	{ ZIBS_FIELD_OP_CTL, "opctl|c0011033" },
	{ ZIBS_FIELD_OP_RIP, "oprip|c0011034" },
	{ ZIBS_FIELD_OP_DATA, "opdata1?|c0011035" },
	{ ZIBS_FIELD_OP_DATA2, "opdata2|c0011036" },
	{ ZIBS_FIELD_OP_DATA3, "opdata3|c0011037" },
	{ ZIBS_FIELD_DC_LIN_ADDR, "dclinad(dr)?|c0011038" },
	{ ZIBS_FIELD_DC_PHYS_ADDR, "dcphysad(dr)?|c0011039" },
	{ ZIBS_FIELD_BR_TARGET, "brtarget|c001103b" },
	{ ZIBS_FIELD_FETCH_CTL, "fetchctl|c0011030" },
	{ ZIBS_FIELD_FETCH_LIN_ADDR, "fetchlinad(dr)?|c0011031" },
	{ ZIBS_FIELD_FETCH_PHYS_ADDR, "fetchphysad(dr)?|c0011032" },
	{ ZIBS_FIELD_FETCH_EXTD_CTL, "(fetch)?extd?ctl|c001103c" },
};

_Static_assert(ARRAY_SIZE(spellings) == TYPED_REGISTERS, "each may be given once");

struct scanner {
	GRegex *names[ARRAY_SIZE(spellings)];
	GMatchInfo *words;
	bool in_dump; /* a register was given as "name: value", as dumps do amid other words */
	char *stray;  /* the first word that was neither register nor value */
};

static char *without(const char *word, const char *signs)
{
	g_auto(GStrv) parts = g_strsplit_set(word, signs, 0);

	return g_strjoinv("", parts);
}

static int find_register(const struct scanner *scanner, const char *word)
{
	g_autofree char *name = without(word, "_-");

	for (size_t reg = 0; reg < ARRAY_SIZE(spellings); reg++)
		if (g_regex_match(scanner->names[reg], name, 0, NULL))
			return spellings[reg].reg;
	return -1;
}

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

static int add_value(struct typed_registers *typed, enum zibs_field reg, const char *word,
		     struct zibs_error *err)
{
	const char *name = zibs_field_info(reg)->name;
	g_autofree char *digits = without(word, "_`'");
	uint64_t value;

	if (!matches("^(0x)?[0-9a-f]+(h|u?l{0,2})$", digits))
		return zibs_fail(err, -EINVAL, EXAMPLE,
				 "the value of %s, '%.40s', is not hexadecimal", name, word);
	errno = 0;
	value = g_ascii_strtoull(digits, NULL, 16);
	if (errno)
		return zibs_fail(err, -EINVAL, "give it in hexadecimal, in at most 16 digits",
				 "the value of %s, '%.40s', does not fit in 64 bits", name, word);
	for (size_t i = 0; i < typed->count; i++)
		if (typed->regs[i].reg == reg)
			return zibs_fail(err, -EINVAL, "decode one sample at a time",
					 "%s is given twice", name);
	if (matches("^[1-9][0-9]{1,14}$", digits))
		typed->maybe_decimal = name;
	typed->regs[typed->count++] = (struct zibs_register_value){ reg, value };
	return 0;
}

static int no_such_register(const char *word, struct zibs_error *err)
{
	if (g_ascii_isdigit(*word))
		return zibs_fail(err, -EINVAL, EXAMPLE, "'%.40s' follows no register's name", word);
	return zibs_fail(err, -EINVAL, NAMES, "'%.40s' is not an IBS register", word);
}

static int scan_word(struct scanner *scanner, struct typed_registers *typed, struct zibs_error *err)
{
	g_autofree char *word = g_match_info_fetch(scanner->words, 1);
	g_autofree char *sign = g_match_info_fetch(scanner->words, 2);
	g_autofree char *value = NULL;
	int reg = find_register(scanner, word);

	if (reg < 0) {
		/* A misspelt register must not pass for a dump's other words. */
		if (*sign && matches("^(ibs_?)?(op|dc|br|fetch)_?[a-z]", word))
			return no_such_register(word, err);
		if (!scanner->stray)
			scanner->stray = g_steal_pointer(&word);
		return 0;
	}
	scanner->in_dump |= *sign == ':';
	if (g_match_info_next(scanner->words, NULL))
		value = g_match_info_fetch(scanner->words, 1);
	if (!value || find_register(scanner, value) >= 0)
		return zibs_fail(err, -EINVAL, EXAMPLE, "%s has no value", word);
	return add_value(typed, reg, value, err);
}

int typed_registers_parse(struct typed_registers *typed, const char *text, struct zibs_error *err)
{
	g_autoptr(GRegex) word = g_regex_new(WORD, G_REGEX_RAW, 0, NULL);
	struct scanner scanner = { 0 };
	int ret = 0;

	*typed = (struct typed_registers){ 0 };
	for (size_t reg = 0; reg < ARRAY_SIZE(spellings); reg++) {
		g_autofree char *pattern =
			g_strdup_printf(NAME_PREFIXES "(%s)h?$", spellings[reg].pattern);

		scanner.names[reg] = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
	}
	for (bool more = g_regex_match(word, text, 0, &scanner.words); more;) {
		ret = scan_word(&scanner, typed, err);
		more = !ret && g_match_info_next(scanner.words, NULL);
	}
	if (!ret && scanner.stray && !scanner.in_dump)
		ret = no_such_register(scanner.stray, err);
	if (!ret && !typed->count)
		ret = zibs_fail(err, -EINVAL, EXAMPLE, "there is no register to decode");

	for (size_t reg = 0; reg < ARRAY_SIZE(spellings); reg++)
		g_regex_unref(scanner.names[reg]);
	g_match_info_free(scanner.words);
	g_free(scanner.stray);
	return ret;
}
