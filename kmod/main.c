// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "device.h"
#include "gate.h"
#include "machine.h"
#include "meter.h"
#include "netlink.h"
#include "nmi.h"
#include "probe.h"
#include "roster.h"

static void on_cpu_change(unsigned int cpu)
{
	zibs_roster_settle(cpu);
	zibs_meters_settle(cpu);
}

/* It loads without IBS too, so that it can be asked what it found. */
static int __init zibs_init(void)
{
	int err;

	zibs_ibs_detect();
	zibs_probes_init();
	zibs_roster_init();
	err = zibs_machine_init(on_cpu_change);
	if (err)
		return err;
	err = zibs_nmi_init();
	if (err)
		goto exit_machine;
	err = zibs_netlink_init();
	if (err)
		goto exit_nmi;
	/* Last: a failed load frees the module even if the device was opened meanwhile. */
	err = zibs_device_init();
	if (err)
		goto exit_netlink;
	if (zibs_ibs.state == ZIBS_HARDWARE_READY)
		pr_info("zibs: IBS capabilities %#x\n", zibs_ibs.caps);
	else
		pr_info("zibs: no usable IBS on this machine; `zibs doctor` says why\n");
	return 0;

exit_netlink:
	zibs_netlink_exit();
exit_nmi:
	zibs_nmi_exit();
exit_machine:
	zibs_machine_exit();
	return err;
}

static void __exit zibs_exit(void)
{
	zibs_device_exit();
	zibs_netlink_exit();
	zibs_gate_exit();
	zibs_nmi_exit();
	zibs_machine_exit();
	zibs_roster_exit();
}

module_init(zibs_init);
module_exit(zibs_exit);
MODULE_DESCRIPTION("AMD Instruction Based Sampling and uncore counters for the zibs profiler");
MODULE_LICENSE("GPL");
