// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "validate/workload.h"

#define MULTIPLIER 0x5851f42dU /* of the programs' random sequence */
#define WARM_UP_NS (10 * NSEC_PER_MSEC)
#define JUMP_BYTES 5
#define TRAP_BYTE 0xcc

static const uint8_t leave[] = { 0x4c, 0x89, 0xc0, 0xc5, 0xf8, 0x77, 0xc3 }; /* return r8 */

/*
 * A walk has @count places @stride apart; or it covers about @eighths / 8 of the cache at @level.
 * Without a program it is a chain of @count jumps. The counts of pages are beyond every Zen's L1
 * TLBs (96 entries at most) and within, or well beyond, its L2 TLBs (512 to 4,096).
 */
static const struct recipe {
	const char *name;
	const struct step *program;
	enum backing backing;
	uint32_t stride;
	uint32_t count;
	uint8_t level;
	uint8_t eighths;
} recipes[WORK_COUNT] = {
	[WORK_ADDS] = { "adds", program_adds, BACKING_SMALL, LINE_BYTES, 1 },
	[WORK_MIX] = { "mix", program_mix, BACKING_SMALL, 1, PAGE_BYTES },
	[WORK_MICROCODE] = { "microcode", program_microcode, BACKING_SMALL, LINE_BYTES, 1 },
	[WORK_SYSCALLS] = { "syscalls", program_syscalls, BACKING_SMALL, LINE_BYTES, 1 },
	[WORK_L1] = { "l1-walk", program_load_walk, BACKING_SMALL, LINE_BYTES, 64 },
	[WORK_L2] = { "l2-walk", program_load_walk, BACKING_ANY, LINE_BYTES, .level = 2,
		      .eighths = 4 },
	[WORK_L3] = { "l3-walk", program_load_walk, BACKING_ANY, LINE_BYTES, .level = 2,
		      .eighths = 32 },
	[WORK_DRAM] = { "dram-walk", program_load_walk, BACKING_ANY, LINE_BYTES, .level = 3,
			.eighths = 32 },
	[WORK_DRAM_STORES] = { "store-walk", program_store_walk, BACKING_ANY, LINE_BYTES,
			       .level = 2, .eighths = 64 },
	[WORK_ONE_LINE] = { "one-line", program_load_walk, BACKING_SMALL, LINE_BYTES, 1 },
	[WORK_L2_TLB] = { "l2-tlb-walk", program_load_walk, BACKING_ZERO_PAGE, PAGE_BYTES, 512 },
	[WORK_PAST_TLB] = { "page-walk", program_load_walk, BACKING_ZERO_PAGE, PAGE_BYTES, 16384 },
	[WORK_2M_PAGE] = { "2m-page", program_load_walk, BACKING_2M, LINE_BYTES, 64 },
	[WORK_1G_PAGE] = { "1g-page", program_load_walk, BACKING_1G, LINE_BYTES, 64 },
	/* More jumps than Zen 4's loop buffer holds, in fewer lines than any L1 cache. */
	[WORK_NEAR_JUMPS] = { "near-jumps", NULL, BACKING_SMALL, 3 * LINE_BYTES, 256 },
	[WORK_2M_JUMPS] = { "2m-jumps", NULL, BACKING_2M, 3 * LINE_BYTES, 256 },
	[WORK_FAR_JUMPS] = { "far-jumps", NULL, BACKING_SMALL, PAGE_BYTES + LINE_BYTES, 4096 },
	[WORK_FLUSH] = { "flush", program_flush, BACKING_SMALL, LINE_BYTES, 1 },
};

static bool cpu_can_run(const struct step *step)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512f"))
		return true;
#endif
	return !(step->traits & STEP_AVX512);
}

static uint8_t *emit(struct workload *workload, uint8_t *at, const struct step *steps)
{
	for (const struct step *step = steps; step->text; step++) {
		for (int i = 0; i < MAX(step->repeat, 1) && cpu_can_run(step); i++) {
			struct site site = { .step = step, .address = (uintptr_t)at };

			g_array_append_val(workload->sites, site);
			workload->length += step->traits & STEP_DEAD ? 0 : 1 + step->reruns;
			at = mempcpy(at, step->bytes, step->size);
		}
	}
	return at;
}

/* Fills in the branch that ends at @end. */
static void aim(uint8_t *end, const uint8_t *target)
{
	int32_t displacement = (int32_t)(target - end);

	memcpy(end - sizeof(displacement), &displacement, sizeof(displacement));
}

static void close_loop(struct workload *workload, uint8_t *at)
{
	at = emit(workload, at, program_loop);
	aim(at, workload->code.start);
	memcpy(at, leave, sizeof(leave));
}

static int build_program(struct workload *workload, const struct step *program,
			 struct zibs_error *err)
{
	int ret = buffer_map(&workload->code, PAGE_BYTES, BACKING_SMALL, err);
	struct site *sites;

	if (ret)
		return ret;
	close_loop(workload, emit(workload, workload->code.start, program));
	sites = &g_array_index(workload->sites, struct site, 0);
	for (int i = 0; i < (int)workload->sites->len; i++)
		sites[i].target = sites[sites[i].step->to ? i + sites[i].step->to : 0].address;
	return 0;
}

/* One jump to a line, each to the next in the random sequence, which returns to 0 at its end. */
static int build_chain(struct workload *workload, const struct recipe *recipe,
		       struct zibs_error *err)
{
	int ret = buffer_map(&workload->code, (size_t)recipe->count * recipe->stride,
			     recipe->backing, err);
	uint8_t *at = workload->code.start;

	if (ret)
		return ret;
	for (uint32_t next = 1; next; next = (next * MULTIPLIER + 1) % recipe->count) {
		uint8_t *target = workload->code.start + (size_t)next * recipe->stride;

		memset(at, TRAP_BYTE, LINE_BYTES);
		*at = 0xe9;
		aim(at + JUMP_BYTES, target);
		at = target;
	}
	close_loop(workload, at);
	g_array_set_size(workload->sites, 0);
	workload->length = recipe->count;
	return 0;
}

static int build_data(struct workload *workload, const struct recipe *recipe, unsigned int cpu,
		      struct zibs_error *err)
{
	size_t size = (size_t)recipe->count * recipe->stride;

	if (recipe->level) {
		size = cache_bytes(cpu, recipe->level) * recipe->eighths / 8;
		if (!size)
			return zibs_fail(err, -ENOENT, NULL,
					 "sysfs gives no size for the L%u cache", recipe->level);
		size = 1ULL << g_bit_storage(size - 1);
	}
	workload->mask = size - 1;
	return buffer_map(&workload->data, MAX(size, PAGE_BYTES), recipe->backing, err);
}

void workload_warm_up(struct workload *workload)
{
	uint64_t instructions = workload->length * (workload->mask / workload->stride + 1);
	uint64_t elapsed_ns = 0;

	workload_run(workload, instructions);
	for (instructions = workload->length; elapsed_ns < WARM_UP_NS; instructions *= 2) {
		uint64_t start_ns = zibs_now_ns();
		uint64_t ran = workload_run(workload, instructions);

		elapsed_ns = zibs_now_ns() - start_ns + 1;
		workload->per_second =
			MAX(workload->per_second, (double)ran * NSEC_PER_SEC / (double)elapsed_ns);
	}
}

static int build(struct workload *workload, const struct recipe *recipe, unsigned int cpu,
		 struct zibs_error *err)
{
	int ret = recipe->program ? build_program(workload, recipe->program, err) :
				    build_chain(workload, recipe, err);

	if (ret)
		return ret;
	if (mprotect(workload->code.start, workload->code.size, PROT_READ | PROT_EXEC))
		return zibs_fail(err, -errno, "let zibs make memory executable (SELinux: execmem)",
				 "cannot run generated code: %s", strerror(errno));
	return recipe->program ? build_data(workload, recipe, cpu, err) : 0;
}

struct workload *workload_new(enum workload_id id, unsigned int cpu, struct zibs_error *err)
{
	struct workload *workload = g_new0(struct workload, 1);

	workload->name = recipes[id].name;
	workload->stride = recipes[id].stride;
	workload->sites = g_array_new(FALSE, FALSE, sizeof(struct site));
	if (build(workload, &recipes[id], cpu, err)) {
		workload_free(workload);
		return NULL;
	}
	return workload;
}

void workload_free(struct workload *workload)
{
	if (!workload)
		return;
	buffer_unmap(&workload->code);
	buffer_unmap(&workload->data);
	g_array_unref(workload->sites);
	g_free(workload);
}

uint64_t workload_run(struct workload *workload, uint64_t instructions)
{
	uint64_t (*loop)(uint8_t *, uint64_t, uint64_t, uint64_t, uint64_t) =
		(void *)workload->code.start;
	uint64_t iterations = MAX(instructions / workload->length, 1);

	workload->state = loop(workload->data.start, iterations, workload->mask, workload->stride,
			       workload->state);
	return iterations * workload->length;
}
