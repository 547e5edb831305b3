// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public look-ups in a recording: a sample's binary, function and task, and the gaps. */
#include "lib/causes.h"
#include "lib/errors.h"
#include "lib/file/loader.h"
#include "lib/file/symbols.h"

struct zibs_resolver {
	const struct zibs_reader *reader;
	struct zibs_cursor *cursor;
	struct zibs_symbols *symbols;
};

int zibs_resolver_create(const struct zibs_reader *reader, struct zibs_resolver **ret,
			 struct zibs_error *err)
{
	struct zibs_resolver *resolver = calloc(1, sizeof(*resolver));
	int error;

	if (!resolver)
		return zibs_fail_memory(err);
	resolver->reader = reader;
	error = zibs_cursor_create(reader, &resolver->cursor) ?:
			zibs_symbols_create(reader, &resolver->symbols);
	if (error) {
		zibs_resolver_destroy(resolver);
		return zibs_reader_fail(reader, error, err);
	}
	*ret = resolver;
	return 0;
}

void zibs_resolver_destroy(struct zibs_resolver *resolver)
{
	if (!resolver)
		return;
	zibs_symbols_destroy(resolver->symbols);
	zibs_cursor_destroy(resolver->cursor);
	free(resolver);
}

/* The pids and times of another recording's sample would find something, and it would be wrong. */
static bool is_own(const struct zibs_resolver *resolver, const struct zibs_sample *sample)
{
	return sample->event->recording == zibs_reader_recording(resolver->reader);
}

static bool locate(struct zibs_resolver *resolver, const struct zibs_sample *sample,
		   uint64_t address, struct zibs_location *location)
{
	return is_own(resolver, sample) &&
	       zibs_cursor_locate(resolver->cursor, sample, address, location);
}

const struct zibs_binary *zibs_resolver_binary(struct zibs_resolver *resolver,
					       const struct zibs_sample *sample, uint64_t address,
					       uint64_t *offset)
{
	struct zibs_location location;

	if (!locate(resolver, sample, address, &location))
		return NULL;
	if (offset)
		*offset = location.offset;
	return zibs_reader_binary(resolver->reader, location.binary);
}

const char *zibs_resolver_symbol(struct zibs_resolver *resolver, const struct zibs_sample *sample,
				 uint64_t address, uint64_t *offset)
{
	struct zibs_location location;
	const char *name;
	uint64_t start;

	if (!locate(resolver, sample, address, &location))
		return NULL;
	name = zibs_symbols_find(resolver->symbols, &location, &start);
	if (name && offset)
		*offset = location.offset - start;
	return name;
}

const char *zibs_resolver_comm(struct zibs_resolver *resolver, const struct zibs_sample *sample)
{
	return is_own(resolver, sample) ? zibs_cursor_comm(resolver->cursor, sample) : NULL;
}

const struct zibs_binary *zibs_reader_binary(const struct zibs_reader *reader, size_t index)
{
	const struct zibs_summary *summary = zibs_reader_summary(reader);

	return index < summary->binary_count ? &summary->binaries[index] : NULL;
}

const char *zibs_binary_name(const struct zibs_binary *binary)
{
	return binary->name;
}

size_t zibs_binary_build_id(const struct zibs_binary *binary, const uint8_t **id)
{
	*id = binary->build_id;
	return binary->build_id_size;
}

bool zibs_binary_is_kernel(const struct zibs_binary *binary)
{
	return binary->kernel;
}

bool zibs_reader_gap(const struct zibs_reader *reader, size_t index, struct zibs_gap_info *info)
{
	const struct zibs_summary *summary = zibs_reader_summary(reader);
	const struct zibs_gap *gap;
	struct zibs_gap_info known;

	if (index >= summary->gap_count)
		return false;
	gap = &summary->gaps[index];
	known = (struct zibs_gap_info){
		.size = info->size,
		.event = zibs_reader_recording(reader)->events[gap->event].name,
		.cause = zibs_gap_causes[gap->cause].key,
		.start_ns = gap->start_ns,
		.end_ns = gap->end_ns,
		.cpu = gap->cpu == ZIBS_ANY_CPU ? ZIBS_ALL : (int64_t)gap->cpu,
	};
	memset(info, 0, known.size);
	memcpy(info, &known, MIN(known.size, sizeof(known)));
	return true;
}
