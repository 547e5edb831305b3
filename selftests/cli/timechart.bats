#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What needs no sensor. The guest suite and the unit test of the same name have the rest.

load synthetic

@test "timechart: mistakes in the options are named, and the command does not run" {
	run -2 zibs timechart -I 5 -- touch ran
	[[ $output == *"-I '5'"*"10 milliseconds"* ]]
	run -2 zibs timechart --source hsmp -- touch ran
	[[ $output == *"'hsmp'"*"perf, sysfs or msr"* ]]
	run -2 zibs timechart -C 0-x -- touch ran
	[[ $output == *"not a list of CPUs"* ]]
	run -2 zibs timechart -C 0,4000 -- touch ran
	[[ $output == *"CPU 4000 is not online"* ]]
	run -2 zibs timechart -o same --svg same -- touch ran
	[[ $output == *"both name same"* ]]
	[ ! -e ran ]
}

@test "timechart: with no sensor it gives each reason, and keeps an earlier plot" {
	echo earlier >plot.svg
	run zibs timechart -d 20ms --svg plot.svg
	((status)) || skip "this machine has sensors"
	[[ $output == *"Package power is not measured: "*"Temperature is not measured: "*"no sensor can be read"* ]]
	[ "$(<plot.svg)" = earlier ]
}
