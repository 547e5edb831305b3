// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/data/data.h"
#include "query/resolver.h"

#define DATA_FIELD(field, part, text)                                         \
	static bool get_##field(struct resolver *resolver, uint64_t *value)   \
	{                                                                     \
		return (*value = (uintptr_t)resolver_data(resolver)->part);   \
	}                                                                     \
	const struct added_field field##_field = {                            \
		.info = { .name = #field, .help = text ". Only when named" }, \
		.follows = ZIBS_FIELD_DATA_ADDR,                              \
		.flags = ADDED_TEXT | ADDED_OF_DATA | ADDED_ON_REQUEST,       \
		.get = get_##field,                                           \
	}

/* clang-format off */
DATA_FIELD(data, data,
	   "What a load or store touched, as closely as is known: a struct's member with its offset, a variable, an array, or the mapping");
DATA_FIELD(data_type, type,
	   "The outermost struct, class or union that was touched, or else the scalar's type; it needs debug info");
DATA_FIELD(member, member, "The member of data_type, such as next or slots[].key");
DATA_FIELD(variable, variable, "The global, static or thread-local variable that was touched");
DATA_FIELD(mapping, mapping,
	   "What was mapped at data_addr: [heap], [stack], [anon], [shared], [kernel], or a file without its directory");
/* clang-format on */
