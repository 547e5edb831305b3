// SPDX-License-Identifier: GPL-2.0-or-later
// Visits objects in C++'s containers. `judge` describes the arguments and the log.
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <unistd.h>
#include <unordered_map>
#include <vector>

// A static function may lose its parameters to the optimizer, and an inlined one its variables.
#ifdef INLINE
#define VISIT static inline __attribute__((always_inline))
#else
#define VISIT static __attribute__((noinline))
#endif

struct Particle { double x; char name[112]; double mass; };
struct Order { long id; char note[120]; long qty; };
struct Session { long hits; char token[200]; long bytes; };
struct Widget { long id; char label[120]; long weight; };
struct Job { long id; char text[88]; long cost; };
struct Event { long time; char text[48]; long size; };
struct Packet { long port; char text[48]; long length; };
struct Slot { long key; char text[40]; long value; };
struct Tree { std::unique_ptr<Tree> left, right; char text[64]; long key; };

class Graph {
public:
	std::vector<std::vector<int> > edges;
	std::vector<float> ranks;
};

using Indexes = std::vector<int>;

static void *last_block;
static size_t last_bytes;
static volatile long sink;

__attribute__((noinline)) void *operator new(size_t bytes)
{
	last_bytes = bytes;
	return last_block = malloc(bytes);
}

static void log_objects(const char *kind, const void *first, size_t size, size_t count = 1)
{
	printf("objects %s %lu %zu %zu\n", kind, (unsigned long)first, size, count);
}

#define LOG_MEMBER(type, member) \
	printf("part " #type " %zu struct " #type "." #member "\n", offsetof(type, member))
#define LOG_STRUCT(type, a, b, c) (LOG_MEMBER(type, a), LOG_MEMBER(type, b), LOG_MEMBER(type, c))

static void log_parts()
{
	LOG_STRUCT(Particle, x, name, mass);
	LOG_STRUCT(Order, id, note, qty);
	LOG_STRUCT(Session, hits, token, bytes);
	LOG_STRUCT(Widget, id, label, weight);
	LOG_STRUCT(Job, id, text, cost);
	LOG_STRUCT(Event, time, text, size);
	LOG_STRUCT(Packet, port, text, length);
	LOG_STRUCT(Slot, key, text, value);
	LOG_STRUCT(Tree, left, right, key);
	puts("part int 0 int\n"
	     "part float 0 float\n"
	     "part row 0 std::vector<int>\n"
	     "part map_node 0 node of std::map<int, Order>\n"
	     "part map_key 0 key of std::map<int, Order>\n"
	     "part set_node 0 node of std::set<long>\n"
	     "part set_key 0 element of std::set<long>\n"
	     "part buckets 0 buckets of std::unordered_map<int, Session>\n"
	     "part hash_node 0 node of std::unordered_map<int, Session>\n"
	     "part hash_key 0 key of std::unordered_map<int, Session>\n"
	     "part list_node 0 node of std::list<Event>\n"
	     "part shared 0 std::shared_ptr<Widget>\n"
	     "part counts 0 control block of std::shared_ptr<Widget>\n"
	     "part unique 0 std::unique_ptr<Job>");
}

// The last block holds @entry, after what the container keeps for itself.
static void log_node(const char *kind, const void *entry)
{
	log_objects(kind, last_block, (const char *)entry - (const char *)last_block);
}

VISIT long gather(const std::vector<Particle> &particles, const Indexes &indexes)
{
	double sum = 0;

	for (int i : indexes)
		sum += particles[i].x * particles[i].mass;
	return (long)sum;
}

VISIT long find_orders(const std::map<int, Order> &orders, const Indexes &indexes)
{
	long sum = 0;

	for (size_t i = 0; i < indexes.size(); i += 2)
		sum += orders.find(indexes[i])->second.qty;
	return sum;
}

VISIT long walk_orders(const std::map<int, Order> &orders)
{
	long sum = 0;

	for (auto it = orders.begin(); it != orders.end(); ++it)
		sum += it->second.qty;
	return sum;
}

VISIT long count_keys(const std::set<long> &keys, const Indexes &indexes)
{
	long sum = 0;

	for (size_t i = 0; i < indexes.size(); i += 4)
		sum += keys.count(indexes[i]);
	return sum;
}

VISIT long find_sessions(std::unordered_map<int, Session> &sessions, const Indexes &indexes)
{
	long sum = 0;

	for (int i : indexes)
		sum += sessions[i].bytes;
	return sum;
}

VISIT long walk_sessions(const std::unordered_map<int, Session> &sessions)
{
	long sum = 0;

	for (const auto &[key, session] : sessions)
		sum += session.bytes;
	return sum;
}

VISIT long share(const std::vector<std::shared_ptr<Widget> > &widgets)
{
	long sum = 0;

	for (auto widget : widgets)
		sum += widget->weight;
	return sum;
}

VISIT long add_costs(const std::vector<std::unique_ptr<Job> > &jobs)
{
	return std::accumulate(jobs.begin(), jobs.end(), 0L,
			       [](long sum, const auto &job) { return sum + job->cost; });
}

VISIT long add_sizes(const std::list<Event> &events)
{
	long sum = 0;

	for (auto it = events.begin(); it != events.end(); it++)
		sum += it->size;
	return sum;
}

VISIT long add_lengths(const std::deque<Packet> &packets, const Indexes &indexes)
{
	long sum = 0;

	for (int i : indexes)
		sum += packets[i].length;
	return sum;
}

VISIT long probe(const std::vector<std::optional<Slot> > &slots, const Indexes &indexes)
{
	long sum = 0;

	for (int i : indexes)
		sum += slots[i]->value;
	return sum;
}

VISIT long descend(const std::unique_ptr<Tree> &root, const Indexes &indexes)
{
	long depth = 0;

	for (size_t i = 0; i < indexes.size(); i += 4)
		for (Tree *at = root.get(); at; depth++)
			at = indexes[i] < at->key ? at->left.get() : at->right.get();
	return depth;
}

VISIT long spread(const Graph &graph, const Indexes &indexes)
{
	float sum = 0;

	for (int i : indexes)
		for (int neighbour : graph.edges[i])
			sum += graph.ranks[neighbour];
	return (long)sum;
}

int main(int argc, char **argv)
{
	int count = atoi(argv[1]), rounds = atoi(argv[2]);
	Indexes indexes(count);
	std::vector<Particle> particles(count);
	std::map<int, Order> orders;
	std::set<long> keys;
	std::unordered_map<int, Session> sessions;
	std::vector<std::shared_ptr<Widget> > widgets(count);
	std::vector<std::unique_ptr<Job> > jobs(count);
	std::list<Event> events;
	std::deque<Packet> packets(count);
	std::vector<std::optional<Slot> > slots(count, Slot{});
	std::unique_ptr<Tree> root;
	Graph graph;

	std::iota(indexes.begin(), indexes.end(), 0);
	std::shuffle(indexes.begin(), indexes.end(), std::minstd_rand(1));
	sessions.reserve(count);
	log_objects("buckets", last_block, last_bytes);
	graph.edges.resize(count);
	graph.ranks.resize(count);
	log_parts();
	log_objects("int", indexes.data(), sizeof(int), count);
	log_objects("Particle", particles.data(), sizeof(Particle), count);
	log_objects("shared", widgets.data(), sizeof(widgets[0]), count);
	log_objects("unique", jobs.data(), sizeof(jobs[0]), count);
	log_objects("row", graph.edges.data(), sizeof(Indexes), count);
	log_objects("float", graph.ranks.data(), sizeof(float), count);
	for (int i : indexes) {
		std::unique_ptr<Tree> *link = &root;

		auto &order = *orders.emplace(i, Order{}).first;
		log_node("map_node", &order);
		log_objects("map_key", &order.first, sizeof(int));
		log_objects("Order", &order.second, sizeof(Order));
		auto &key = *keys.insert(i).first;
		log_node("set_node", &key);
		log_objects("set_key", &key, sizeof(key));
		auto &session = *sessions.emplace(i, Session{}).first;
		log_node("hash_node", &session);
		log_objects("hash_key", &session.first, sizeof(int));
		log_objects("Session", &session.second, sizeof(Session));
		widgets[i] = std::make_shared<Widget>();
		log_node("counts", widgets[i].get());
		log_objects("Widget", widgets[i].get(), sizeof(Widget));
		jobs[i] = std::make_unique<Job>();
		log_objects("Job", jobs[i].get(), sizeof(Job));
		log_node("list_node", &events.emplace_back());
		log_objects("Event", &events.back(), sizeof(Event));
		log_objects("Packet", &packets[i], sizeof(Packet));
		log_objects("Slot", &*slots[i], sizeof(Slot));
		graph.edges[i].assign(3, indexes[i]);
		log_objects("int", graph.edges[i].data(), sizeof(int), 3);
		while (*link)
			link = i < (*link)->key ? &(*link)->left : &(*link)->right;
		*link = std::make_unique<Tree>();
		(*link)->key = i;
		log_objects("Tree", link->get(), sizeof(Tree));
	}
	fflush(stdout);
	if (argc > 3)
		raise(SIGSTOP);
	while (rounds--)
		sink = gather(particles, indexes) + find_orders(orders, indexes) +
		       count_keys(keys, indexes) + find_sessions(sessions, indexes) +
		       share(widgets) + add_costs(jobs) + walk_orders(orders) + add_sizes(events) +
		       add_lengths(packets, indexes) + probe(slots, indexes) +
		       walk_sessions(sessions) + descend(root, indexes) + spread(graph, indexes);
	_exit(0);
}
