// SPDX-License-Identifier: GPL-2.0-or-later
/* Names of types, from the way that gcc, clang and rustc write them to the way that people do. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib.h>

#include "lib/util.h"
#include "symbols/types/source_spelling.h"

static void cxx_loses_only_default_arguments(void **state G_GNUC_UNUSED)
{
	static const char *const names[][2] = {
		{ "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >",
		  "std::string" },
		{ "std::__1::vector<Order, std::__1::allocator<Order> > *",
		  "std::vector<Order> *" },
		{ "std::set<long int, std::less<long int>, std::allocator<long int> >",
		  "std::set<long>" },
		{ "std::set<int, std::greater<int>, std::allocator<int> >",
		  "std::set<int, std::greater<int>>" },
		{ "std::pair<int, std::vector<int, std::allocator<int> > >",
		  "std::pair<int, std::vector<int>>" },
		{ "std::queue<int, std::deque<int, std::allocator<int> > >", "std::queue<int>" },
		{ "std::function<void (int, char)>", "std::function<void (int, char)>" },
		{ "struct shop::Span<shop::Item>", "struct shop::Span<shop::Item>" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_string_equal(source_spelling(names[i][0], false), names[i][1]);
}

static void rust_loses_its_modules(void **state G_GNUC_UNUSED)
{
	assert_string_equal(
		source_spelling("alloc::vec::Vec<tree::Node, alloc::alloc::Global>", true),
		"Vec<Node>");
	assert_string_equal(source_spelling("&mut [(u32, tree::Node)]", true),
			    "&mut [(u32, Node)]");
	assert_string_equal(
		source_spelling("struct tree::Leaf<fn() -> alloc::string::String>", true),
		"struct tree::Leaf<fn() -> String>");
}

static void a_node_names_its_container(void **state G_GNUC_UNUSED)
{
	static const char *const names[][2] = {
		{ "std::_Rb_tree_node<std::pair<long int const, Order>>", "std::map<long, Order>" },
		{ "std::_Rb_tree_node<std::pair<int, int>>", "std::set<std::pair<int, int>>" },
		{ "std::__hash_node<std::__hash_value_type<int, Order>, void *>",
		  "std::unordered_map<int, Order>" },
		{ "RawTable<(u32, ())>", "HashSet<u32>" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_string_equal(internal_type_of(names[i][0]).container, names[i][1]);
	assert_null(internal_type_of("std::vector<int>").container);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx_loses_only_default_arguments),
		cmocka_unit_test(rust_loses_its_modules),
		cmocka_unit_test(a_node_names_its_container),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
