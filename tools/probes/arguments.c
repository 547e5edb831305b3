// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/errors.h"
#include "probes/arguments.h"
#include "probes/variables.h"

#define RETURN_REGISTER 0
#define LINE_REMEDY "probe a line where it is in use, or build with -Og"

/* An argument, as far as its steps have been followed. */
struct path {
	const struct argument_spec *argument;
	struct variable_scope scope;
	struct fetch *fetch;
	const struct type *type; /* NULL for a bare register */
	/* Until a pointer is followed, steps only choose a part of the variable. */
	bool in_variable;
	Dwarf_Die variable;
	uint64_t offset;
	struct zibs_error *err;
};

/* By DWARF's numbers, and as the kernel calls them. */
static int find_register(const char *name)
{
	static const char *const names[] = { "ax", "dx", "cx",	"bx",  "si",  "di",  "bp",  "sp",
					     "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (!strcmp(name, names[i]) || (*name == 'r' && !strcmp(name + 1, names[i])))
			return (int)i;
	}
	return -1;
}

/* Go's debug info gives results as parameters, and an assembler's says nothing of them. */
static bool returns_nothing(Dwarf_Die *function)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL));

	return language != DW_LANG_Go && language != DW_LANG_Mips_Assembler &&
	       !dwarf_hasattr_integrate(function, DW_AT_type);
}

static int find_start(struct path *path)
{
	const char *start = path->argument->start;
	guint64 number;

	if (*start == '%') {
		path->fetch->base = find_register(start + 1);
	} else if (!strcmp(start, "$retval")) {
		path->fetch->base = RETURN_REGISTER;
		if (path->scope.count && returns_nothing(&path->scope.scopes[1]))
			return zibs_fail(path->err, -EINVAL, "leave $retval out",
					 "it returns nothing");
		if (path->scope.count)
			path->type = type_of(&path->scope.types, &path->scope.scopes[1]);
		if (path->type && path->type->kind == TYPE_RECORD)
			return zibs_fail(path->err, -EINVAL, "read %ax and %dx",
					 "zibs cannot tell how a struct is returned");
	} else if (*start != '$') {
		path->in_variable = true;
		if (variable_find(&path->scope, start, &path->variable, path->err))
			return -ENOENT;
		path->type = type_of(&path->scope.types, &path->variable);
	} else if (!g_str_has_prefix(start, "$arg") ||
		   !g_ascii_string_to_unsigned(start + strlen("$arg"), 10, 1, ARGUMENT_REGISTERS,
					       &number, NULL)) {
		path->fetch->base = -1;
	} else if (path->scope.kind != PLACE_FUNCTION) {
		return zibs_fail(path->err, -EINVAL, "name the variable",
				 "only a function's entry has %s", start);
	} else {
		path->fetch->base = argument_registers[number - 1];
	}
	if (path->fetch->base < 0)
		return zibs_fail(path->err, -EINVAL,
				 "there are $retval, $arg1 to $arg6, and registers such as %di",
				 "there is no %s", start);
	return 0;
}

/* Makes the fetch lead to the part that the steps have chosen. */
static int settle(struct path *path)
{
	if (path->in_variable &&
	    !variable_locate(&path->scope, &path->variable, path->offset, path->fetch))
		return zibs_fail(path->err, -ENODATA, LINE_REMEDY,
				 "the compiler has not kept %s there", path->argument->start);
	if (!path->in_variable)
		path->fetch->offsets[path->fetch->loads] += (int64_t)path->offset;
	path->in_variable = false;
	path->offset = 0;
	return 0;
}

static int follow_pointer(struct path *path)
{
	struct fetch *fetch = path->fetch;

	if (settle(path))
		return -ENODATA;
	if (fetch->loads == FETCH_LOADS_MAX)
		return zibs_fail(path->err, -E2BIG, "start nearer to it",
				 "%s follows more than %d pointers", path->argument->text,
				 FETCH_LOADS_MAX);
	fetch->loads += fetch->in_memory;
	fetch->in_memory = true;
	path->type = type_target(&path->scope.types, path->type);
	return 0;
}

static int take_member(struct path *path, const char *name)
{
	const struct type *record = path->type;
	g_autoptr(GString) names = g_string_new("it has");

	for (const struct member *member = record->members;
	     member < record->members + record->member_count; member++) {
		if (!member->name)
			continue;
		g_string_append_printf(names, " %s", member->name);
		if (strcmp(member->name, name) != 0)
			continue;
		if (member->bit_field)
			return zibs_fail(path->err, -EINVAL, "read another member",
					 "%s is a bit-field", name);
		path->offset += member->offset;
		path->type = member->type;
		return 0;
	}
	return zibs_fail(path->err, -ENOENT, names->str, "%s has no member %s", record->name, name);
}

/* A dot follows a pointer too, as it does in Go and Rust, and through a reference in C++. */
static int take_step(struct path *path, const char *step)
{
	bool is_index = g_ascii_isdigit(*step);
	bool through_pointer = path->type && path->type->kind == TYPE_POINTER;

	if (through_pointer && follow_pointer(path))
		return -ENODATA;
	if (!path->type)
		return zibs_fail(path->err, -ENODATA, "start from a variable whose type is defined",
				 "the debug info has no type for the step to %s in %s", step,
				 path->argument->text);
	if (!is_index && path->type->kind == TYPE_RECORD)
		return take_member(path, step);
	if (!is_index || (!through_pointer && path->type->kind != TYPE_ARRAY))
		return zibs_fail(path->err, -EINVAL, "leave that step out", "%s has no %s %s",
				 path->type->name, is_index ? "element" : "member", step);
	if (!through_pointer)
		path->type = path->type->element;
	path->offset += g_ascii_strtoull(step, NULL, 10) * path->type->size;
	return 0;
}

static bool is_signed(const struct type *type)
{
	Dwarf_Die entry = type->entry;
	uint64_t encoding;

	/* An enum may have its encoding only in the type that underlies it. */
	if (!dwarf_hasattr(&entry, DW_AT_encoding) && die_follow(&entry, DW_AT_type, &entry))
		type_peel(&entry, &entry);
	encoding = die_number(&entry, DW_AT_encoding, 0);
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static enum zibs_payload_type payload_type_of(const struct type *type)
{
	if (!type || type->kind == TYPE_POINTER)
		return ZIBS_PAYLOAD_ADDRESS;
	return is_signed(type) ? ZIBS_PAYLOAD_SIGNED : ZIBS_PAYLOAD_UNSIGNED;
}

static int choose_type(const struct path *path, struct zibs_payload_field *field)
{
	const struct type *type = path->type;

	if (type && type_is_floating(type) && !(field->size && path->fetch->in_memory))
		return zibs_fail(path->err, -EINVAL, "one in memory can be read as :x32 or :x64",
				 "%s is a floating-point number", path->argument->text);
	/* An earlier copy has settled the field's type, which the user did not give. */
	if (type && field->size && !path->argument->field.size &&
	    (type->size != field->size || payload_type_of(type) != field->type))
		return zibs_fail(path->err, -EINVAL, "name one overload, as in 'get(int)'",
				 "%s has several types", path->argument->text);
	if (field->size)
		return 0;
	if (type && (type->kind >= TYPE_RECORD || type->size > sizeof(uint64_t)))
		return zibs_fail(path->err, -EINVAL,
				 "name a member or an element of it, or add :string",
				 "%s is not a number or a pointer", path->argument->text);
	field->size = type ? type->size : sizeof(uint64_t);
	field->type = payload_type_of(type);
	return 0;
}

int argument_resolve(const struct argument_spec *argument, struct object *object,
		     const struct code_place *place, struct fetch *fetch,
		     struct zibs_payload_field *field, struct zibs_error *err)
{
	struct path path = { .argument = argument, .fetch = fetch, .err = err };
	int ret;

	*fetch = (struct fetch){ 0 };
	variable_scope_init(&path.scope, object, place);
	ret = find_start(&path);
	for (char **step = argument->steps; !ret && *step; step++)
		ret = take_step(&path, *step);
	if (!ret && field->type == ZIBS_PAYLOAD_TEXT &&
	    !(path.type && path.type->kind == TYPE_ARRAY))
		ret = follow_pointer(&path);
	ret = ret ?: settle(&path);
	ret = ret ?: choose_type(&path, field);
	variable_scope_release(&path.scope);
	fetch->possible = !ret;
	return ret;
}
