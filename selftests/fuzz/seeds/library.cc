// SPDX-License-Identifier: GPL-2.0-or-later
// A seed with the shapes of a library's containers. The real headers would make it too large.
namespace std {
template <typename A, typename B> struct pair {
	A first;
	B second;
};

template <typename T> struct __buffer {
	alignas(T) unsigned char bytes[sizeof(T)];
};

struct _Hash_node_base {
	_Hash_node_base *next;
};

template <typename T> struct _Hash_node : _Hash_node_base {
	__buffer<T> storage;
};

template <typename T> struct table {
	struct {
		_Hash_node_base **buckets;
		T *begin, *end;
	} inner;

	T &at(long key)
	{
		return *(T *)&static_cast<_Hash_node<T> *>(inner.buckets[key]->next)->storage;
	}
};
} // namespace std

struct order {
	order *left, *right;
	long count;
};

static std::table<std::pair<const long, order> > orders;

static __attribute__((noinline)) long count_of(decltype(orders) &table, long key)
{
	order &found = table.at(key).second;

	return (key ? found.left : found.right)->count + table.inner.end[-1].first;
}

int main(int count, char **)
{
	asm volatile("" : "+m"(orders));
	return (int)count_of(orders, count);
}
