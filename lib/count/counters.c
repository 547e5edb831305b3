// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>

#include "lib/count/backend.h"
#include "lib/count/smbios.h"
#include "lib/errors.h"
#include "lib/util.h"

/* Events that take turns with another perf user's wait less than this. */
#define LONGEST_WAIT_NS (80 * NSEC_PER_MSEC)
#define LONGEST_READ_NS (100 * NSEC_PER_MSEC)

struct zibs_counters {
	struct zibs_backend_context context;
	const struct zibs_backend_ops *backend;
	void *state;
	struct zibs_error why_not_module;
	struct zibs_layout layout;
	struct zibs_slot_total *totals;
	struct zibs_slot_total *before;
	struct zibs_reading reading;
};

int zibs_backend_add_bank(struct zibs_backend_context *context, enum zibs_bank_kind kind,
			  uint32_t cpu, uint64_t order, struct zibs_error *err)
{
	int socket = zibs_backend_socket_of(context, cpu);

	if (socket < 0)
		return zibs_fail(err, -ENODEV, "bring it online, and see that sysfs is mounted",
				 "CPU %u, which reaches some of the counters, is offline", cpu);
	if (zibs_array_reserve(&context->banks, &context->bank_capacity, context->bank_count + 1,
			       sizeof(*context->banks)))
		return zibs_fail_memory(err);
	context->banks[context->bank_count++] = (struct zibs_bank){ kind, cpu, socket, order, 0 };
	return 0;
}

static void close_backend(struct zibs_counters *counters)
{
	if (counters->state)
		counters->backend->close(counters->state);
	free(counters->state);
	counters->state = NULL;
	counters->context.bank_count = 0;
}

static int open_backend(struct zibs_counters *counters, const struct zibs_backend_ops *backend,
			struct zibs_error *err)
{
	close_backend(counters);
	counters->backend = backend;
	counters->state = calloc(1, backend->state_size);
	if (!counters->state)
		return zibs_fail_memory(err);
	return backend->open(counters->state, &counters->context, err);
}

/* While the module counts for someone else, perf would open and never count. */
static int open_best_backend(struct zibs_counters *counters, struct zibs_error *err)
{
	enum zibs_source wanted = counters->context.config.source;
	int ret;

	if (wanted == ZIBS_SOURCE_PERF)
		return open_backend(counters, &zibs_perf_backend, err);
	ret = open_backend(counters, &zibs_module_backend, err);
	if (!ret || wanted == ZIBS_SOURCE_MODULE || ret == -EBUSY)
		return ret;
	counters->why_not_module = *err;
	return open_backend(counters, &zibs_perf_backend, err);
}

static int set_up(struct zibs_counters *counters, struct zibs_error *err)
{
	struct zibs_backend_context *context = &counters->context;
	int ret;

	if ((unsigned int)context->config.source > ZIBS_SOURCE_PERF)
		return zibs_fail(err, -EINVAL, "choose auto, module or perf",
				 "that source cannot count memory traffic");
	ret = zibs_uncore_init_here(&context->uncore) ?: zibs_topology_read(&context->topology);
	if (ret)
		return zibs_fail(err, ret, NULL, "cannot identify this machine: %s",
				 strerror(-ret));
	ret = zibs_uncore_require(&context->uncore, err) ?: open_best_backend(counters, err);
	if (ret)
		return ret;
	counters->layout.source = counters->backend->source;
	counters->layout.interval_ns = context->config.interval_ns;
	if (!context->uncore.umc_narrow)
		counters->layout.memory_speed = zibs_smbios_memory_speed_here();
	return 0;
}

int zibs_counters_create(const struct zibs_counters_config *config, struct zibs_counters **ret,
			 struct zibs_error *err)
{
	struct zibs_counters *counters = calloc(1, sizeof(*counters));
	int error;

	if (!counters)
		return zibs_fail_memory(err);
	counters->context.config = *config;
	error = set_up(counters, err);
	if (error)
		zibs_counters_destroy(counters);
	else
		*ret = counters;
	return error;
}

void zibs_counters_destroy(struct zibs_counters *counters)
{
	if (!counters)
		return;
	close_backend(counters);
	zibs_reading_release(&counters->reading);
	zibs_topology_release(&counters->context.topology);
	free(counters->context.banks);
	free(counters->layout.slots);
	free(counters->totals);
	free(counters->before);
	free(counters);
}

const struct zibs_error *zibs_counters_why_not_module(const struct zibs_counters *counters)
{
	return &counters->why_not_module;
}

const struct zibs_layout *zibs_counters_layout(const struct zibs_counters *counters)
{
	return &counters->layout;
}

int zibs_counters_fd(const struct zibs_counters *counters)
{
	return counters->context.fd;
}

int zibs_counters_start(struct zibs_counters *counters, struct zibs_error *err)
{
	struct zibs_backend_context *context = &counters->context;
	struct zibs_layout *layout = &counters->layout;
	int ret = counters->backend->start(counters->state, err);

	ret = ret   ?:
		      zibs_count_plan_lay_out(&context->plan, context->banks, context->bank_count,
					      layout, err);
	if (ret)
		return ret;
	counters->totals = calloc(layout->slot_count, sizeof(*counters->totals));
	counters->before = calloc(layout->slot_count, sizeof(*counters->before));
	if (!counters->totals || !counters->before || zibs_reading_init(&counters->reading, layout))
		return zibs_fail_memory(err);
	counters->reading.end_ns = counters->backend->next(counters->state, counters->totals);
	return 0;
}

static struct zibs_tally difference(const struct zibs_slot_total *now,
				    const struct zibs_slot_total *before, uint64_t length_ns)
{
	/* A bank whose CPUs are all offline may say nothing. */
	struct zibs_tally tally = { .enabled_ns =
					    now->enabled_ns - before->enabled_ns ?: length_ns };

	if (now->spoiled != before->spoiled) {
		tally.spoiled_ns = tally.enabled_ns;
		return tally;
	}
	tally.count = now->count - before->count;
	tally.running_ns = MIN(now->running_ns - before->running_ns, tally.enabled_ns);
	return tally;
}

/* One event may miss its turn on a busy machine; if none has one, the bank is not ours. */
static void tally_bank(struct zibs_counters *counters, const struct zibs_bank *bank)
{
	struct zibs_reading *reading = &counters->reading;
	size_t end = bank->first_slot + counters->context.plan.banks[bank->kind].count;
	bool ran = false;

	for (size_t i = bank->first_slot; i < end; i++) {
		reading->tallies[i] = difference(&counters->totals[i], &counters->before[i],
						 reading->end_ns - reading->start_ns);
		ran |= reading->tallies[i].running_ns > 0;
	}
	for (size_t i = bank->first_slot; !ran && i < end; i++) {
		struct zibs_tally *tally = &reading->tallies[i];

		if (!tally->spoiled_ns && tally->enabled_ns >= LONGEST_WAIT_NS)
			tally->starved_ns = tally->enabled_ns;
	}
}

/* Return: whether a tick had come. It is then in the reading. */
static bool take_tick(struct zibs_counters *counters)
{
	struct zibs_reading *reading = &counters->reading;
	uint64_t time_ns;

	memcpy(counters->before, counters->totals,
	       counters->layout.slot_count * sizeof(*counters->totals));
	time_ns = counters->backend->next(counters->state, counters->totals);
	if (!time_ns)
		return false;
	reading->start_ns = reading->end_ns;
	reading->end_ns = MAX(time_ns, reading->start_ns);
	for (size_t i = 0; i < counters->context.bank_count; i++)
		tally_bank(counters, &counters->context.banks[i]);
	return true;
}

/* If @fn is slower than the ticks, one always waits, and the caller must still get its turn. */
int zibs_counters_read(struct zibs_counters *counters, zibs_reading_fn fn, void *arg)
{
	uint64_t until_ns = zibs_now_ns() + LONGEST_READ_NS;
	int ret = 0;

	while (!ret && zibs_now_ns() < until_ns && take_tick(counters))
		ret = fn(&counters->reading, arg);
	return ret;
}

/* Taking a tick first makes room in a full ring for the last one. */
int zibs_counters_stop(struct zibs_counters *counters, zibs_reading_fn fn, void *arg,
		       struct zibs_error *err)
{
	bool taken = take_tick(counters);
	int ret = counters->backend->stop(counters->state, err);

	if (!ret && taken)
		ret = fn(&counters->reading, arg);
	while (!ret && take_tick(counters))
		ret = fn(&counters->reading, arg);
	return ret;
}
