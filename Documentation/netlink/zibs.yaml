# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
---
name: zibs
protocol: genetlink
uapi-header: linux/zibs.h

doc: >-
  Controls AMD Instruction Based Sampling, and the L3, data fabric and memory
  controller counters. A session is an open file of /dev/zibs, and its records
  arrive in rings mapped from that file. Every operation but get-info needs
  CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace.

definitions:
  - {name: abi-version, type: const, value: 1}
  - {name: period-step, type: const, value: 16}
  - {name: op-period-min, type: const, value: 144}
  - {name: op-period-max, type: const, value: 134217712}
  - {name: fetch-period-min, type: const, value: 16}
  - {name: fetch-period-max, type: const, value: 1048560}
  - {name: rate-max, type: const, value: 100000}
  - {name: latency-min, type: const, value: 128}
  - {name: op-latency-max, type: const, value: 2048}
  - {name: fetch-latency-max, type: const, value: 1920}
  - {name: budget-default, type: const, value: 100}
  - {name: budget-max, type: const, value: 250}
  - {name: sessions-max, type: const, value: 1024}
  - {name: unit-sessions-max, type: const, value: 128}
  - {name: stack-frames-max, type: const, value: 127}
  - {name: stack-bytes-max, type: const, value: 65528}
  - {name: ring-bytes-min, type: const, value: 4096}
  - {name: ring-bytes-max, type: const, value: 268435456}
  - {name: interval-us-min, type: const, value: 1000}
  - {name: interval-us-max, type: const, value: 60000000}
  - {name: bank-events-max, type: const, value: 64}
  - {name: counter-pmu-types-max, type: const, value: 128}
  -
    name: unit
    type: enum
    doc: The two samplers of each CPU.
    entries: [op, fetch]
  -
    name: hardware
    type: enum
    entries:
      - {name: ready, doc: IBS can be used.}
      - {name: absent, doc: CPUID announces no IBS.}
      - {name: no-interrupt, doc: Firmware gave IBS no interrupt.}
      - {name: too-old, doc: The CPU is older than Zen.}
  -
    name: holder
    type: enum
    entries:
      - {name: none, doc: The unit is free.}
      - {name: session, doc: A session of this module.}
      - {name: other, doc: perf or another driver.}
  -
    name: session
    type: flags
    entries:
      - {name: user-only, doc: No kernel sample and no kernel address.}
      - {name: kernel-only, doc: No user sample.}
      - {name: raw, doc: Every register as read whether it is valid or not.}
      - {name: no-phys, doc: No physical address.}
      - {name: stacks, doc: A record of its call stack follows each sample.}
      - {name: walk-too, doc: With stack-bytes follow the frame pointers as well.}
  -
    name: unit-f
    type: flags
    entries:
      - {name: count-cycles, doc: Op counts cycles instead of ops.}
      - {name: no-random, doc: Every interval is exactly the period.}
      - {name: l3-miss, doc: Only what missed the L3. From Zen 4.}
      - {name: streaming-stores, doc: Op keeps only those. From Zen 6.}
  -
    name: bank
    type: enum
    doc: The kinds of counter sets outside the cores.
    entries: [l3, df, umc]

attribute-sets:
  -
    name: zibs
    attributes:
      -
        name: session
        type: u32
        doc: The sender's file descriptor of /dev/zibs.
      -
        name: abi-version
        type: u32
      -
        name: hardware
        type: u32
        enum: hardware
      -
        name: caps
        type: u32
        display-hint: hex
        doc: CPUID 0x8000001B EAX, or 0 without IBS.
      -
        name: perf-driver
        type: flag
        doc: perf drives IBS too, so each unit needs its pmu-type.
      -
        name: unit
        type: u32
        enum: unit
      -
        name: holder
        type: u32
        enum: holder
      -
        name: cpu
        type: u32
      -
        name: pid
        type: u32
        doc: >-
          In the sender's pid namespace. As a target, the process with all its
          threads and descendants, present and future.
      -
        name: comm
        type: string
      -
        name: op
        type: nest
        nested-attributes: unit
      -
        name: fetch
        type: nest
        nested-attributes: unit
      -
        name: cpus
        type: binary
        checks: {max-len: 1024}
        doc: CPU n is bit n % 8 of byte n / 8. By default all that are present.
      -
        name: flags
        type: u32
        enum: session
      -
        name: ring-bytes
        type: u32
        doc: Of each ring. A power of two.
      -
        name: wakeup-bytes
        type: u32
        doc: >-
          Unread bytes at which poll reports input. At most half the ring, and by
          default a quarter.
      -
        name: budget
        type: u32
        doc: Thousandths of each CPU's time that NMIs may take.
      -
        name: tid
        type: u32
        doc: One thread, in the sender's pid namespace.
      -
        name: cgroup-fd
        type: u32
        doc: An open cgroup v2 directory, with all below it.
      -
        name: force
        type: flag
        doc: >-
          In start, take a unit that another driver has left armed. In configure,
          use a Fetch unit that CPUID does not announce.
      -
        name: interval-us
        type: u32
        doc: Between readings of the counters.
      -
        name: counter
        type: nest
        nested-attributes: counter
        multi-attr: true
      -
        name: counter-pmu-type
        type: u32
        multi-attr: true
        doc: The types in sysfs of amd_l3, amd_df and each amd_umc_N by rising N.
      -
        name: banks
        type: u32
        doc: How many readings each tick has.
      -
        name: stack-bytes
        type: u32
        doc: With stacks, copy up to so much of the user's in place of walking it. A multiple of 8.
  -
    name: unit
    name-prefix: zibs-unit-a-
    attributes:
      -
        name: period
        type: u32
        doc: Mean ops, cycles or fetches between samples.
      -
        name: rate
        type: u32
        doc: Steer the period towards so many samples a second on each CPU.
      -
        name: flags
        type: u32
        enum: unit-f
      -
        name: min-latency
        type: u32
        doc: >-
          In cycles. Op keeps loads that are slower (from Zen 5), and Fetch
          keeps fetches at least this slow (from Zen 6).
      -
        name: pmu-type
        type: u32
        doc: The type in sysfs of ibs_op or ibs_fetch.
  -
    name: counter
    name-prefix: zibs-counter-a-
    attributes:
      -
        name: bank
        type: u32
        enum: bank
      -
        name: event
        type: u32
        doc: The event's number, with its bits together.
      -
        name: mask
        type: u32
        doc: The unit mask, with its bits together. For a UMC, RdWrMask.
      -
        name: slice-id
        type: u32
        doc: For the L3, from Zen 3.

operations:
  list:
    -
      name: get-info
      doc: What the module found on this machine.
      attribute-set: zibs
      do:
        reply:
          attributes: [abi-version, hardware, caps, perf-driver]
    -
      name: get-holder
      doc: >-
        Who holds a unit on the first of the CPUs where it is in use. Only a
        session has a pid and a comm.
      attribute-set: zibs
      do:
        request:
          attributes: [unit, cpus]
        reply:
          attributes: [holder, cpu, pid, comm]
    -
      name: configure
      doc: >-
        Makes a new session one that samples, and allocates its rings. The reply
        has the CPUs that have a ring and the flags in force.
      attribute-set: zibs
      do:
        request:
          attributes:
            [session, op, fetch, cpus, flags, ring-bytes, wakeup-bytes, budget, force, stack-bytes]
        reply:
          attributes: [cpus, flags]
    -
      name: add-target
      doc: >-
        Adds one pid, tid or cgroup, before the first start. With no target, a
        session samples every task.
      attribute-set: zibs
      do:
        request:
          attributes: [session, pid, tid, cgroup-fd]
    -
      name: start
      doc: Takes all the hardware that the session needs, or none of it.
      attribute-set: zibs
      do:
        request:
          attributes: [session, force]
    -
      name: stop
      doc: On return the rings and totals are final, until the next start.
      attribute-set: zibs
      do:
        request:
          attributes: [session]
    -
      name: configure-counters
      doc: Makes a new session one that counts, with one ring, that of CPU 0.
      attribute-set: zibs
      do:
        request:
          attributes:
            [session, ring-bytes, interval-us, counter, counter-pmu-type]
        reply:
          attributes: [banks]
