// SPDX-License-Identifier: GPL-2.0-or-later
/* odd_frames MODE: spends a fifth of a second in spin() or bare_spin(), under frames that are hard
 * to unwind. */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "workload.h"

#define FUNCTION static __attribute__((noinline, noipa))
/* After a call, this keeps it from becoming a jump. */
#define STAY() __asm__ volatile("")
#define ROUNDS 1000000
#define LARGE_FRAME_BYTES 100000

/* Neither has unwinding rules. The first uses rbp as its counter; the second is a frame around a
 * call. */
void bare_spin(unsigned long rounds);
void bare_call(void (*function)(void));
__asm__(".text\n"
	".type bare_spin, @function\n"
	"bare_spin: push %rbx; push %rbp; sub $24, %rsp; mov %rdi, %rbp\n"
	"1: dec %rbp; jnz 1b\n"
	"add $24, %rsp; pop %rbp; pop %rbx; ret\n"
	".size bare_spin, . - bare_spin\n"
	".type bare_call, @function\n"
	"bare_call: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
	"bare_call_end: .size bare_call, . - bare_call\n"
	"trampoline: sub $8, %rsp; call *%rdi; add $8, %rsp; ret\n"
	"trampoline_end:\n");
extern const char bare_call_end[], trampoline[], trampoline_end[];

FUNCTION void spin(void)
{
	for (volatile unsigned long i = 0; i < ROUNDS; i++)
		;
}

FUNCTION void in_assembly(void)
{
	bare_spin(ROUNDS);
	STAY();
}

FUNCTION void under_assembly(void)
{
	bare_call(spin);
	STAY();
}

static void (*generated)(void (*function)(void));

static void generate(const void *start, const char *end)
{
	if (generated)
		return;
	generated = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(generated, start, end - (const char *)start);
}

FUNCTION void under_jit(void)
{
	generate(bare_call, bare_call_end);
	generated(spin);
	STAY();
}

/* Such a frame is known only in a program that is named as Python's interpreter is. */
FUNCTION void under_trampoline(void)
{
	generate(trampoline, trampoline_end);
	generated(spin);
	STAY();
}

/* No copy is that long. Asking for its frame's address gives a function a frame pointer. */
FUNCTION void framed_giant(void)
{
	void *volatile room[LARGE_FRAME_BYTES / sizeof(void *)];

	room[0] = __builtin_frame_address(0);
	spin();
	room[1] = room[0];
}

FUNCTION void under_framed_giant(void)
{
	void *volatile frame = __builtin_frame_address(0);

	framed_giant();
	(void)frame;
}

FUNCTION void giant(void)
{
	volatile char room[LARGE_FRAME_BYTES];

	room[0] = 0;
	spin();
	room[1] = room[0];
}

FUNCTION void in_child(void)
{
	if (!fork()) {
		spin();
		_exit(0);
	}
	wait(NULL);
}

static double cpu_seconds(void)
{
	struct rusage own, children;

	getrusage(RUSAGE_SELF, &own);
	getrusage(RUSAGE_CHILDREN, &children);
	return (double)(own.ru_utime.tv_sec + children.ru_utime.tv_sec) +
	       1e-6 * (double)(own.ru_utime.tv_usec + children.ru_utime.tv_usec);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*work)(void);
	} modes[] = {
		{ "in_assembly", in_assembly },
		{ "under_assembly", under_assembly },
		{ "under_jit", under_jit },
		{ "under_trampoline", under_trampoline },
		{ "under_framed_giant", under_framed_giant },
		{ "giant", giant },
		{ "in_child", in_child },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		while (cpu_seconds() < 0.2)
			modes[i].work();
		return 0;
	}
	errx(2, "usage: odd_frames MODE, which is the name of a function that main() calls");
}
