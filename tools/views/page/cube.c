// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <zlib.h>

#include "views/page/cube.h"
#include "views/page/values.h"

#define LEAST_ENTRY_BYTES 1.5 /* spares packing what cannot fit */
#define LARGEST_EXACT 0x1p53

/* As in the cube's map, where all before the sums is the key. */
struct entry {
	uint32_t row;
	uint16_t slice;
	uint16_t thread;
	double sums[];
};

/* Its entries are distinct, and in the order of slice, thread and row. */
struct projection {
	const struct cube *cube;
	bool slices;
	bool threads;
	size_t rows;
	GArray *entries;
};

static GArray *new_entries(const struct cube *cube)
{
	return g_array_new(FALSE, FALSE, offsetof(struct entry, sums[cube->sum_count]));
}

static struct entry *entry_at(const struct cube *cube, const GArray *entries, size_t index)
{
	return (void *)(entries->data + index * offsetof(struct entry, sums[cube->sum_count]));
}

static struct entry *append_entry(const struct cube *cube, GArray *entries)
{
	g_array_set_size(entries, entries->len + 1);
	return entry_at(cube, entries, entries->len - 1);
}

static void free_cube(void *pointer)
{
	g_autofree struct cube *cube = pointer;

	g_free(cube->parents);
	map_release(&cube->entries);
}

void cubes_init(struct cubes *cubes, const struct time_grid *grid)
{
	*cubes = (struct cubes){ grid, .all = g_ptr_array_new_with_free_func(free_cube) };
	map_init(&cubes->threads, 1, 0);
}

void cubes_release(struct cubes *cubes)
{
	map_release(&cubes->threads);
	g_ptr_array_unref(cubes->all);
}

struct cube *cube_new(struct cubes *cubes, size_t rows, size_t sum_count, unsigned int claim)
{
	struct cube *cube = g_new(struct cube, 1);

	g_assert(sum_count <= CUBE_SUMS_MAX);
	*cube = (struct cube){ cubes, cubes->all->len, rows, sum_count, .claim = claim };
	map_init(&cube->entries, 1, sum_count * sizeof(double));
	g_ptr_array_add(cubes->all, cube);
	return cube;
}

void cube_add(struct cube *cube, size_t row, uint32_t cell, const double *sums)
{
	const struct cubes *cubes = cube->cubes;
	uint32_t thread = map_find_index(&cubes->threads, &(uint64_t){ cell_tid(cell) }, 1);
	struct entry place = { row, cell_slice(cell), MIN(thread, cubes->thread_count - 1) };
	uint64_t key;
	double *into;

	memcpy(&key, &place, sizeof(key));
	into = map_get(&cube->entries, &key, 1);
	for (size_t i = 0; i < cube->sum_count; i++)
		into[i] += sums[i];
}

static size_t cell_of(const struct projection *projection, const struct entry *entry)
{
	size_t slice = projection->slices ? entry->slice : 0;

	return projection->threads ? slice * projection->cube->cubes->thread_count + entry->thread :
				     slice;
}

/* A counting sort. Return: the indexes of @entries in the order of their cells; for g_free(). */
static uint32_t *order_by_cell(const struct projection *to, const GArray *entries)
{
	size_t cells = GRID_SLICES_MAX * to->cube->cubes->thread_count;
	g_autofree uint32_t *starts = g_new0(uint32_t, cells + 1);
	uint32_t *order = g_new0(uint32_t, entries->len);

	for (size_t i = 0; i < entries->len; i++)
		starts[cell_of(to, entry_at(to->cube, entries, i)) + 1]++;
	for (size_t cell = 1; cell < cells; cell++)
		starts[cell] += starts[cell - 1];
	for (size_t i = 0; i < entries->len; i++)
		order[starts[cell_of(to, entry_at(to->cube, entries, i))]++] = i;
	return order;
}

/* Return: by row, the one among the first @rows that takes its sums; for g_free(). */
static uint32_t *fold_rows(const struct cube *cube, size_t rows)
{
	uint32_t *folded = g_new0(uint32_t, cube->rows);

	for (size_t row = 0; row < cube->rows; row++)
		folded[row] = row < rows ? row : cube->parents ? folded[cube->parents[row]] : 0;
	return folded;
}

/* Moves the @sums of the rows that are @used into entries of the cell of @like. */
static void end_cell(struct projection *to, const struct entry *like, uint64_t *used, double *sums)
{
	size_t count = to->cube->sum_count;

	for (size_t word = 0; word <= to->rows / 64; word++) {
		for_each_bit(bit, used[word]) {
			struct entry *entry = append_entry(to->cube, to->entries);

			*entry = (struct entry){ 64 * word + bit, like->slice, like->thread };
			memcpy(entry->sums, &sums[entry->row * count], count * sizeof(*sums));
			memset(&sums[entry->row * count], 0, count * sizeof(*sums));
		}
		used[word] = 0;
	}
}

/* Makes the entries of @to from @entries, which must have at least as much detail. */
static void project(struct projection *to, const GArray *entries)
{
	const struct cube *cube = to->cube;
	g_autofree uint32_t *order = order_by_cell(to, entries);
	g_autofree uint32_t *folded = fold_rows(cube, to->rows);
	g_autofree double *sums = g_new0(double, to->rows * cube->sum_count);
	g_autofree uint64_t *used = g_new0(uint64_t, to->rows / 64 + 1);

	to->entries = new_entries(cube);
	for (size_t i = 0; i < entries->len; i++) {
		const struct entry *entry = entry_at(cube, entries, order[i]);
		size_t row = folded[entry->row];

		used[row / 64] |= 1ULL << row % 64;
		for (size_t sum = 0; sum < cube->sum_count; sum++)
			sums[row * cube->sum_count + sum] += entry->sums[sum];
		if (i + 1 == entries->len ||
		    cell_of(to, entry_at(cube, entries, order[i + 1])) != cell_of(to, entry))
			end_cell(to, entry, used, sums);
	}
}

/* LEB128, of a whole number that may be too large for an integer type. */
static void append_number(GString *bytes, double number)
{
	uint64_t rest;

	while (number >= LARGEST_EXACT) {
		g_string_append_c(bytes, (char)(128 | (int)fmod(number, 128)));
		number = floor(number / 128);
	}
	for (rest = (uint64_t)number; rest >= 128; rest /= 128)
		g_string_append_c(bytes, (char)(128 | rest % 128));
	g_string_append_c(bytes, (char)rest);
}

/* With a fixed period, weighted sums are its multiples. Return: 0 if all are 0. */
static double common_factor(const struct projection *projection, size_t sum)
{
	double factor = 0;

	for (size_t i = 0; i < projection->entries->len && factor != 1; i++) {
		double value = round(entry_at(projection->cube, projection->entries, i)->sums[sum]);

		/* Euclid's algorithm. Mostly the factor divides the value, which is quick to see.
		 */
		while (value && (!factor || value != trunc(value / factor) * factor)) {
			double remainder = fmod(factor, value);

			factor = value;
			value = remainder;
		}
	}
	return factor;
}

static char *deflate_to_base64(const GString *bytes)
{
	uLongf size = compressBound(bytes->len);
	g_autofree uint8_t *deflated = g_malloc(size);

	if (compress2(deflated, &size, (const uint8_t *)bytes->str, bytes->len, 4) != Z_OK)
		g_error("out of memory");
	return g_base64_encode(deflated, size);
}

/* Return: a PackedProjection. */
static struct json_object *pack(const struct projection *projection)
{
	const struct cube *cube = projection->cube;
	const GArray *entries = projection->entries;
	struct json_object *json = page_object(NULL, NULL), *factors = page_array(json, "factors");
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_autofree char *data = NULL;

	for (size_t i = 0, before = 0; i < entries->len; i++) {
		const struct entry *entry = entry_at(cube, entries, i);
		size_t position = cell_of(projection, entry) * projection->rows + entry->row;

		append_number(bytes, (double)(position - before));
		before = position;
	}
	for (size_t sum = 0; sum < cube->sum_count; sum++) {
		double factor = common_factor(projection, sum);

		page_add(factors, NULL, json_object_new_double(factor));
		for (size_t i = 0; factor && i < entries->len; i++)
			append_number(bytes, round(entry_at(cube, entries, i)->sums[sum] / factor));
	}
	data = deflate_to_base64(bytes);
	page_add(json, "slices", json_object_new_boolean(projection->slices));
	page_add(json, "threads", json_object_new_boolean(projection->threads));
	page_add(json, "rows", page_index(projection->rows));
	page_add(json, "entries", page_index(entries->len));
	page_add(json, "data", json_object_new_string(data));
	return json;
}

/* Return: how many of the first rows have no more than @most entries, and at least one row. */
static size_t rows_within(const struct projection *projection, double most)
{
	g_autofree uint32_t *counts = g_new0(uint32_t, projection->rows);
	size_t rows = 0;

	for (size_t i = 0; i < projection->entries->len; i++)
		counts[entry_at(projection->cube, projection->entries, i)->row]++;
	while (rows < projection->rows && (most -= counts[rows]) >= 0)
		rows++;
	return MAX(rows, 1);
}

/* Return: NULL if it takes over @budget bytes. Trying it corrects the guess in @entry_bytes. */
static struct json_object *pack_within(const struct projection *projection, double budget,
				       double *entry_bytes)
{
	struct json_object *json;

	if (projection->entries->len * *entry_bytes > budget)
		return NULL;
	json = pack(projection);
	if ((double)page_bytes(json) <= budget)
		return json;
	*entry_bytes = (double)page_bytes(json) / MAX(projection->entries->len, 1);
	json_object_put(json);
	return NULL;
}

struct packing {
	struct cube *cube;
	double budget;
	double entry_bytes; /* what an entry seems to take */
	struct json_object *projections;
};

/* Adds the projection with as many rows as fit into that @part of the budget that is left. */
static void add_projection(struct packing *packing, const struct projection *full, bool slices,
			   bool threads, double part)
{
	struct projection projection = { full->cube, slices, threads, .rows = full->rows };
	double budget = part * packing->budget, entry_bytes = packing->entry_bytes;
	struct json_object *json;

	if (slices && threads)
		projection.entries = g_array_ref(full->entries);
	else
		project(&projection, full->entries);
	while (!(json = pack_within(&projection, budget, &entry_bytes)) && projection.rows > 1) {
		g_autoptr(GArray) larger = projection.entries;

		/* Rows that are dropped add entries to their parents, hence the margin. */
		projection.rows = MIN(rows_within(&projection, 0.75 * budget / entry_bytes),
				      projection.rows - 1);
		project(&projection, larger);
	}
	if (!json && full->cube->every_cell)
		json = pack(&projection);
	if (json)
		packing->budget -= (double)page_bytes(page_add(packing->projections, NULL, json));
	g_array_unref(projection.entries);
}

static void pack_cube(void *arg, void *unused G_GNUC_UNUSED)
{
	struct packing *packing = arg;
	struct cube *cube = packing->cube;
	struct projection full = { cube, true, true, .rows = cube->rows };
	struct projection whole = { cube, false, false, .rows = cube->rows };
	struct json_object *json;

	project(&full, &(GArray){ (char *)cube->entries.entries, cube->entries.count });
	map_release(&cube->entries);
	project(&whole, full.entries);
	packing->budget -= (double)page_bytes(page_add(packing->projections, NULL, pack(&whole)));
	json = pack_within(&full, packing->budget, &packing->entry_bytes);
	if (json) {
		page_add(packing->projections, NULL, json);
	} else if (cube->cubes->thread_count == 1) {
		add_projection(packing, &full, true, true, 1);
	} else {
		add_projection(packing, &full, false, true, 0.25);
		add_projection(packing, &full, true, false, 0.6);
		add_projection(packing, &full, true, true, 1);
	}
	g_array_unref(whole.entries);
	g_array_unref(full.entries);
}

void cubes_pack(const struct cubes *cubes, size_t budget, struct json_object *page)
{
	struct json_object *list = page_array(page, "cubes");
	GThreadPool *pool =
		g_thread_pool_new(pack_cube, NULL, (int)scan_default_threads(), FALSE, NULL);
	g_autofree struct packing *packings = g_new(struct packing, cubes->all->len);
	double claims = 0;

	for (size_t i = 0; i < cubes->all->len; i++)
		claims += ((const struct cube *)cubes->all->pdata[i])->claim;
	for (size_t i = 0; i < cubes->all->len; i++) {
		struct cube *cube = cubes->all->pdata[i];
		struct json_object *json = page_object(list, NULL);

		page_add(json, "rows", page_index(cube->rows));
		packings[i] =
			(struct packing){ cube, (double)budget * cube->claim / claims,
					  LEAST_ENTRY_BYTES, page_array(json, "projections") };
		g_thread_pool_push(pool, &packings[i], NULL);
	}
	g_thread_pool_free(pool, FALSE, TRUE);
}
