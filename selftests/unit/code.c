// SPDX-License-Identifier: GPL-2.0-or-later
/* Decoded instructions, and the names of functions as people type them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/function_name.h"
#include "lib/util.h"
#include "output/name_cut.h"
#include "symbols/binary/instruction.h"

#define ADDRESS 0x1000
#define DECODE(bytes, text) decode(bytes, sizeof(bytes) - 1, text)

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9
};

static struct instruction decode(const char *bytes, size_t size, const char *expected)
{
	char text[INSTRUCTION_TEXT_MAX];
	struct instruction instruction;

	assert_false(instruction_decode(&instruction, bytes, size - 1, ADDRESS));
	assert_true(instruction_decode(&instruction, bytes, size, ADDRESS));
	assert_int_equal(instruction.length, size);
	instruction_format(&instruction, false, text);
	assert_string_equal(text, expected);
	return instruction;
}

static void memory_operands(void **state)
{
	struct instruction got = DECODE("\x42\x8b\x4c\xce\xf8", "mov -0x8(%rsi,%r9,8), %ecx");

	assert_true(got.memory.base == RSI && got.memory.index == R9 && got.memory.scale == 8);
	assert_true(got.memory.displacement == -8 && got.memory.bytes == 4);
	assert_true(got.memory.reads && !got.memory.writes && got.written == 1U << RCX);

	got = DECODE("\x48\x01\x15\x10\x00\x00\x00", "add %rdx, 0x10(%rip)");
	assert_true(got.memory.rip_relative && got.memory.displacement == ADDRESS + 7 + 0x10);
	assert_true(got.memory.base == NO_REGISTER && got.memory.reads && got.memory.writes);

	assert_true(DECODE("\x64\x48\x8b\x03", "mov %fs:(%rbx), %rax").memory.segment);
	assert_int_equal(DECODE("\x55", "push %rbp").memory.base, RSP);
	assert_int_equal(DECODE("\x48\x8d\x47\x08", "lea 0x8(%rdi), %rax").memory_count, 0);
	assert_int_equal(DECODE("\x0f\x1f\x00", "nop (%rax)").memory_count, 0);
}

static void flows(void **state)
{
	struct instruction got = DECODE("\x75\xfc", "jnz 0xffe");

	assert_true(got.flow == FLOW_BRANCH && got.target == ADDRESS - 2);
	got = DECODE("\xff\x50\x10", "call *0x10(%rax)");
	assert_true(got.flow == FLOW_CALL && !got.target && got.memory.base == RAX);
	assert_int_equal(DECODE("\xff\xe0", "jmp *%rax").flow, FLOW_JUMP);
	assert_int_equal(DECODE("\xc3", "ret").flow, FLOW_RETURN);
}

static void short_names(void **state)
{
	static const char *const pairs[][2] = {
		{ "walk.cold", "walk.cold" },
		{ "JS:*fib /srv/app.js:1:13", "JS:*fib /srv/app.js:1:13" },
		{ "std::vector<int> shop::sum<int>(int const*) [clone .isra.0]", "shop::sum" },
		{ "(anonymous namespace)::step(int)", "(anonymous namespace)::step" },
		{ "cart<int>::operator()(int) const", "cart::operator()" },
		{ "bool operator< <int>(a<int>, a<int>)", "operator<" },
		{ "std::operator><char>(a<char>, a<char>)", "std::operator>" },
		{ "main.(*List[int]).Push", "main.(*List[int]).Push" },
		{ "operator new(unsigned long)", "operator new" },
		{ "main(int)::{lambda(int)#1}::operator()(int)",
		  "main::{lambda(int)#1}::operator()" },
		{ "<shop::Cart as core::fmt::Debug>::fmt",
		  "<shop::Cart as core::fmt::Debug>::fmt" },
	};

	for (size_t at = 0; at < ARRAY_SIZE(pairs); at++) {
		g_autofree char *name = function_short_name(pairs[at][0]);

		assert_string_equal(name, pairs[at][1]);
	}
}

static void matches(void **state)
{
	assert_int_equal(function_name_match("walk", "walk.constprop.0"), MATCH_WHOLE);
	assert_int_equal(function_name_match("walk", "walker"), MATCH_NONE);
	assert_int_equal(function_name_match("walk", "sidewalk"), MATCH_NONE);
	assert_int_equal(function_name_match("sum<int>", "int sum<int>(int)"), MATCH_WHOLE);
	assert_int_equal(function_name_match("sum<long>", "int sum<int>(int)"), MATCH_NONE);
	assert_int_equal(function_name_match("operator[]", "cart::operator[](int)"), MATCH_TAIL);
	assert_int_equal(function_name_match("string", "pay(std::string)"), MATCH_NONE);
	assert_int_equal(function_name_match("", "walk"), MATCH_NONE);
	assert_int_equal(function_name_match("cold", "walk.cold"), MATCH_NONE);
}

static void matches_in_go(void **state)
{
	assert_int_equal(function_name_match("Push", "main.(*List[int]).Push"), MATCH_TAIL);
	assert_int_equal(function_name_match("List.Push", "main.(*List[int]).Push"), MATCH_TAIL);
	assert_int_equal(function_name_match("json.Marshal", "encoding/json.Marshal"), MATCH_TAIL);
	assert_int_equal(function_name_match("main", "main.main"), MATCH_TAIL);
	assert_int_equal(function_name_match("main", "main.partition"), MATCH_PATTERN);
	assert_int_equal(function_name_match("main.f.func1", "main.f.func1.1"), MATCH_PATTERN);
}

static void cut_names(void **state)
{
	static const char whole[] =
		"|- shop::Index<std::__cxx11::basic_string<char, std::char_traits<char>, "
		"std::allocator<char> >, shop::Box<double> >::add(shop::Key const&) (inlined)";
	static const char *const cuts[] = {
		whole,
		"|- shop::Index<std::string, shop::Box<double> >::add(shop::Key const&) (inlined)",
		"|- shop::Index<std::string, shop::Box<..> >::add(shop::Key const&) (inlined)",
		"|- shop::Index<string, Box<..> >::add(..) (inlined)",
		"|- shop::Index<..>::add(..) (inlined)",
		"|- shop::Index<..>::add (inlined)",
		"|- ..Index<..>::add (inlined)",
		"|- ..add (inlined)",
		"|- ..add (..",
	};
	g_autofree char *generated = name_cut("py::parse:/usr/lib/json.py", 16);

	assert_string_equal(generated, "py::parse:/usr..");
	for (size_t at = 0; at < ARRAY_SIZE(cuts); at++) {
		g_autofree char *cut = name_cut(whole, strlen(cuts[at]));

		assert_string_equal(cut, cuts[at]);
	}
}

static void cut_rust_names(void **state)
{
	g_autofree char *cut = name_cut("<alloc::vec::Vec<T> as core::cmp::Ord>::cmp", 30);

	assert_string_equal(cut, "<Vec<T> as Ord>::cmp");
}

static void cut_names_still_differ(void **state)
{
	static const char *const names[] = {
		"std::vector<shop::Order, std::allocator<shop::Order> >::clear()",
		"std::vector<shop::Customer, std::allocator<shop::Customer> >::clear()",
		"|- std::vector<shop::Order, std::allocator<shop::Order> >::clear()",
		"shop::Cart::add(shop::Item const&, unsigned long)",
		"shop::Cart::add(shop::Item const&, double)",
		"shop::Cart::add(shop::Gift const&, double)",
		"main",
	};
	g_auto(GStrv) cuts = names_cut_apart(names, ARRAY_SIZE(names), 36, name_cut);

	assert_string_equal(cuts[0], "std::vector<..>::clear() {Order}");
	assert_string_equal(cuts[1], "std::vector<..>::clear() {Customer}");
	assert_string_equal(cuts[2], "|- std::vector<..>::clear() {Order}");
	assert_string_equal(cuts[3], "shop::Cart::add(..) {Item,unsigned}");
	assert_string_equal(cuts[5], "shop::Cart::add(..) {Gift}");
	assert_string_equal(cuts[6], "main");
	for (size_t width = 0; width < 80; width++) {
		g_auto(GStrv) narrow = names_cut_apart(names, ARRAY_SIZE(names), width, name_cut);

		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			assert_true(strlen(narrow[i]) <= width);
			assert_true(width < 10 ||
				    !g_strv_contains((const char **)narrow + i + 1, narrow[i]));
		}
	}
}

static void cut_data(void **state)
{
	static const char *const cuts[] = {
		"struct shop::Box<double>.next +128 in [heap]",
		"shop::Box<double>.next +128 in [heap]",
		"shop::Box<..>.next +128 in [heap]",
		"shop::Box<..>.next +128",
		"shop::Box<..>.next",
		"..Box<..>.next",
		"..next",
	};

	for (size_t at = 0; at < ARRAY_SIZE(cuts); at++) {
		g_autofree char *cut = data_cut(cuts[0], strlen(cuts[at]));

		assert_string_equal(cut, cuts[at]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_operands),
		cmocka_unit_test(flows),
		cmocka_unit_test(short_names),
		cmocka_unit_test(matches),
		cmocka_unit_test(matches_in_go),
		cmocka_unit_test(cut_names),
		cmocka_unit_test(cut_data),
		cmocka_unit_test(cut_rust_names),
		cmocka_unit_test(cut_names_still_differ),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
