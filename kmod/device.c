// SPDX-License-Identifier: GPL-2.0
/*
 * The device. Mappings hold the file and the file holds the module, so release comes after the last
 * close and munmap, also on kill -9, and rmmod is refused until then.
 */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>

#include "device.h"
#include "session.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct zibs_session *session;

	if (!perfmon_capable())
		return -EPERM;
	session = zibs_session_create();
	if (IS_ERR(session))
		return PTR_ERR(session);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	zibs_session_destroy(file->private_data);
	return 0;
}

/* The session's lock would close a cycle here, through perf's context mutex and the mmap lock. */
static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct zibs_session *session = file->private_data;
	unsigned long cpu = vma->vm_pgoff / (ZIBS_MMAP_RING(1) >> PAGE_SHIFT);

	if (zibs_session_state(session) == ZIBS_STATE_NEW || cpu >= nr_cpu_ids)
		return -ENXIO;
	cpu = array_index_nospec(cpu, (unsigned long)nr_cpu_ids);
	if (!session->member.by_cpu[cpu].ring)
		return -ENXIO;
	return zibs_ring_mmap(session->member.by_cpu[cpu].ring, vma);
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct zibs_session *session = file->private_data;
	enum zibs_session_state state;
	__poll_t events;
	unsigned int cpu;

	poll_wait(file, &session->readers, wait);
	state = zibs_session_state(session);
	if (state == ZIBS_STATE_NEW)
		return 0;
	events = state == ZIBS_STATE_STOPPED ? EPOLLHUP : 0;
	for_each_cpu(cpu, session->member.cpus) {
		if (zibs_ring_wants_reader(session->member.by_cpu[cpu].ring))
			return events | EPOLLIN | EPOLLRDNORM;
	}
	return events;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = ZIBS_DEVICE_NAME,
	.fops = &device_operations,
	.mode = 0600,
};

struct zibs_session *zibs_device_session(struct file *file)
{
	return file->f_op == &device_operations ? file->private_data : NULL;
}

int __init zibs_device_init(void)
{
	return misc_register(&device);
}

void zibs_device_exit(void)
{
	misc_deregister(&device);
}
