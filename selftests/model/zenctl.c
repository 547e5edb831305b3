// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the Zen model's tallies and flips its switches, from inside a guest. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control.h"

#define TALLY_NAME(name) #name,
static const char *const tally_names[] = { ZEN_TALLIES(TALLY_NAME) };
static const char *const event_names[] = { ZEN_EVENTS(TALLY_NAME) };

#define SWITCH_ROW(name, initial, maximum) { #name, maximum },
static const struct {
	const char *name;
	uint32_t maximum;
} switches[] = { ZEN_SWITCHES(SWITCH_ROW) };

static _Noreturn void usage(void)
{
	fputs("usage: zenctl tally [op|fetch] [CPU]   print the tallies\n"
	      "       zenctl events [user|kernel] [CPU]\n"
	      "                                       print what fed the core counters\n"
	      "       zenctl channels                 print node, channel, lines read and written\n"
	      "       zenctl reset                    start the tallies from zero\n"
	      "       zenctl get                      print the switches\n"
	      "       zenctl set NAME=VALUE...        change switches\n"
	      "       zenctl present                  succeed only on the model\n",
	      stderr);
	exit(2);
}

static uint32_t parse_number(const char *what, const char *text, uint32_t maximum)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value > maximum)
		errx(2, "%s takes a number from 0 to %" PRIu32 ", not '%s'", what, maximum, text);
	return value;
}

/* Each item has two parts, numbered 0 and 1; 2 asks for their sum. */
struct list {
	enum zen_request request;
	const char *const *names;
	int count;
	const char *parts[2];
};

static const struct list tallies = {
	ZEN_REQUEST_TALLY, tally_names, ZEN_TALLY_COUNT, { "op", "fetch" }
};
static const struct list events = {
	ZEN_REQUEST_EVENT, event_names, ZEN_EVENT_COUNT, { "user", "kernel" }
};

static void print_tallies(const struct list *list, char **args)
{
	uint32_t part = 2, cpu = ZEN_ALL_CPUS;

	for (; *args; args++) {
		if (!strcmp(*args, list->parts[0]))
			part = 0;
		else if (!strcmp(*args, list->parts[1]))
			part = 1;
		else
			cpu = parse_number("CPU", *args, ZEN_ALL_CPUS - 1);
	}
	for (int i = 0; i < list->count; i++) {
		int64_t value = zen_request(list->request, i | part << 8 | cpu << 16, 0);

		if (value < 0)
			errx(1, "this guest has no CPU %" PRIu32, cpu);
		printf("%s %" PRId64 "\n", list->names[i], value);
	}
}

static void print_channels(void)
{
	for (int node = 0; node < ZEN_MAX_NODES; node++) {
		for (int channel = 0; channel < ZEN_MAX_CHANNELS; channel++) {
			if (zen_lines(node, channel, false) >= 0)
				printf("%d %d %" PRId64 " %" PRId64 "\n", node, channel,
				       zen_lines(node, channel, false),
				       zen_lines(node, channel, true));
		}
	}
}

static void print_switches(void)
{
	for (int i = 0; i < ZEN_SWITCH_COUNT; i++)
		printf("%s %" PRId64 "\n", switches[i].name, zen_get(i));
}

static void set_switch(char *setting)
{
	const char *name = strsep(&setting, "=");

	if (!setting)
		usage();
	for (int i = 0; i < ZEN_SWITCH_COUNT; i++) {
		if (strcmp(name, switches[i].name) != 0)
			continue;
		if (!zen_set(i, parse_number(name, setting, switches[i].maximum)))
			errx(1, "the model refused %s=%s; rebuild zenctl", name, setting);
		return;
	}
	errx(2, "no switch is called '%s'; `zenctl get` lists them", name);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		usage();
	if (!strcmp(argv[1], "present"))
		return !zen_present();
	if (!zen_present())
		errx(1, "this CPU is not the Zen model; run this inside `make vm`");

	if (!strcmp(argv[1], "tally"))
		print_tallies(&tallies, argv + 2);
	else if (!strcmp(argv[1], "events"))
		print_tallies(&events, argv + 2);
	else if (!strcmp(argv[1], "channels") && argc == 2)
		print_channels();
	else if (!strcmp(argv[1], "reset") && argc == 2)
		zen_reset_tallies();
	else if (!strcmp(argv[1], "get") && argc == 2)
		print_switches();
	else if (!strcmp(argv[1], "set") && argc > 2)
		for (int i = 2; i < argc; i++)
			set_switch(argv[i]);
	else
		usage();
	return 0;
}
