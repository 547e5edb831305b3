// SPDX-License-Identifier: LGPL-2.1-or-later
/* The head of a sample from its registers, and samples that belong to no recording. */
#include <string.h>

#include "lib/decode/decode.h"
#include "lib/decode/fetch.h"
#include "lib/errors.h"
#include "lib/util.h"

struct lone_sample {
	struct zibs_sample sample; /* first, so that it can be freed */
	struct zibs_event event;
	struct zibs_recording recording;
};

const char *zibs_sample_event(const struct zibs_sample *sample)
{
	return sample->event->name;
}

static bool sampled_ip(const struct zibs_sample *s, uint64_t *ip)
{
	if (s->event->kind == ZIBS_EVENT_FETCH) {
		*ip = s->regs[ZIBS_FETCH_LIN_ADDR];
		return has_reg(s, ZIBS_FETCH_LIN_ADDR) && !fetch_spoiled(s);
	}
	*ip = s->regs[ZIBS_OP_RIP];
	return has_reg(s, ZIBS_OP_RIP) &&
	       !(bits(s, OP_RIP_INVALID) && has_cap(s, ZIBS_CAP_RIP_INVALID));
}

void zibs_sample_derive_ip(struct zibs_sample *sample)
{
	sample->flags &= ~(ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_KERNEL);
	if (!sampled_ip(sample, &sample->ip)) {
		sample->ip = 0;
		sample->flags |= ZIBS_SAMPLE_NO_IP;
	} else if (sample->ip >> 63) {
		sample->flags |= ZIBS_SAMPLE_KERNEL;
	}
}

uint64_t zibs_sample_programmed_period(const struct zibs_sample *sample)
{
	uint64_t high = has_cap(sample, ZIBS_CAP_LONG_PERIOD) ? bits(sample, OP_MAX_CNT_HIGH) : 0;

	if (sample->event->kind == ZIBS_EVENT_FETCH)
		return bits(sample, FETCH_MAX_CNT) * ZIBS_PERIOD_STEP;
	return (high << 16 | bits(sample, OP_MAX_CNT_LOW)) * ZIBS_PERIOD_STEP;
}

static const char *name_of(enum zibs_field field)
{
	return zibs_field_info(field)->name;
}

static int fill_registers(struct zibs_sample *sample, const struct zibs_register_value *regs,
			  size_t count, struct zibs_error *err)
{
	static const char *const remedy = "give the registers of one sample, each once";

	if (!count)
		return zibs_fail(err, -EINVAL, remedy, "there is no register to decode");
	for (size_t i = 0; i < count; i++) {
		enum zibs_field field = regs[i].reg;
		struct zibs_register reg = zibs_field_register(field);

		if (!reg.exists)
			return zibs_fail(err, -EINVAL, "name registers such as ZIBS_FIELD_OP_DATA3",
					 "field %d is no register that this library knows", field);
		if (reg.kind != zibs_field_register(regs[0].reg).kind)
			return zibs_fail(err, -EINVAL, remedy,
					 "%s and %s belong to different units, Op and Fetch",
					 name_of(regs[0].reg), name_of(field));
		if (has_reg(sample, reg.slot))
			return zibs_fail(err, -EINVAL, remedy, "%s is given twice", name_of(field));
		sample->reg_mask |= 1U << reg.slot;
		sample->regs[reg.slot] = regs[i].value;
	}
	return 0;
}

int zibs_sample_create(const struct zibs_cpu *cpu, const struct zibs_register_value *regs,
		       size_t count, struct zibs_sample **ret, struct zibs_error *err)
{
	struct zibs_sample sample = {
		.flags = ZIBS_SAMPLE_NO_TIME | ZIBS_SAMPLE_NO_CPU | ZIBS_SAMPLE_NO_TASK,
	};
	int status = fill_registers(&sample, regs, count, err);
	struct lone_sample *lone;
	bool fetch;

	if (status)
		return status;
	if (cpu->ibs_status != ZIBS_IBS_PRESENT)
		return zibs_fail(err, -ENODEV, "name the CPU that the registers were read on",
				 "these registers cannot come from a CPU without IBS (%s)",
				 cpu->id.brand);
	lone = calloc(1, sizeof(*lone));
	if (!lone)
		return zibs_fail_memory(err);

	fetch = zibs_field_register(regs[0].reg).kind == ZIBS_EVENT_FETCH;
	lone->recording.cpu = *cpu;
	lone->event = fetch ? (struct zibs_event){ .kind = ZIBS_EVENT_FETCH, .name = "ibs_fetch" } :
			      (struct zibs_event){ .kind = ZIBS_EVENT_OP, .name = "ibs_op" };
	lone->event.recording = &lone->recording;
	sample.event = &lone->event;
	sample.period = zibs_sample_programmed_period(&sample);
	zibs_sample_derive_ip(&sample);
	lone->sample = sample;
	*ret = &lone->sample;
	return 0;
}

void zibs_sample_destroy(struct zibs_sample *sample)
{
	free(sample);
}

size_t zibs_sample_frames(const struct zibs_sample *sample, const uint64_t **frames, bool *whole)
{
	const struct zibs_stack *stack = sample->stack;

	*frames = stack ? stack->frames : NULL;
	if (whole)
		*whole = stack && !stack->regs &&
			 !(stack->flags & (ZIBS_STACK_F_KERNEL_CUT | ZIBS_STACK_F_USER_CUT));
	return stack ? stack->kernel_count + stack->user_count : 0;
}
