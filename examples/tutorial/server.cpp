// SPDX-License-Identifier: GPL-2.0-or-later
// The main loop of a server, for Documentation/tutorial.md. In each tick it answers some requests,
// and closes the sessions that have been idle for too long. Usage: server [TICKS]
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr size_t session_count = 250000;
constexpr int requests_per_tick = 100;
constexpr uint32_t idle_ticks = 1000;

struct Session {
	std::string user;
	std::string peer;
	uint64_t requests = 1; // 0 if it is closed
	uint32_t digest;
	uint32_t deadline; // the tick in which it expires
	std::array<uint8_t, 112> key;
};

class Server {
public:
	Server();
	// Not inlined, as if they stood in files of their own.
	[[gnu::noinline]] void answer(size_t id, const std::string &request, uint32_t now);
	[[gnu::noinline]] size_t expire(uint32_t now);

private:
	std::vector<Session> sessions = std::vector<Session>(session_count);
};

Server::Server()
{
	for (size_t id = 0; id < session_count; id++)
		sessions[id].deadline = 1 + id % idle_ticks;
}

void Server::answer(size_t id, const std::string &request, uint32_t now)
{
	uint32_t digest = now;

	for (unsigned char byte : request)
		digest = (digest ^ byte) * 16777619;
	sessions[id].requests++;
	sessions[id].digest = digest;
	sessions[id].deadline = now + idle_ticks;
}

size_t Server::expire(uint32_t now)
{
	size_t closed = 0;

	for (size_t id = 0; id < session_count; id++) {
		if (sessions[id].deadline == now) {
			sessions[id].requests = 0;
			closed++;
		}
	}
	return closed;
}

int main(int argc, char **argv)
{
	uint32_t ticks = argc > 1 ? std::stoul(argv[1]) : 1000;
	std::string request(4000, 'x');
	size_t closed = 0;
	Server server;

	for (uint32_t now = 1; now <= ticks; now++) {
		for (int i = 0; i < requests_per_tick; i++)
			server.answer(random() % session_count, request, now);
		closed += server.expire(now);
	}
	std::printf("%u ticks, %zu sessions expired\n", ticks, closed);
}
