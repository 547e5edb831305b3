// SPDX-License-Identifier: LGPL-2.1-or-later
/* The outline of a perf.data: header, attributes, data and features. */
#include <unistd.h>

#include "lib/errors.h"
#include "lib/file/format.h"
#include "lib/perfdata/import.h"

static bool recognises(const void *magic)
{
	return !memcmp(magic, PERF_FILE_MAGIC, ZIBS_MAGIC_SIZE);
}

static bool in_file(const struct zibs_reader *reader, struct perf_section section)
{
	return section.offset <= reader->size && section.size <= reader->size - section.offset;
}

/* @bytes lives as long as @buffer is left alone. */
static int read_section(const struct zibs_reader *reader, struct perf_section section,
			struct zibs_buffer *buffer, struct zibs_bytes *bytes)
{
	if (!in_file(reader, section))
		return -ENODATA;
	if (section.size > ZIBS_MAX_CHUNK_BYTES)
		return -E2BIG;
	if (!zibs_buffer_renew(buffer, section.size))
		return -ENOMEM;
	*bytes = zibs_bytes_of(buffer->data, buffer->size);
	return zibs_read_at(reader->fd, buffer->data, buffer->size, section.offset);
}

static int load_attrs(struct zibs_perf_file *file, const struct perf_file_header *header)
{
	struct zibs_buffer attr_buffer = {}, id_buffer = {};
	struct zibs_bytes attrs = {}, ids;
	struct perf_section section;
	int ret;

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(section))
		return -EBADMSG;
	ret = read_section(file->reader, header->attrs, &attr_buffer, &attrs);
	while (!ret && attrs.left) {
		struct zibs_bytes attr =
			zibs_take_slice(&attrs, header->attr_size - sizeof(section));

		zibs_take_copy(&attrs, &section, sizeof(section));
		ret = attrs.bad ? -EBADMSG : read_section(file->reader, section, &id_buffer, &ids);
		if (!ret)
			ret = zibs_perf_add_event(file, attr, ids);
	}
	zibs_buffer_release(&attr_buffer);
	zibs_buffer_release(&id_buffer);
	return ret;
}

static int load_feature(struct zibs_perf_file *file, uint32_t feature, uint64_t entry_offset)
{
	struct zibs_buffer buffer = {};
	struct perf_section section;
	struct zibs_bytes bytes;
	int ret = zibs_read_at(file->reader->fd, &section, sizeof(section), entry_offset);

	if (!ret && !in_file(file->reader, section))
		ret = -ENODATA;
	if (!ret && zibs_perf_knows_feature(feature))
		ret = read_section(file->reader, section, &buffer, &bytes) ?:
			      zibs_perf_take_feature(file, feature, bytes, section.offset);
	zibs_buffer_release(&buffer);
	if (ret != -ENODATA && ret != -EBADMSG)
		return ret;
	zibs_reader_damaged(file->reader, ZIBS_COPY_AGAIN,
			    "its description of the machine and the events is %s",
			    ret == -ENODATA ? "cut" : "damaged");
	return 0;
}

static int load_features(struct zibs_perf_file *file, const struct perf_file_header *header)
{
	uint64_t offset = header->data.offset + header->data.size;
	int ret = 0;

	for (uint32_t feature = 0; feature < 8 * sizeof(header->features) && !ret; feature++) {
		if (header->features[feature / 64] >> feature % 64 & 1) {
			ret = load_feature(file, feature, offset);
			offset += sizeof(struct perf_section);
		}
	}
	return ret;
}

/* All but the records, whose place goes to @data. */
static int load_outline(struct zibs_perf_file *file, struct perf_section *data)
{
	struct zibs_reader *reader = file->reader;
	struct perf_file_header header = {};
	int ret = zibs_read_at(reader->fd, &header, PERF_PIPE_HEADER_SIZE, 0);

	*data = (struct perf_section){ PERF_PIPE_HEADER_SIZE,
				       reader->size - PERF_PIPE_HEADER_SIZE };
	if (ret || header.size == PERF_PIPE_HEADER_SIZE)
		return ret;
	if (header.size < offsetof(struct perf_file_header, features))
		return -EBADMSG;
	ret = zibs_read_at(reader->fd, &header, MIN(header.size, sizeof(header)), 0) ?:
		      load_attrs(file, &header);
	if (ret || header.data.offset > reader->size)
		return ret ?: -ENODATA;
	*data = header.data;
	if (data->size && in_file(reader, *data))
		return load_features(file, &header);
	zibs_reader_damaged(reader, "all that it holds is read; record again for the rest", "%s",
			    data->size ? "the file was cut" :
					 "perf was killed, ran out of space or still runs");
	data->size = reader->size - data->offset;
	return 0;
}

static int refuse_other_kinds(const struct zibs_perf_file *file, struct zibs_error *err)
{
	if (file->of_directory && file->reader->directory_fd < 0)
		return zibs_fail(err, -EOPNOTSUPP, "name the directory that holds it",
				 "%s is only a part of what `perf record --threads` wrote",
				 file->reader->name);
	if (file->of_counters)
		return zibs_fail(err, -EOPNOTSUPP, "read it with `perf stat report`",
				 "%s holds counts, not samples", file->reader->name);
	return 0;
}

static int load(struct zibs_reader *reader, struct zibs_error *err)
{
	struct zibs_perf_file *file = malloc(sizeof(*file));
	struct perf_section data;
	int ret;

	if (!file)
		return zibs_fail_memory(err);
	*file = (struct zibs_perf_file){ .reader = reader,
					 .timed = true,
					 .ibs_op_type = ZIBS_NONE,
					 .ibs_fetch_type = ZIBS_NONE };
	reader->format_data = file;
	reader->summary.format_version = PERF_FILE_VERSION;
	reader->recording.source = ZIBS_SOURCE_PERF;
	ret = load_outline(file, &data);
	if (ret && ret != -ENODATA)
		return zibs_reader_fail(reader, ret, err);
	if (!ret) {
		ret = refuse_other_kinds(file, err) ?: zibs_perf_scan(file, data, err);
		if (ret || refuse_other_kinds(file, err))
			return ret ?: -EOPNOTSUPP;
	}
	if (ret || !file->stream_count)
		return zibs_fail(err, -EBADMSG, ZIBS_COPY_AGAIN,
				 "%s is cut or damaged in the part that describes its samples",
				 reader->name);
	ret = zibs_perf_conclude(file) ?: zibs_perf_pour_losses(file);
	return ret ? zibs_reader_fail(reader, ret, err) : 0;
}

static void release(struct zibs_reader *reader)
{
	struct zibs_perf_file *file = reader->format_data;

	for (size_t i = 0; i < file->part_count; i++)
		close(file->parts[i]);
	free(file->parts);
	zibs_table_release(&file->stream_of_id);
	zibs_table_release(&file->build_id_of_path);
	zibs_table_release(&file->throttle_of_id);
	free(file->streams);
	free(file->losses.spans);
	free(file->build_ids);
	free(file->throttled_since);
	free(file);
}

const struct zibs_format zibs_perf_format = {
	.name = "perf",
	.recognises = recognises,
	.load = load,
	.open_block = zibs_perf_open_block,
	.read_samples = zibs_perf_read_samples,
	.release = release,
};
