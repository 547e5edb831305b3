/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Every field, defined once. fields.c includes this for the getters, for what describes them and
 * for the registers. To add a field, add its row here and its name to the end of enum zibs_field,
 * then run the unit tests, which print the row that Documentation/reference/fields.md needs.
 *
 *   FIELD(id, name, type, unit, help, rules)
 *
 * A rule is OP, FETCH, FOREIGN or ANY, with a condition and the value that holds under it, both in
 * terms of the sample s. Where no rule holds, the field is unknown.
 */

/* clang-format off */
FIELD(TIME, "time", NUMBER, "ns",
      "When the sample was taken, on the monotonic clock",
      ANY(!(s->flags & ZIBS_SAMPLE_NO_TIME), s->time_ns))
FIELD(PERIOD, "period", NUMBER, NULL,
      "The ops, cycles, fetches or nanoseconds that the sample stands for",
      ANY(s->period, s->period))
FIELD(CPU, "cpu", NUMBER, NULL,
      "The logical CPU",
      ANY(!(s->flags & ZIBS_SAMPLE_NO_CPU), s->cpu))
FIELD(CORE, "core", NUMBER, NULL,
      "The CPU's core, numbered through the machine; SMT siblings share one",
      ANY(place(s)->core >= 0, place(s)->core))
FIELD(CCX, "ccx", NUMBER, NULL,
      "The CPU's core complex: the cores that share an L3 cache",
      ANY(place(s)->ccx >= 0, place(s)->ccx))
FIELD(NODE, "node", NUMBER, NULL,
      "The CPU's NUMA node",
      ANY(place(s)->node >= 0, place(s)->node))
FIELD(SOCKET, "socket", NUMBER, NULL,
      "The CPU's socket",
      ANY(place(s)->socket >= 0, place(s)->socket))
FIELD(PID, "pid", NUMBER, NULL,
      "The process",
      ANY(!(s->flags & ZIBS_SAMPLE_NO_TASK), s->pid))
FIELD(TID, "tid", NUMBER, NULL,
      "The thread",
      ANY(!(s->flags & ZIBS_SAMPLE_NO_TASK), s->tid))
FIELD(IP, "ip", ADDRESS, NULL,
      "The sampled instruction; for Fetch the fetched address, which may lie inside an instruction or never execute. Unknown where the hardware marks it invalid",
      ANY(!(s->flags & ZIBS_SAMPLE_NO_IP), s->ip))
FIELD(KERNEL, "kernel", FLAG, NULL,
      "The sample is of kernel code",
      ANY((s->flags & (ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_KERNEL)) != ZIBS_SAMPLE_NO_IP,
	  !!(s->flags & ZIBS_SAMPLE_KERNEL)))
FIELD(GUEST, "guest", FLAG, NULL,
      "A KVM guest was running, so addresses may be the guest's",
      ANY(!(s->flags & ZIBS_SAMPLE_NO_TASK), !!(s->flags & ZIBS_SAMPLE_GUEST)))

FIELD(LOAD, "load", FLAG, NULL,
      "The op reads memory",
      OP(has_reg(s, ZIBS_OP_DATA3), bits(s, OP_LD_OP))
      FOREIGN(zibs_foreign_load(s) >= 0, zibs_foreign_load(s)))
FIELD(STORE, "store", FLAG, NULL,
      "The op writes memory; one op can both load and store",
      OP(has_reg(s, ZIBS_OP_DATA3), bits(s, OP_ST_OP))
      FOREIGN(zibs_foreign_store(s) >= 0, zibs_foreign_store(s)))
FIELD(DATA_ADDR, "data_addr", ADDRESS, NULL,
      "The virtual address of a load or store, where the hardware marks it valid",
      OP(op_has_lin_addr(s) && has_reg(s, ZIBS_OP_LIN_ADDR), s->regs[ZIBS_OP_LIN_ADDR])
      FOREIGN(s->regs[ZIBS_FOREIGN_ADDR], s->regs[ZIBS_FOREIGN_ADDR]))
FIELD(PHYS_ADDR, "phys_addr", ADDRESS, NULL,
      "The physical address of a load, store or fetch, without the encryption bit, where it is valid and was not withheld",
      OP(op_has_phys_addr(s) && phys_addr(s, ZIBS_OP_PHYS_ADDR), phys_addr(s, ZIBS_OP_PHYS_ADDR))
      FETCH(fetch_translated(s) && phys_addr(s, ZIBS_FETCH_PHYS_ADDR),
	    phys_addr(s, ZIBS_FETCH_PHYS_ADDR))
      FOREIGN(s->regs[ZIBS_FOREIGN_PHYS_ADDR], s->regs[ZIBS_FOREIGN_PHYS_ADDR]))
FIELD(WIDTH, "width", NUMBER, "bytes",
      "The size of a load or store",
      OP(op_width(s), op_width(s)))
FIELD(L1_MISS, "l1_miss", FLAG, NULL,
      "A cacheable load or store missed the L1 data cache; for Fetch, the same as icache_miss",
      OP(op_cacheable(s), bits(s, OP_DC_MISS))
      FETCH(fetch_has_icache_miss(s), bits(s, FETCH_IC_MISS))
      FOREIGN(zibs_foreign_l1_miss(s) >= 0, zibs_foreign_l1_miss(s)))
FIELD(L2_MISS, "l2_miss", FLAG, NULL,
      "Of a load or store that missed L1, or of a completed fetch: it missed the L2 cache. Erratum 1293 hides some",
      OP(op_miss_described(s), bits(s, OP_L2_MISS))
      FETCH(fetch_described(s) && bits(s, FETCH_COMP), bits(s, FETCH_L2_MISS)))
FIELD(LEVEL, "level", CHOICE(level_names), NULL,
      "What served a load or store. Past L2 the hardware names a source for loads only. Erratum 1293 hides some",
      OP(op_level(s) != NO_LEVEL, op_level(s))
      FOREIGN(zibs_foreign_level(s) >= 0, zibs_foreign_level(s)))
FIELD(REMOTE, "remote", FLAG, NULL,
      "Of a load with a source past L2: it was served by another NUMA node",
      OP(op_source(s), bits(s, OP_RMT_NODE))
      FOREIGN(zibs_foreign_remote(s) >= 0, zibs_foreign_remote(s)))
FIELD(HITM, "hitm", FLAG, NULL,
      "Of a load served by a cache past L2: the line was in the modified state. On AMD that includes lines that this core wrote and evicted, so it is no sign of sharing. Not on Zen 3",
      OP(op_has_hit_state(s), !bits(s, OP_CACHE_HIT_ST))
      FOREIGN(zibs_foreign_hitm(s) >= 0, zibs_foreign_hitm(s)))
FIELD(MISS_LATENCY, "miss_latency", NUMBER, "cycles",
      "From a load's L1 miss until its data came. Unknown for hits, stores, prefetches and uncached loads",
      OP(op_missed_l1(s) && bits(s, OP_LD_OP) && !bits(s, OP_SW_PF), bits(s, OP_DC_MISS_LAT)))
FIELD(TLB, "tlb", CHOICE(tlb_names), NULL,
      "Where the translation was found, for a load or store with a valid address and for a fetch",
      OP(op_has_tlb(s), tlb_level(s, OP_L1_TLB_MISS, OP_L2_TLB_MISS))
      FETCH(fetch_described(s), tlb_level(s, FETCH_L1_TLB_MISS, FETCH_L2_TLB_MISS))
      FOREIGN(zibs_foreign_tlb(s) >= 0, zibs_foreign_tlb(s)))
FIELD(PAGE_SIZE, "page_size", NUMBER, "bytes",
      "The size of the TLB entry, which may differ from the page table's. Before Zen 5, unknown for a load or store that missed both TLBs",
      OP(op_page_size(s), op_page_size(s))
      FETCH(fetch_page_size(s), fetch_page_size(s))
      FOREIGN(s->regs[ZIBS_FOREIGN_PAGE_SIZE], s->regs[ZIBS_FOREIGN_PAGE_SIZE]))

FIELD(BRANCH, "branch", FLAG, NULL,
      "The op is a branch, call or return",
      OP(has_reg(s, ZIBS_OP_DATA), bits(s, OP_BRN_RET)))
FIELD(TAKEN, "taken", FLAG, NULL,
      "Of a branch: it was taken",
      OP(bits(s, OP_BRN_RET), bits(s, OP_BRN_TAKEN)))
FIELD(MISPREDICTED, "mispredicted", FLAG, NULL,
      "Of a branch: it was mispredicted",
      OP(bits(s, OP_BRN_RET), bits(s, OP_BRN_MISP)))
FIELD(TARGET, "target", ADDRESS, NULL,
      "Where a branch went: if it was not taken, the next instruction",
      OP(bits(s, OP_BRN_RET) && s->regs[ZIBS_OP_BR_TARGET] && has_cap(s, ZIBS_CAP_BRANCH_TARGET),
	 s->regs[ZIBS_OP_BR_TARGET]))
FIELD(TAG_TO_RETIRE, "tag_to_retire", NUMBER, "cycles",
      "From the op's dispatch to its retirement",
      OP(has_reg(s, ZIBS_OP_DATA), bits(s, OP_TAG_TO_RET)))
FIELD(COMPLETION_TO_RETIRE, "completion_to_retire", NUMBER, "cycles",
      "From the op's completion to its retirement: its wait for older ops",
      OP(has_reg(s, ZIBS_OP_DATA), bits(s, OP_COMP_TO_RET)))

FIELD(FETCH_LATENCY, "fetch_latency", NUMBER, "cycles",
      "From the start of a fetch until it was delivered or aborted. Zen 5 gives 0 for a hit",
      FETCH(fetch_described(s), bits(s, FETCH_LAT)))
FIELD(FETCH_KILLED, "fetch_killed", FLAG, NULL,
      "The fetch was dropped before it reached the TLB or the cache; it has no latency and no miss flags",
      FETCH(fetch_has_status(s), fetch_killed(s)))
FIELD(ICACHE_MISS, "icache_miss", FLAG, NULL,
      "The fetch missed the L1 instruction cache. Erratum 1238 hides it",
      FETCH(fetch_has_icache_miss(s), bits(s, FETCH_IC_MISS)))
FIELD(OP_CACHE_MISS, "op_cache_miss", FLAG, NULL,
      "The fetch missed the op cache. From Zen 4",
      FETCH(fetch_described(s) && has_cap(s, ZIBS_CAP_ZEN4), bits(s, FETCH_OC_MISS)))

FIELD(WEIGHT, "weight", NUMBER, NULL,
      "The cost that another tool's recording gives the sample, in that PMU's own terms",
      FOREIGN(has_reg(s, ZIBS_FOREIGN_WEIGHT), s->regs[ZIBS_FOREIGN_WEIGHT]))

FIELD(PREFETCH, "prefetch", FLAG, NULL,
      "Of a load or store: it is a software prefetch",
      OP(op_accesses_memory(s), bits(s, OP_SW_PF)))
FIELD(LOCKED, "locked", FLAG, NULL,
      "Of a load or store: it is part of an atomic instruction",
      OP(op_accesses_memory(s), bits(s, OP_LOCKED))
      FOREIGN(zibs_foreign_locked(s) >= 0, zibs_foreign_locked(s)))
FIELD(MISALIGNED, "misaligned", FLAG, NULL,
      "Of a load or store: its misalignment cost time. The other fields then describe its lower part",
      OP(op_accesses_memory(s), bits(s, OP_MIS_ACC)))
FIELD(UNCACHED, "uncached", FLAG, NULL,
      "Of a load or store: the memory is uncacheable",
      OP(op_accesses_memory(s), bits(s, OP_UC_MEM_ACC)))
FIELD(WRITE_COMBINING, "write_combining", FLAG, NULL,
      "Of a load or store: the memory is write-combining",
      OP(op_accesses_memory(s), bits(s, OP_WC_MEM_ACC)))
FIELD(STREAMING, "streaming", FLAG, NULL,
      "Of a store: it is non-temporal. From Zen 6",
      OP(bits(s, OP_ST_OP) && has_reg(s, ZIBS_OP_DATA2) && has_cap(s, ZIBS_CAP_STREAMING),
	 bits(s, OP_STRM_ST)))
FIELD(JOINED_MISS, "joined_miss", FLAG, NULL,
      "Of an L1 miss: its line was already on its way for an earlier miss",
      OP(op_missed_l1(s), bits(s, OP_NO_MAB_ALLOC)))
FIELD(OPEN_MISSES, "open_misses", NUMBER, NULL,
      "Of an L1 miss: the misses in flight when its line came, itself included. Erratum 1293 hides some",
      OP(op_miss_described(s) && bits(s, OP_OPEN_MEM_REQS), bits(s, OP_OPEN_MEM_REQS)))
FIELD(REMOTE_SOCKET, "remote_socket", FLAG, NULL,
      "Of a load with a source past L2: it was served by another socket. From Zen 6",
      OP(has_cap(s, ZIBS_CAP_STREAMING) && op_source(s), bits(s, OP_RMT_SOCKET)))
FIELD(TLB_REFILL_LATENCY, "tlb_refill_latency", NUMBER, "cycles",
      "How long the L1 TLB took to refill, for a load, store or completed fetch that missed it",
      OP(op_has_tlb_refill(s), bits(s, OP_TLB_REFILL_LAT))
      FETCH(fetch_has_tlb_refill(s), bits(s, FETCH_ITLB_REFILL_LAT)))
FIELD(RETURN, "return", FLAG, NULL,
      "Of a branch: it is a return",
      OP(bits(s, OP_BRN_RET), bits(s, OP_RETURN)))
FIELD(FUSED, "fused", FLAG, NULL,
      "The op is two instructions, such as a compare and its branch. It need not be a branch",
      OP(has_reg(s, ZIBS_OP_DATA) && has_cap(s, ZIBS_CAP_FUSED), bits(s, OP_BRN_FUSE)))
FIELD(MICROCODE, "microcode", FLAG, NULL,
      "The op comes from microcode",
      OP(has_reg(s, ZIBS_OP_DATA), bits(s, OP_MICROCODE)))
FIELD(FETCH_COMPLETED, "fetch_completed", FLAG, NULL,
      "The fetch delivered its bytes, if perhaps on a wrong path",
      FETCH(fetch_has_status(s), bits(s, FETCH_COMP)))
FIELD(L3_MISS, "l3_miss", FLAG, NULL,
      "The fetch missed the L3 cache. From Zen 4",
      FETCH(fetch_described(s) && has_cap(s, ZIBS_CAP_ZEN4), bits(s, FETCH_L3_MISS)))

REGISTER(OP_CTL, "op_ctl", "C001_1033", OP, ZIBS_OP_CTL)
REGISTER(OP_RIP, "op_rip", "C001_1034", OP, ZIBS_OP_RIP)
REGISTER(OP_DATA, "op_data", "C001_1035", OP, ZIBS_OP_DATA)
REGISTER(OP_DATA2, "op_data2", "C001_1036", OP, ZIBS_OP_DATA2)
REGISTER(OP_DATA3, "op_data3", "C001_1037", OP, ZIBS_OP_DATA3)
REGISTER(DC_LIN_ADDR, "dc_lin_addr", "C001_1038", OP, ZIBS_OP_LIN_ADDR)
REGISTER(DC_PHYS_ADDR, "dc_phys_addr", "C001_1039", OP, ZIBS_OP_PHYS_ADDR)
REGISTER(BR_TARGET, "br_target", "C001_103B", OP, ZIBS_OP_BR_TARGET)
REGISTER(FETCH_CTL, "fetch_ctl", "C001_1030", FETCH, ZIBS_FETCH_CTL)
REGISTER(FETCH_LIN_ADDR, "fetch_lin_addr", "C001_1031", FETCH, ZIBS_FETCH_LIN_ADDR)
REGISTER(FETCH_PHYS_ADDR, "fetch_phys_addr", "C001_1032", FETCH, ZIBS_FETCH_PHYS_ADDR)
REGISTER(FETCH_EXTD_CTL, "fetch_extd_ctl", "C001_103C", FETCH, ZIBS_FETCH_EXTD_CTL)
/* clang-format on */
