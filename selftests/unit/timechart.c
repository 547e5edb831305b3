// SPDX-License-Identifier: GPL-2.0-or-later
/* The sensors and their series, on a machine made of files: two sockets of six cores with SMT. */
#include <fcntl.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>
#include <cmocka.h>

#include "counters/timechart/document.h"
#include "output/chart.h"

#define CORES 12
#define ZONE "sys/class/powercap/intel-rapl:%d/%s"
#define CPUFREQ "sys/devices/system/cpu/cpu%d/cpufreq/%s"
#define HWMON "sys/bus/pci/drivers/k10temp/0000:00:%x.3/hwmon/hwmon7/%s"

static struct zibs_cpu_place places[2 * CORES];
static const struct zibs_topology topology = { G_N_ELEMENTS(places), places };
static struct zibs_sensors_config config;
static struct timechart chart;
static char *root;

/* In place, for the sensors keep their files open. */
G_GNUC_PRINTF(4, 0)
static void put_at(off_t offset, const void *bytes, size_t size, const char *format, int number,
		   const char *file)
{
	g_autofree char *name = g_strdup_printf(format, number, file);
	g_autofree char *path = g_build_filename(root, name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	int fd;

	g_mkdir_with_parents(folder, 0755);
	fd = open(path, O_WRONLY | O_CREAT | (offset ? 0 : O_TRUNC), 0644);
	assert_int_equal(pwrite(fd, bytes, size, offset), size);
	close(fd);
}

#define put(format, number, file, text) put_at(0, text "\n", strlen(text) + 1, format, number, file)

/* In a file the registers overlap, but not the bytes that matter here. */
static void put_msrs(int cpu, uint8_t unit, uint32_t package)
{
	put_at(0xc001029a, &unit, 1, "dev/cpu/%d/%s", cpu, "msr");
	put_at(0xc001029b, &(uint64_t){ 0x500000000 | package }, 8, "dev/cpu/%d/%s", cpu, "msr");
}

/* The zones are not in the order of the sockets. */
static void put_zones(void)
{
	put(ZONE, 0, "name", "psys");
	put(ZONE, 1, "name", "package-1");
	put(ZONE, 2, "name", "package-0");
	for (int zone = 1; zone <= 2; zone++) {
		put(ZONE, zone, "max_energy_range_uj", "65000000000");
		put(ZONE, zone, "energy_uj", "64999000000");
	}
}

static int set_up(void **state)
{
	for (int cpu = 0; cpu < 2 * CORES; cpu++)
		places[cpu] =
			(struct zibs_cpu_place){ .core = cpu % CORES, .socket = cpu % CORES / 6 };
	root = g_dir_make_tmp(NULL, NULL);
	config = (struct zibs_sensors_config){ .topology = &topology, .root = root };
	chart = (struct timechart){ .interval_ns = NSEC_PER_SEC, .keeps_history = true };
	return 0;
}

static int tear_down(void **state)
{
	g_autofree char *folder = root;

	timechart_close(&chart);
	return !g_spawn_sync(NULL, (char *[]){ "rm", "-r", folder, NULL }, NULL,
			     G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
}

static void start(void)
{
	assert_true(timechart_open(&chart, &config));
	timechart_start(&chart);
}

static void step(void)
{
	g_usleep(TIMECHART_LEAST_INTERVAL_NS / 1000);
	assert_true(timechart_step(&chart));
}

static const struct series *series_at(enum measure measure, guint index)
{
	assert_true(index < chart.groups[measure].series->len);
	return &g_array_index(chart.groups[measure].series, struct series, index);
}

static void assert_missing(enum measure measure, const char *pattern)
{
	g_autofree char *why = timechart_why_not(&chart.groups[measure]);

	assert_null(chart.groups[measure].source);
	if (!g_pattern_match_simple(pattern, why))
		fail_msg("%s", why);
}

static void says_why_each_is_missing(void **state)
{
	assert_false(timechart_open(&chart, &config));
	assert_missing(MEASURE_PACKAGE_POWER, "*no power PMU; powercap*; *msr device (*modprobe*)");
	assert_missing(MEASURE_CORE_POWER, "*power_core*(try `sudo modprobe msr`)");
	assert_missing(MEASURE_FREQUENCY, "*APERF*cpufreq*");
	assert_missing(MEASURE_TEMPERATURE, "k10temp is not loaded*");
}

static void powercap_wraps_at_its_range(void **state)
{
	put_zones();
	start();
	put(ZONE, 2, "energy_uj", "2000000");
	put(ZONE, 1, "energy_uj", "64999500000");
	step();
	assert_string_equal(chart.groups[MEASURE_PACKAGE_POWER].source, "powercap");
	assert_int_equal(chart.groups[MEASURE_PACKAGE_POWER].series->len, 2);
	assert_string_equal(series_at(MEASURE_PACKAGE_POWER, 0)->name, "socket0_watts");
	assert_float_equal(series_at(MEASURE_PACKAGE_POWER, 0)->sum, 3, 1e-6);
	assert_float_equal(series_at(MEASURE_PACKAGE_POWER, 1)->sum, 0.5, 1e-6);
	assert_true(series_at(MEASURE_PACKAGE_POWER, 0)->value <= 3 / 0.01);
}

static void a_counter_that_restarts_has_not_wrapped(void **state)
{
	put_zones();
	put(ZONE, 2, "energy_uj", "9000000");
	start();
	put(ZONE, 2, "energy_uj", "1000000");
	step();
	assert_true(isnan(series_at(MEASURE_PACKAGE_POWER, 0)->value));
	put(ZONE, 2, "energy_uj", "3000000");
	step();
	assert_float_equal(series_at(MEASURE_PACKAGE_POWER, 0)->sum, 2, 1e-6);
	assert_true(isnan(series_joules(series_at(MEASURE_PACKAGE_POWER, 0))));
}

static void a_restart_between_two_polls_spoils_the_interval(void **state)
{
	put_zones();
	put(ZONE, 2, "energy_uj", "9000000");
	start();
	put(ZONE, 2, "energy_uj", "1000000");
	timechart_poll(&chart);
	put(ZONE, 2, "energy_uj", "3000000");
	step();
	assert_true(isnan(series_at(MEASURE_PACKAGE_POWER, 0)->value));
}

static void a_pause_that_can_hide_a_wrap_is_not_measured(void **state)
{
	struct zibs_sensors *sensors = &chart.sensors[ZIBS_SENSOR_PACKAGE_ENERGY];
	const struct series *series;

	put_zones();
	start();
	series = series_at(MEASURE_PACKAGE_POWER, 0);
	/* 65 kJ at two kilowatts. */
	assert_int_equal(sensors->wrap_ns / NSEC_PER_SEC, 32);
	sensors->wrap_ns = 1;
	put(ZONE, 2, "energy_uj", "2000000");
	step();
	assert_true(isnan(series->value));
	sensors->wrap_ns = UINT64_MAX;
	put(ZONE, 2, "energy_uj", "7000000");
	step();
	assert_float_equal(series->sum, 5, 1e-6);
	assert_float_equal(series_mean(series), series->value, 1e-6);
	assert_true(isnan(series_joules(series)));
}

static void msr_unit_is_read_and_polls_catch_every_wrap(void **state)
{
	put_msrs(0, 20, 0xf0000000);
	put_msrs(6, 20, 1);
	start();
	/* 4,096 J to a wrap, and half of that at two kilowatts. */
	assert_int_equal(timechart_poll_ns(&chart) / NSEC_PER_MSEC, 1024);
	chart.sensors[ZIBS_SENSOR_PACKAGE_ENERGY].wrap_ns = UINT64_MAX;
	for (uint32_t i = 1; i <= 5; i++) {
		put_msrs(0, 20, 0xf0000000 + i * 0x70000000);
		timechart_poll(&chart);
	}
	step();
	assert_float_equal(series_at(MEASURE_PACKAGE_POWER, 0)->sum, 5 * 1792, 1e-6);
	assert_true(isnan(series_at(MEASURE_PACKAGE_POWER, 1)->value));
}

static void a_counter_that_stands_still_is_not_zero_watts(void **state)
{
	put_zones();
	start();
	step();
	timechart_finish(&chart);
	assert_missing(MEASURE_PACKAGE_POWER, "powercap's counters stood still*");
}

static void a_failed_reading_leaves_a_gap_and_loses_no_energy(void **state)
{
	put_zones();
	start();
	put(ZONE, 2, "energy_uj", "");
	step();
	assert_true(isnan(series_at(MEASURE_PACKAGE_POWER, 0)->value));
	put(ZONE, 2, "energy_uj", "1000000");
	step();
	assert_float_equal(series_at(MEASURE_PACKAGE_POWER, 0)->sum, 2, 1e-6);
	assert_true(series_at(MEASURE_PACKAGE_POWER, 0)->value <= 2 / 0.02);
}

static void temperatures_belong_to_sockets_and_dies(void **state)
{
	for (int slot = 0x18; slot < 0x1c; slot++) {
		put(HWMON, slot, "temp1_label", "Tctl");
		put(HWMON, slot, "temp1_input", "61250");
	}
	put(HWMON, 0x1b, "temp3_label", "Tccd1");
	put(HWMON, 0x1b, "temp3_input", "-2500");
	start();
	step();
	assert_string_equal(series_at(MEASURE_TEMPERATURE, 1)->title, "socket 0 die1 Tctl");
	assert_float_equal(series_at(MEASURE_TEMPERATURE, 1)->value, 61.25, 1e-4);
	assert_string_equal(series_at(MEASURE_TEMPERATURE, 4)->name, "socket1_die1_tccd1_celsius");
	assert_float_equal(series_at(MEASURE_TEMPERATURE, 4)->least, -2.5, 1e-4);
}

static void put_frequencies(void)
{
	for (int cpu = 0; cpu < CORES; cpu++) {
		put(CPUFREQ, cpu, "scaling_cur_freq", "3000000");
		put(CPUFREQ, cpu + CORES, "scaling_cur_freq", "3000000");
	}
}

static void threads_make_one_core_and_cpus_can_be_chosen(void **state)
{
	struct zibs_cpuset cpus;

	put_frequencies();
	zibs_cpuset_parse(&cpus, "3,15,19");
	config.cpus = &cpus;
	start();
	step();
	assert_int_equal(chart.groups[MEASURE_FREQUENCY].series->len, 2);
	assert_string_equal(series_at(MEASURE_FREQUENCY, 1)->name, "core7_mhz");
	assert_float_equal(series_at(MEASURE_FREQUENCY, 0)->value, 3000, 0.01);
	assert_missing(MEASURE_BUSY, "cpufreq*");
}

static void a_long_plot_is_small_and_keeps_text_as_text(void **state)
{
	g_autoptr(GString) svg = g_string_new(NULL);
	g_autoptr(GMarkupParseContext) parser =
		g_markup_parse_context_new(&(GMarkupParser){ 0 }, 0, NULL, NULL);
	const float mhz = 2000;

	put_frequencies();
	chart.command = "</title><script>&\x01\xff";
	start();
	step();
	for (uint64_t end_ns = 100 * NSEC_PER_SEC; chart.ends->len < 20000;
	     end_ns += NSEC_PER_SEC) {
		g_array_append_val(chart.ends, end_ns);
		for_each_series(series, &chart.groups[MEASURE_FREQUENCY])
			g_array_append_val(series->history, mhz);
	}
	timechart_draw(&chart, svg);
	assert_true(g_markup_parse_context_parse(parser, svg->str, -1, NULL));
	assert_true(g_markup_parse_context_end_parse(parser, NULL));
	assert_null(strstr(svg->str, "<script"));
	assert_null(strstr(svg->str, "nan"));
	assert_non_null(strstr(svg->str, ">each of 12<"));
	assert_non_null(strstr(svg->str, ">not measured: k10temp"));
	assert_in_range(svg->len, 10000, 200000);
}

static void axes_end_on_round_ticks(void **state)
{
	struct chart_axis axis = chart_linear_axis(NULL, 0, 3370);

	assert_true(axis.low == 0 && axis.high == 4000 && axis.step == 1000);
	axis = chart_linear_axis(NULL, -2.5, 7);
	assert_true(axis.low == -4 && axis.high == 8 && axis.step == 2);
	axis = chart_linear_axis(NULL, 0, 0);
	assert_true(axis.high > 0);
	axis = chart_log_axis(NULL, 20, 300);
	assert_true(axis.low == 10 && axis.high == 1000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(says_why_each_is_missing),
		TEST(powercap_wraps_at_its_range),
		TEST(a_counter_that_restarts_has_not_wrapped),
		TEST(a_restart_between_two_polls_spoils_the_interval),
		TEST(a_pause_that_can_hide_a_wrap_is_not_measured),
		TEST(msr_unit_is_read_and_polls_catch_every_wrap),
		TEST(a_counter_that_stands_still_is_not_zero_watts),
		TEST(a_failed_reading_leaves_a_gap_and_loses_no_energy),
		TEST(temperatures_belong_to_sockets_and_dies),
		TEST(threads_make_one_core_and_cpus_can_be_chosen),
		TEST(a_long_plot_is_small_and_keeps_text_as_text),
		cmocka_unit_test(axes_end_on_round_ticks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
