// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>

#include "counters/stat/traffic.h"
#include "lib/util.h"
#include "run/meter.h"

static bool is_l3(const struct stat_event *event)
{
	return g_str_has_prefix(event->figure, "l3_");
}

static unsigned int kinds_needed(const struct stat_plan *plan)
{
	unsigned int kinds = 0;

	for (guint i = 0; i < plan->groups->len; i++) {
		const struct stat_event *event = stat_plan_group(plan, i)->events[0];

		if (event->source == STAT_SOURCE_METER)
			kinds |= is_l3(event) ? ZIBS_BANK_BIT(ZIBS_BANK_L3) : ZIBS_ALL_BANKS;
	}
	return kinds;
}

static const char *create(struct stat_traffic *traffic, unsigned int kinds)
{
	struct zibs_counters_config config = { .kinds = kinds, .interval_ns = traffic->tick_ns };
	struct zibs_error err;

	return zibs_counters_create(&config, &traffic->counters, &err) ? stat_error_words(&err) :
									 NULL;
}

void stat_traffic_open(struct stat_traffic *traffic, const struct stat_plan *plan,
		       uint64_t interval_ns)
{
	unsigned int kinds = kinds_needed(plan);

	*traffic = (struct stat_traffic){ .plan = plan, .tick_ns = meter_tick_ns(interval_ns) };
	if (kinds == ZIBS_ALL_BANKS) {
		meter_load_module();
		traffic->no_memory = create(traffic, kinds);
	}
	if (kinds && !traffic->counters)
		traffic->no_l3 = create(traffic, ZIBS_BANK_BIT(ZIBS_BANK_L3));
}

void stat_traffic_release(struct stat_traffic *traffic)
{
	for (int since = 0; since < STAT_SINCES; since++)
		zibs_reading_release(&traffic->sums[since]);
	zibs_counters_destroy(g_steal_pointer(&traffic->counters));
}

static void give_up(struct stat_traffic *traffic, const struct zibs_error *err)
{
	traffic->no_l3 = traffic->no_memory = stat_error_words(err);
	stat_traffic_release(traffic);
}

void stat_traffic_start(struct stat_traffic *traffic)
{
	struct zibs_error err = { .cause = "out of memory" };
	int ret;

	if (!traffic->counters)
		return;
	ret = zibs_counters_start(traffic->counters, &err);
	for (int since = 0; !ret && since < STAT_SINCES; since++)
		ret = zibs_reading_init(&traffic->sums[since],
					zibs_counters_layout(traffic->counters));
	if (ret)
		give_up(traffic, &err);
}

int stat_traffic_fd(const struct stat_traffic *traffic)
{
	return traffic->counters ? zibs_counters_fd(traffic->counters) : -1;
}

static int take(const struct zibs_reading *reading, void *arg)
{
	struct stat_traffic *traffic = arg;

	for (int since = 0; since < STAT_SINCES; since++)
		zibs_reading_add(&traffic->sums[since], reading);
	return 0;
}

void stat_traffic_drain(struct stat_traffic *traffic)
{
	if (traffic->counters)
		zibs_counters_read(traffic->counters, take, traffic);
}

/* The counters tick with the intervals, so the reading that ends this one is here or about to be.
 */
void stat_traffic_read(struct stat_traffic *traffic, bool last)
{
	struct zibs_error err;

	stat_traffic_drain(traffic);
	if (!traffic->counters)
		return;
	if (last && zibs_counters_stop(traffic->counters, take, traffic, &err)) {
		give_up(traffic, &err);
	} else if (!last && traffic->sums[STAT_SINCE_INTERVAL].end_ns + traffic->tick_ns / 2 <
				    zibs_now_ns()) {
		poll(&(struct pollfd){ stat_traffic_fd(traffic), POLLIN, 0 }, 1,
		     (int)(traffic->tick_ns / 2 / NSEC_PER_MSEC));
		stat_traffic_drain(traffic);
	}
}

void stat_traffic_mark(struct stat_traffic *traffic)
{
	if (traffic->counters)
		zibs_reading_clear(&traffic->sums[STAT_SINCE_INTERVAL]);
}

static struct stat_count count_of(const struct stat_traffic *traffic,
				  const struct zibs_reading *reading,
				  const struct stat_event *event, int socket)
{
	static const char *const reasons[] = {
		[ZIBS_FIGURE_STARVED] = "another tool held the counters, or its event had no turn",
		[ZIBS_FIGURE_SPOILED] = "another tool wrote to the counter, or it saturated",
		[ZIBS_FIGURE_ABSENT] = "the counters in use here do not give it",
	};
	const char *lack = is_l3(event) ? traffic->no_l3 : traffic->no_memory;
	struct zibs_figure figure;

	if (lack)
		return (struct stat_count){ .reason = lack };
	figure = zibs_reading_figure(reading, event->figure, socket, ZIBS_ALL);
	return (struct stat_count){
		true, figure.value, 1, figure.counted, 0, reasons[figure.status]
	};
}

void stat_traffic_add(const struct stat_traffic *traffic, enum stat_since since,
		      struct stat_part *part)
{
	for (guint i = 0; part->place.scope <= STAT_SCOPE_SOCKET && i < traffic->plan->groups->len;
	     i++) {
		const struct stat_group *group = stat_plan_group(traffic->plan, i);

		if (group->events[0]->source == STAT_SOURCE_METER)
			part->counts[group->first_slot] =
				count_of(traffic, &traffic->sums[since], group->events[0],
					 part->place.socket);
	}
}

bool stat_traffic_is_approximate(const struct stat_traffic *traffic)
{
	return traffic->counters && zibs_counters_layout(traffic->counters)->doubt;
}
