// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: allocations SCENE [READS]
 *
 * Each owner of a block asks for a size of its own, and touch<SIZE>() touches only that owner's
 * blocks; touch<0>() touches what has no known owner. With READS, it reads the block that often.
 * Without, it prints a sample as IBS might have taken it, and the truth about it:
 *
 *	PID TIME_NS ADDRESS SIZE OFFSET [RETURN_ADDRESS...]
 */
#include <alloca.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <execinfo.h>
#include <malloc.h>
#include <new>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noipa))

constexpr size_t page = 4096;
constexpr std::align_val_t line{ 64 };
static long reads;

struct block {
	char *start;
	void *callers[64]; /* as libgcc finds them */
	int depth;
};

template <class Allocate> APART static block make(Allocate allocate)
{
	block made = { static_cast<char *>(allocate()) };

	made.depth = reads ? 0 : backtrace(made.callers, 64);
	return made;
}

/* Return: the time, well apart from the calls before and after. */
static long long quiet_moment()
{
	using namespace std::chrono;
	auto pause = [] {
		for (auto end = steady_clock::now() + 50us; steady_clock::now() < end;)
			continue;
		return steady_clock::now();
	};
	auto moment = pause();

	pause();
	return nanoseconds(moment.time_since_epoch()).count();
}

static void print_sample(const block &made, size_t size, size_t offset)
{
	char text[2048];
	int length = sprintf(text, "%d %lld %zu %zu %zu", getpid(), quiet_moment(),
			     size_t(made.start + offset), size, offset);

	for (int i = 1; i < made.depth; i++)
		length += sprintf(text + length, " %zu", size_t(made.callers[i]));
	text[length++] = '\n';
	if (write(STDOUT_FILENO, text, length) != length)
		exit(1);
}

template <size_t Size> APART static void touch(const block &made, size_t offset = Size - 1)
{
	const volatile char *byte = made.start + offset;

	if (!reads)
		print_sample(made, Size, offset);
	for (long left = Size ? reads : 0; left; left--)
		(void)*byte;
}

/* The calls may use the names `size` and `p`. */
#define OWN(Size, allocate, release)                        \
	do {                                                \
		constexpr size_t size = Size;               \
		block made = make([] { return allocate; }); \
		char *p = made.start;                       \
                                                            \
		touch<size>(made);                          \
		release;                                    \
		touch<0>(made, size - 1);                   \
	} while (0)

static void *posix_aligned(size_t size)
{
	void *p;

	return posix_memalign(&p, 64, size) ? nullptr : p;
}

static void *map(size_t size, void *at = nullptr)
{
	return mmap(at, size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

/* Neighbouring sizes get the same address, so each is the next owner of the one before. */
static void calls()
{
	OWN(41, malloc(size), free(p));
	OWN(42, calloc(size / 2, 2), free(p));
	OWN(43, realloc(malloc(8), size), free(realloc(p, 1 << 20)));
	OWN(44, reallocarray(nullptr, size / 4, 4), free(p));
	OWN(45, memalign(64, size), free(p));
	OWN(46, posix_aligned(size), free(p));
	OWN(47, valloc(size), free(p));
	OWN(64, aligned_alloc(64, size), free(p));
	OWN(2001, malloc(size), free(p));
	OWN(2002, malloc(size), free(p));
	OWN(4000001, malloc(size), free(p));
	OWN(4000002, malloc(size), free(p));
	OWN(81, operator new(size), operator delete(p));
	OWN(82, operator new[](size), operator delete[](p));
	OWN(83, operator new(size), operator delete(p, size));
	OWN(84, operator new[](size), operator delete[](p, size));
	OWN(85, operator new(size, std::nothrow), operator delete(p, std::nothrow));
	OWN(86, operator new[](size, std::nothrow), operator delete[](p, std::nothrow));
	OWN(128, operator new(size, line), operator delete(p, line));
	OWN(192, operator new[](size, line), operator delete[](p, line));
	OWN(256, operator new(size, line), operator delete(p, size, line));
	OWN(320, operator new[](size, line), operator delete[](p, size, line));
	OWN(384, operator new(size, line, std::nothrow), operator delete(p, line, std::nothrow));
	OWN(448, operator new[](size, line, std::nothrow),
		 operator delete[](p, line, std::nothrow));
	try {
		operator delete(make([] { return operator new(1UL << 60); }).start);
	} catch (const std::bad_alloc &) {
		OWN(87, operator new(size), operator delete(p));
	}
}

static void mappings()
{
	block whole = make([] { return map(8 * page); });
	block part = make([&] { return map(page, whole.start + 5 * page); });

	munmap(whole.start + 2 * page, 1);
	touch<8 * page>(whole, page);
	touch<0>(whole, 3 * page - 1);
	touch<8 * page>(whole, 3 * page);
	touch<page>(part);
	touch<8 * page>(whole);
	OWN(9 * page, mremap(map(page), page, size, MREMAP_MAYMOVE), munmap(p, size));
}

static void threads()
{
	for (int round = 0; round < 3; round++) {
		block passed;

		std::thread([&] { passed = make([] { return malloc(101); }); }).join();
		touch<101>(passed);
		std::thread([&] {
			free(passed.start);
			touch<0>(passed, 100);
			OWN(102, malloc(size), free(p));
		}).join();
	}
}

/* Parent and child give one address to two new owners. Then the child runs another scene. */
static void processes(char **argv)
{
	block shared = make([] { return malloc(201); });
	char gate, scene[] = "mappings";
	int freed[2];

	if (pipe(freed))
		exit(1);
	if (fork()) {
		free(shared.start);
		touch<202>(make([] { return malloc(202); }));
		close(freed[1]);
		wait(nullptr);
		return;
	}
	close(freed[1]);
	if (read(freed[0], &gate, 1))
		exit(1);
	touch<201>(shared);
	free(shared.start);
	touch<203>(make([] { return malloc(203); }));
	argv[1] = scene;
	execv(argv[0], argv);
}

/* Frames of a fixed size alternate with frames of a size that changes. */
APART static void descend(int depth, size_t bytes);

APART static void descend_with_buffer(int depth, size_t bytes)
{
	volatile char *buffer = static_cast<char *>(alloca(bytes));

	descend(depth, bytes);
	*buffer = 0;
}

static void descend(int depth, size_t bytes)
{
	if (depth) {
		descend_with_buffer(depth - 1, bytes);
	} else {
		OWN(301, malloc(size), free(p));
		OWN(30001, malloc(size), free(p));
	}
	__asm__ volatile("" ::: "rbp");
}

/* The coroutine's stack ends at a page that cannot be read. */
static void stacks()
{
	char *stack = static_cast<char *>(map(65 * page));
	ucontext_t caller, coroutine;

	for (size_t bytes : { 100000, 16, 3000 })
		descend(5, bytes);
	descend(100, 16);
	mprotect(stack + 64 * page, page, PROT_NONE);
	getcontext(&coroutine);
	coroutine.uc_stack = { stack, 0, 64 * page };
	coroutine.uc_link = &caller;
	makecontext(
		&coroutine, [] { descend(1, 16); }, 0);
	swapcontext(&caller, &coroutine);
}

/* For a channel that has room for no more than some thousand small blocks. */
static void flood()
{
	block kept = make([] { return malloc(401); });
	block reused = make([] { return malloc(501); });

	for (int i = 0; i < 2500; i++) {
		void *volatile pair[] = { malloc(16), malloc(16) };

		free(pair[0]);
		free(pair[1]);
	}
	free(reused.start);
	touch<0>(make([] { return malloc(502); }), 0);
	touch<401>(kept);
	OWN(40001, malloc(size), free(p));
}

/* Most blocks of such a loop go unreported. The next owner of their address must not. */
static void fleeting()
{
	for (int i = 0; i < 100000; i++) {
		void *volatile p = malloc(601);

		free(p);
	}
	OWN(602, malloc(size), free(p));
}

/* Where blocks lie within their pages. */
static void addresses()
{
	for (size_t size = 8; size < 1 << 24; size *= 3) {
		std::thread([=] { printf("%zx ", size_t(malloc(size)) % page); }).join();
		printf("%zx %zx\n", size_t(malloc(size)) % page, size_t(new char[size]) % page);
	}
}

int main(int argc, char **argv)
{
	std::string scene = argc > 1 ? argv[1] : "";
	bool all = scene == "all";

	reads = argc > 2 ? atol(argv[2]) : 0;
	if (all || scene == "calls")
		calls();
	if (all || scene == "mappings")
		mappings();
	if (all || scene == "threads")
		threads();
	if (all || scene == "stacks")
		stacks();
	if (all || scene == "processes")
		processes(argv);
	if (scene == "fleeting")
		fleeting();
	if (scene == "flood")
		flood();
	if (scene == "addresses")
		addresses();
}
