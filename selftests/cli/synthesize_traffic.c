// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * synthesize_traffic FILE CPU umc|df SOCKETS MT/S TENTH...: a recording with made-up readings.
 *
 * Each socket has four channels with memory, whose clock makes a peak of 100 GB/s; MT/S is what
 * SMBIOS says. A TENTH of a second is READ,WRITE[,skewed|spoiled|starved], in GB/s on socket 0;
 * socket 1 has half of that. The L3 misses one lookup in four, for 100 ns or 160 cycles; with
 * ",xFACTOR" at the end of a TENTH, for so many times as long.
 */
#include <err.h>

#include "lib/count/plan.h"
#include "lib/util.h"
#include "support/recordings.h"

#define CHANNELS 4
#define TENTH_NS (100 * NSEC_PER_MSEC)
#define LINES_PER_GB_S (1e8 / 64)

static void lay_out(struct zibs_layout *layout, const char *name, const char *kind, int sockets)
{
	struct zibs_bank banks[ZIBS_MAX_SOCKETS * (CHANNELS + 2)];
	struct zibs_count_plan plan;
	struct zibs_uncore uncore;
	struct zibs_error error;
	struct zibs_cpu *cpu;
	size_t count = 0;

	if (zibs_cpu_from_name(name, &cpu, &error))
		errx(1, "%s", error.cause);
	uncore = (struct zibs_uncore){
		*cpu, zibs_pmu_of(cpu), { 6, 4, strcmp(kind, "umc") ? 0 : 4 }, .df_known = true
	};
	zibs_cpu_destroy(cpu);
	if (zibs_count_plan_init(&plan, &uncore, ZIBS_ALL_BANKS, &error))
		errx(1, "%s", error.cause);
	for (int socket = 0; socket < sockets; socket++) {
		banks[count++] = (struct zibs_bank){ .kind = ZIBS_BANK_L3, .socket = socket };
		banks[count++] = (struct zibs_bank){ .kind = ZIBS_BANK_DF, .socket = socket };
		for (int umc = 0; umc < CHANNELS; umc++)
			banks[count++] = (struct zibs_bank){ ZIBS_BANK_UMC, 0, socket, umc, 0 };
	}
	if (zibs_count_plan_lay_out(&plan, banks, count, layout, &error))
		errx(1, "%s", error.cause);
}

static double count_of(const struct zibs_slot *slot, const char *tenth)
{
	const char *name = slot->event->name;
	double share = slot->channel < CHANNELS ? 1.0 / CHANNELS : 0;
	char *rest;
	double reads = strtod(tenth, &rest);
	double writes = strtod(rest + 1, NULL);

	if (strstr(name, "latency"))
		return 10000 * strtod((strchr(tenth, 'x') ?: "x1") + 1, NULL);
	if (slot->channel == ZIBS_ALL)
		return strstr(name, "lookups") ? 4000 : 1000;
	if (strstr(name, "clocks"))
		return 100e8 / CHANNELS / 16;
	if (share > 0 && strstr(tenth, "skewed"))
		share = slot->channel == 2 ? 0.7 : 0.1;
	if (strstr(name, "local") || strstr(name, "remote"))
		share *= strstr(name, "local") ? 0.8 : 0.2;
	return LINES_PER_GB_S * share / (1 + slot->socket) *
	       ((strstr(name, "writes") ? 0 : reads) + (strstr(name, "reads") ? 0 : writes));
}

/* The DF's events take turns. Trouble strikes channel 1 of socket 0. */
static struct zibs_tally tally_of(const struct zibs_slot *slot, const char *tenth)
{
	uint64_t turns = slot->event->bank == ZIBS_BANK_DF ? 2 : 1;
	bool struck = !slot->socket && slot->channel == 1;

	if (struck && strstr(tenth, "spoiled"))
		return (struct zibs_tally){ .enabled_ns = TENTH_NS, .spoiled_ns = TENTH_NS };
	if (struck && strstr(tenth, "starved"))
		return (struct zibs_tally){ .enabled_ns = TENTH_NS, .starved_ns = TENTH_NS };
	return (struct zibs_tally){ (uint64_t)(count_of(slot, tenth) + 0.5) / turns, TENTH_NS,
				    TENTH_NS / turns, 0, 0 };
}

int main(int argc, char **argv)
{
	struct zibs_layout layout = { .source = ZIBS_SOURCE_MODULE, .interval_ns = TENTH_NS };
	struct zibs_run_totals run = { .start_ns = NSEC_PER_SEC, .end_ns = NSEC_PER_SEC };
	g_autoptr(GBytes) file = NULL;
	struct zibs_reading reading;
	struct draft draft;

	if (argc < 6)
		errx(2, "too few arguments");
	lay_out(&layout, argv[2], argv[3], (int)strtol(argv[4], NULL, 10));
	layout.memory_speed = strtoul(argv[5], NULL, 10);
	if (zibs_reading_init(&reading, &layout))
		errx(1, "out of memory");
	draft_begin(&draft);
	for (char **tenth = argv + 6; *tenth; tenth++) {
		reading.start_ns = run.end_ns;
		reading.end_ns = run.end_ns += TENTH_NS;
		for (size_t i = 0; i < layout.slot_count; i++)
			reading.tallies[i] = tally_of(&layout.slots[i], *tenth);
		zibs_writer_take_reading(&reading, draft.writer);
		if ((tenth - argv) % 2)
			zibs_writer_flush(draft.writer, NULL);
	}
	draft.sink->run_totals(&run, draft.sink->arg);
	file = draft_end(&draft);
	zibs_reading_release(&reading);
	free(layout.slots);
	return !g_file_set_contents(argv[1], g_bytes_get_data(file, NULL),
				    (gssize)g_bytes_get_size(file), NULL);
}
