/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A recorder must open a new binary while a process still has it mapped, so it has to hear of it
 * soon. Looking 50 times a second costs almost half as much as the samples of a busy CPU do. This
 * alarm lets it sleep instead, and wakes it when the target starts a task or maps code.
 *
 * The side-band's own rings cannot serve: they would wake it for every mapping of data too.
 */
#ifndef ZIBS_CODE_ALARM_H
#define ZIBS_CODE_ALARM_H

#include "lib/sampler/perf_rings.h"
#include "lib/sampler/target.h"

/* All zero is a closed one, which is never armed. */
struct zibs_code_alarm {
	struct zibs_perf_rings perf;
	bool armed;
	uint64_t rang_ns;
	uint64_t copies; /* of its events, made by forks */
};

/* Watches what @sideband does, through its descriptor for epoll. It stays closed if it cannot. */
void zibs_code_alarm_open(struct zibs_code_alarm *alarm, const struct zibs_perf_rings *sideband,
			  const struct zibs_target *target);
void zibs_code_alarm_close(struct zibs_code_alarm *alarm);
/*
 * Before the side-band is read. An alarm that has rung stays off for a second, in which the
 * recorder must look by itself, since ringing interrupts the target.
 */
void zibs_code_alarm_update(struct zibs_code_alarm *alarm, uint64_t now_ns);
/* How long the recorder may sleep now; INT_MAX while the alarm is armed. */
int zibs_code_alarm_interval_ms(const struct zibs_code_alarm *alarm);
/* Each fork copies an event for each CPU. The alarm closes before that costs more than it saves. */
void zibs_code_alarm_note_fork(struct zibs_code_alarm *alarm);

#endif
