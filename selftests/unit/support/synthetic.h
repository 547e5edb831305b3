/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Recordings made to order, so that a test knows every number. A description has lines of a verb
 * and name=value pairs, quoted as in the shell:
 *
 *   machine cpu=zen4 source=module        first, and optional; rank, ranks; status, the command's;
 *                                         cpu_ns, the time that it ran
 *   event kind=op period=1000             also fetch, timer, other; name, flags, latency
 *   event kind=timer beside=1             the timer of a default recording
 *   function at=0x1000 name=hot           256 bytes of code
 *   samples count=60 ip=0x1000 op_data3=1 any register; event, period, cpu, tid, flags
 *                                         and pid; stride, by which the data addresses advance;
 *                                         of other events data_src, addr, phys_addr, weight
 *   samples ip=0x1000 stack=0x2010,0x3010 with "event stacks=1": return addresses, innermost
 *                                         first; interrupt, if not at ip; kernel_stack; cut; or for
 *                                         stack, copy: its words, from rsp = rbp = 0x7000000 up
 *   map at=0x200000 name=[heap]           size, offset, pid, executable, shared, inode; file, a
 *                                         real binary that gives its build id and path
 *   comm tid=100 name=worker
 *   lost cause=0 count=5                  event, if not 0
 *   lost-sideband count=1                 ns, for how long from now; else it is not known when
 *   gap cause=0 count=2 ns=1000
 *
 * Process 100, "synth", has code mapped from 0x1000 to 0x100000. Time starts at 1000 s and each
 * sample takes a millisecond.
 */
#ifndef ZIBS_TEST_SYNTHETIC_H
#define ZIBS_TEST_SYNTHETIC_H

/* The functions' names go beside @path: give that directory as --symfs. Aborts on any error. */
void synthetic_write(const char *path, const char *description);

#endif
