/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stalled sample is one whose NMI never came. The hardware does not say how old a sample is, so
 * when some other NMI finds it, that NMI's time is not the sample's. On a machine that stalls, a
 * sample is therefore doubted if its NMI may have been another's.
 */
#ifndef ZIBS_STALL_H
#define ZIBS_STALL_H

#include <linux/percpu.h>

/* A sample that is known to be younger than this has the right time, whoever raised the NMI. */
#define ZIBS_SAMPLE_AGE_MAX_NS NSEC_PER_MSEC

/* By an erratum, or because a stall has been seen. */
extern bool zibs_machine_stalls;
/* Set when another handler claims an NMI, on a machine that stalls. Our last handler clears it. */
DECLARE_PER_CPU(bool, zibs_nmi_shared);

/* Any context. */
void zibs_stall_note(void);
void zibs_stall_init(void *own_handler);
void zibs_stall_exit(void);

#endif
