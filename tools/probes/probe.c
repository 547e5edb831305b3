// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the text of a --probe into its sites: finds the binary, the places in it, the arguments. */
#include <fcntl.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "probes/arguments.h"
#include "probes/sites.h"

/* Each takes the kernel tens of milliseconds to remove. */
#define PLACES_MAX 256
#define BINARY_REMEDY \
	"check its name; for one in another program, or in a library that is loaded later, write NAME@PATH"

struct resolution {
	struct probe_spec spec;
	struct probe *probe;
	struct probed_binary *binary;
	GArray *places;
	bool wants_returns;
	struct zibs_error err;
};

void probes_add_text(void *texts, const char *text)
{
	GPtrArray **array = texts;

	*array = *array ?: g_ptr_array_new();
	g_ptr_array_add(*array, (void *)text);
}

static void free_probe(void *element)
{
	struct probe *probe = element;

	if (probe->fd >= 0)
		close(probe->fd);
	g_array_unref(probe->sites);
	g_string_free(probe->caveat, TRUE);
	g_free(probe->name);
	g_free(probe->binary);
	g_free(probe);
}

static struct code_place *place_at(const struct resolution *job, size_t index)
{
	return &g_array_index(job->places, struct code_place, index);
}

static size_t count_places(const struct resolution *job, enum place_kind kind)
{
	size_t count = 0;

	for (guint i = 0; i < job->places->len; i++)
		count += place_at(job, i)->kind == kind;
	return count;
}

static bool search_binary(struct resolution *job, struct probed_binary *binary,
			  enum function_search how)
{
	const struct probe_spec *spec = &job->spec;

	if (!probed_binary_open(binary))
		return false;
	job->binary = binary;
	if (spec->function)
		places_of_function(job->places, binary, spec->function, how);
	else if (places_of_line(job->places, binary, spec->file, spec->line))
		g_string_append_printf(
			job->probe->caveat,
			"The compiler has copied the line of %s; only its first copy in each function is probed, so the count may be partial. ",
			spec->name);
	return job->places->len;
}

static bool search_kernel(struct resolution *job, struct probed_binary *kernel)
{
	if (search_binary(job, kernel, SEARCH_WITHOUT_SYMBOL))
		return true;
	job->binary = NULL;
	if (job->spec.function)
		places_in_kallsyms(job->places, job->spec.function);
	return job->places->len;
}

/* A program may have inlined a wrapper of a library's function, so symbols come first. */
static int find_places(struct resolution *job, const GPtrArray *binaries)
{
	const struct probe_spec *spec = &job->spec;
	struct probed_binary *first, *last;

	if (!binaries->len)
		return zibs_fail(&job->err, -ENOENT, "give its path after the @",
				 "the target has no binary called %s", spec->binary);
	first = binaries->pdata[0];
	last = binaries->pdata[binaries->len - 1];
	for (guint i = 0; i < binaries->len - !last->link; i++) {
		if (search_binary(job, binaries->pdata[i],
				  i ? SEARCH_WHOLE_NAME : SEARCH_TAIL_OF_NAME))
			return 0;
	}
	if (spec->function && first->link && search_binary(job, first, SEARCH_WITHOUT_SYMBOL))
		return 0;
	if (!last->link && search_kernel(job, last))
		return 0;
	if (spec->file)
		return zibs_fail(
			&job->err, -ENOENT,
			"choose a line with a statement, and build with -g or install the debug package",
			"%s has no code for that line", first->name);
	return zibs_fail(&job->err, -ENOENT, BINARY_REMEDY, "there is no such function in %s%s",
			 first->name, binaries->len > 1 ? ", its libraries or the kernel" : "");
}

static int check_places(struct resolution *job)
{
	size_t inlined = count_places(job, PLACE_INLINED);
	const char *name = job->spec.name;

	if (count_places(job, PLACE_RESOLVER))
		return zibs_fail(
			&job->err, -EINVAL,
			"probe the variant that `zibs report` shows, such as __memmove_avx_unaligned_erms",
			"the loader chooses among several variants of that function");
	if (job->spec.of_returns && inlined == job->places->len)
		return zibs_fail(&job->err, -EINVAL, "probe a line of it or of its caller",
				 "that function is always inlined, and so never returns");
	if (job->spec.of_returns && inlined)
		g_string_append_printf(
			job->probe->caveat,
			"The count of %s is partial: %zu inlined copies have no return to probe. ",
			name, inlined);
	if (job->spec.function && !(job->binary && object_dwarf(job->binary->object, NULL)))
		g_string_append_printf(
			job->probe->caveat,
			"Without debug info, the count of %s is partial if the compiler has inlined any calls. ",
			name);
	return 0;
}

static struct site *add_kernel_site(struct resolution *job, const struct code_place *place,
				    unsigned int role)
{
	struct site site = { .roles = role, .symbol = place->symbol ?: g_intern_string("_text") };

	if (!place->symbol)
		object_offset(job->binary->object, place->address, &site.offset);
	return sites_add(job->probe, site);
}

/* Return: the site where the place begins, or NULL. */
static struct site *add_start(struct resolution *job, const struct code_place *place)
{
	unsigned int role = place->kind == PLACE_FUNCTION ? SITE_ENTRY : SITE_POINT;
	uint64_t offset;

	if (probe_is_in_kernel(job->probe))
		return add_kernel_site(job, place, role);
	if (!object_offset(job->binary->object, place->address, &offset))
		return NULL;
	return sites_add_start(job->probe, job->binary, offset, role);
}

static void add_returns(struct resolution *job, const struct code_place *place)
{
	uint64_t offset;

	if (probe_is_in_kernel(job->probe))
		add_kernel_site(job, place, SITE_AFTER_RETURN);
	else if (object_offset(job->binary->object, place->address, &offset))
		sites_add_returns(job->probe, job->binary, offset);
}

/* For each argument, @errors keeps the first reason why it could not be had. */
static void add_arguments(struct resolution *job, const struct code_place *place, struct site *site,
			  struct zibs_error errors[])
{
	struct object *object = job->binary ? job->binary->object : NULL;
	uint64_t address = place->address;

	if (object)
		object_address(object, site->offset, &address);
	for (size_t i = 0; i < job->probe->field_count; i++) {
		struct fetch *fetch = &site->fetches[i];

		argument_resolve(&job->spec.arguments[i], object, place, fetch,
				 &job->probe->fields[i], *errors[i].cause ? NULL : &errors[i]);
		/* The site may lie a few instructions after the place. */
		if (fetch->base == FETCH_IP)
			fetch->offsets[0] -= (int64_t)(address - place->address);
	}
}

static int lay_out_arguments(struct resolution *job, const struct zibs_error errors[])
{
	struct probe *probe = job->probe;

	for (size_t i = 0; i < probe->field_count; i++) {
		bool anywhere = false;

		for (guint site = 0; site < probe->sites->len; site++)
			anywhere |= probe_site(probe, site)->fetches[i].possible;
		/* Overloads may share their returns, so all must have the value alike. */
		if (!anywhere || (probe->of_returns && *errors[i].cause)) {
			job->err = errors[i];
			return -EINVAL;
		}
		if (*errors[i].cause)
			g_string_append_printf(probe->caveat, "In some copies of %s, %s is null. ",
					       probe->name, probe->fields[i].name);
		probe->fields[i].offset = probe->payload_bytes;
		probe->payload_bytes += MAX(probe->fields[i].size, sizeof(uint64_t));
	}
	return 0;
}

/* Every return has the value that the first function declares. */
static void copy_fetches_to_returns(struct probe *probe)
{
	for (guint i = 1; i < probe->sites->len; i++)
		memcpy(probe_site(probe, i)->fetches, probe_site(probe, 0)->fetches,
		       sizeof(probe_site(probe, 0)->fetches));
}

/* Where each hit of a return instruction is a return of this function, its entries tell nothing. */
static void drop_needless_entries(struct probe *probe)
{
	if (probe->shares_returns || (probe_roles(probe) & SITE_ENDS) != SITE_RETURN)
		return;
	for (guint i = probe->sites->len; i--;) {
		probe_site(probe, i)->roles &= SITE_RETURN;
		if (!probe_site(probe, i)->roles)
			g_array_remove_index(probe->sites, i);
	}
}

static int add_sites(struct resolution *job)
{
	struct zibs_error errors[PROBE_ARGUMENTS_MAX] = { 0 };
	struct probe *probe = job->probe;
	size_t left_out = 0;

	for (guint i = 0; i < job->places->len; i++) {
		const struct code_place *place = place_at(job, i);
		struct site *site;

		if (probe->of_returns && place->kind != PLACE_FUNCTION)
			continue;
		site = i < PLACES_MAX ? add_start(job, place) : NULL;
		left_out += !site;
		if (site)
			add_arguments(job, place, site, errors);
		if (site && place->kind == PLACE_FUNCTION &&
		    (job->wants_returns || probe->of_returns || probe->loops_to_entry))
			add_returns(job, place);
	}
	if (!probe->sites->len)
		return zibs_fail(&job->err, -EOPNOTSUPP, "probe another line",
				 "Linux cannot probe the instruction there");
	if (left_out)
		g_string_append_printf(
			probe->caveat,
			"The count of %s is partial: %zu of its %u copies could not be probed. ",
			probe->name, left_out, job->places->len);
	if (probe->of_returns && probe->may_return_unseen)
		g_string_append_printf(
			probe->caveat,
			"The count of %s may be partial: it can end in a tail call through a pointer or into a library, whose return is not seen. ",
			probe->name);
	if (probe->of_returns) {
		copy_fetches_to_returns(probe);
		drop_needless_entries(probe);
	}
	return lay_out_arguments(job, errors);
}

static int adopt_binary(struct resolution *job)
{
	const struct probed_binary *binary = job->binary;
	struct probe *probe = job->probe;

	probe->binary = g_strdup(binary && binary->link ? binary->name : "the kernel");
	if (!binary || !binary->link)
		return 0;
	probe->in_library = probed_binary_is_library(binary);
	probe->fd = open(binary->link, O_RDONLY | O_CLOEXEC);
	if (probe->fd < 0)
		return zibs_fail(&job->err, -errno, "run as root", "cannot open %s: %m",
				 binary->name);
	return 0;
}

/* A name may have been found where the user did not expect it, or more than once. */
static void announce(const struct resolution *job)
{
	size_t functions = count_places(job, PLACE_FUNCTION);

	if (functions > 1)
		note("%s stands for %zu functions in %s, which are probed together",
		     job->probe->name, functions, job->probe->binary);
	else
		note("%s is in %s", job->probe->name, job->probe->binary);
}

static int resolve(struct resolution *job, const struct targets *targets)
{
	g_autoptr(GPtrArray) binaries = probed_binaries(targets, job->spec.binary);
	g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct code_place));
	struct probe *probe = job->probe;
	int ret;

	job->places = places;
	probe->name = g_strdup(job->spec.name);
	probe->of_returns = job->spec.of_returns;
	probe->of_line = job->spec.file;
	for (; probe->field_count < job->spec.argument_count; probe->field_count++)
		probe->fields[probe->field_count] = job->spec.arguments[probe->field_count].field;
	ret = find_places(job, binaries);
	ret = ret ?: check_places(job);
	ret = ret ?: adopt_binary(job);
	ret = ret ?: add_sites(job);
	if (!ret && (job->binary != binaries->pdata[0] || count_places(job, PLACE_FUNCTION) > 1))
		announce(job);
	g_string_truncate(probe->caveat, strlen(g_strchomp(probe->caveat->str)));
	return ret;
}

static int check_spec(struct resolution *job, const GPtrArray *probes)
{
	const struct probe_spec *spec = &job->spec;

	if (job->wants_returns && (spec->of_returns || spec->argument_count))
		return zibs_fail(&job->err, -EINVAL, "`zibs record --probe` takes those",
				 "a count needs no arguments or %%return");
	for (guint i = 0; i + 1 < probes->len; i++) {
		if (!strcmp(((const struct probe *)probes->pdata[i])->name, spec->name))
			return zibs_fail(&job->err, -EINVAL, "name one, as in other=parse",
					 "two probes are called %s", spec->name);
	}
	return 0;
}

static int add_probe(GPtrArray *probes, const char *text, const struct targets *targets,
		     struct resolution job)
{
	int status = 0;

	job.probe = g_new(struct probe, 1);
	*job.probe = (struct probe){ .fd = -1,
				     .sites = g_array_new(FALSE, FALSE, sizeof(struct site)),
				     .caveat = g_string_new(NULL) };
	g_ptr_array_add(probes, job.probe);
	if (probe_spec_parse(&job.spec, text, &job.err) || check_spec(&job, probes))
		status = fail_usage(job.err.remedy, "--probe '%s': %s", text, job.err.cause);
	else if (resolve(&job, targets))
		status = fail(job.err.remedy, "--probe '%s': %s", text, job.err.cause);
	probe_spec_release(&job.spec);
	return status;
}

GPtrArray *probes_resolve(const GPtrArray *texts, const struct targets *targets, bool wants_returns,
			  int *status)
{
	g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(free_probe);
	const struct resolution job = { .wants_returns = wants_returns };

	*status = 0;
	if (texts->len > PROBES_MAX)
		*status = fail_usage("name fewer", "there may be at most %d probes", PROBES_MAX);
	else if (targets->cgroup || targets->cpus)
		*status = fail_usage("name processes with -p, or take all with -a",
				     "--probe excludes -G and -C");
	for (guint i = 0; !*status && i < texts->len; i++)
		*status = add_probe(probes, texts->pdata[i], targets, job);
	return *status ? NULL : g_steal_pointer(&probes);
}
