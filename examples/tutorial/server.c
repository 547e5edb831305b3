// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The main loop of a server, for Documentation/tutorial.md. In each tick it answers some requests,
 * and closes the sessions that have been idle for too long. Usage: server [TICKS]
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SESSIONS 250000
#define REQUESTS_PER_TICK 100
#define REQUEST_BYTES 4000
#define IDLE_TICKS 1000

struct session {
	char user[64];
	char peer[48];
	uint64_t requests; /* 0 if it is closed */
	uint32_t digest;
	uint32_t deadline; /* the tick in which it expires */
	unsigned char key[64];
};

static struct session *sessions;
static unsigned char request[REQUEST_BYTES];

/* Not inlined, as if they stood in files of their own. */
static __attribute__((noinline)) void answer(size_t id, uint32_t now)
{
	uint32_t digest = now;

	for (size_t i = 0; i < REQUEST_BYTES; i++)
		digest = (digest ^ request[i]) * 16777619;
	sessions[id].requests++;
	sessions[id].digest = digest;
	sessions[id].deadline = now + IDLE_TICKS;
}

static __attribute__((noinline)) size_t expire(uint32_t now)
{
	size_t closed = 0;

	for (size_t id = 0; id < SESSIONS; id++) {
		if (sessions[id].deadline == now) {
			sessions[id].requests = 0;
			closed++;
		}
	}
	return closed;
}

int main(int argc, char **argv)
{
	uint32_t ticks = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 1000;
	size_t closed = 0;

	sessions = calloc(SESSIONS, sizeof(*sessions));
	if (!sessions) {
		perror("server");
		return EXIT_FAILURE;
	}
	for (size_t id = 0; id < SESSIONS; id++) {
		sessions[id].requests = 1;
		sessions[id].deadline = 1 + id % IDLE_TICKS;
	}
	for (size_t i = 0; i < REQUEST_BYTES; i++)
		request[i] = (unsigned char)random();
	for (uint32_t now = 1; now <= ticks; now++) {
		for (int i = 0; i < REQUESTS_PER_TICK; i++)
			answer((size_t)random() % SESSIONS, now);
		closed += expire(now);
	}
	printf("%u ticks, %zu sessions expired\n", ticks, closed);
	free(sessions);
	return 0;
}
