// SPDX-License-Identifier: GPL-2.0-or-later
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "case.h"

struct link {
	struct link *next, *previous;
};

struct customer {
	int id;
	struct {
		short zip;
		long street;
	} address;
};

struct order {
	long id;
	struct customer *customer;
	double fees[14];
	struct order *next;
	union {
		long cents;
		double euros;
	} price;
	unsigned int open : 1, urgent : 1;
	struct link link;
};

typedef struct {
	long length;
	double *cells;
	int tail[];
} vector;

struct header {
	long kind, size;
};

struct packet {
	struct header header;
	long payload;
};

struct list {
	char tag[8];
	long items[8];
};

struct order book[1024];
struct order *first;
long counter = 1;
__thread struct customer visitor;
static char pool[4096] __attribute__((aligned(64)));

/* touches: struct order.next +128 */
CASE struct order *walk(struct order *order, long steps)
{
	while (steps--)
		order = order->next;
	return order;
}

/* touches: struct customer.address.street +16; struct order.customer +8; struct order.next +128 */
CASE long chain(struct order *order)
{
	return order->next->customer->address.street;
}

/* touches: struct order.customer +8 */
CASE long element(struct order *orders, int index)
{
	return !orders[index].customer;
}

/* touches: struct order.next +128 */
CASE long induction(struct order *orders, long length)
{
	long total = 0;

	for (long i = 0; i < length; i++)
		total += (long)orders[i].next;
	return total;
}

/* touches: struct order.fees[] +16 */
CASE double member_array(struct order *order, long length)
{
	double total = 0;

	for (long i = 0; i < length; i++)
		total += order->fees[i];
	return total;
}

/* touches: struct order.fees[] +16 */
CASE double two_indexes(struct order *orders, long row, long column)
{
	return orders[row].fees[column];
}

/* touches: struct order.price.{cents|euros} +136; struct order.{open|urgent} +144 */
CASE long overlapping(struct order *order)
{
	order->urgent = 1;
	return order->price.cents;
}

/* touches: double vector.cells[]; vector.cells +8; vector.tail[] +16 */
CASE double arrays(vector *values, long index)
{
	return values->cells[index] + values->tail[index];
}

/* touches: long values[] */
CASE long scalars(const long *values, long index)
{
	return values[index];
}

/* touches: struct order.id +0 */
CASE long container(struct link *link)
{
	struct order *order = (struct order *)((char *)link - offsetof(struct order, link));

	return order->id;
}

static inline __attribute__((always_inline)) long street_of(const void *opaque)
{
	const struct customer *customer = opaque;

	return customer->address.street;
}

/* touches: struct customer.address.street +16 */
CASE long inlined(void *opaque)
{
	return street_of(opaque) + 1;
}

CASE struct customer *same(struct customer *customer)
{
	asm volatile("" : "+r"(customer));
	return customer;
}

/* touches: struct customer.id +0 */
CASE long result(void *opaque)
{
	return same(opaque)->id;
}

/* touches: struct customer.id +0; struct order.customer +8; struct order.id +0; struct order.next
 * +128 */
CASE long switched(struct order *order, long kind)
{
	long total = 0;

	switch (kind) {
	case 0:
		return (long)same(NULL);
	case 1:
		order = order->next;
		__attribute__((fallthrough));
	case 2:
		total += order->id;
		__attribute__((fallthrough));
	case 3:
		return total + order->customer->id;
	case 4:
		return getpid();
	case 5:
		return getppid();
	default:
		return 7;
	}
}

/* touches: struct customer.address.street +16 in book_owner; struct order.next +128 in book */
CASE long globals(long index)
{
	static volatile struct customer book_owner;

	return (long)book[index].next + book_owner.address.street;
}

/* touches: first; struct order.id +0 */
CASE long global_pointer(void)
{
	return first->id;
}

/* touches: counter; stdout */
CASE long copied(void)
{
	return counter + !stdout;
}

/* touches: struct customer.address.street +16 in visitor */
/* may touch: [anon] */
CASE long thread_local_variable(void)
{
	return visitor.address.street;
}

/* touches: struct customer.address.street +16 in pool */
CASE long pooled(struct customer *customer)
{
	return customer->address.street;
}

/* touches: struct customer.id +0 */
CASE long on_the_stack(int id)
{
	struct customer customer;

	customer.id = id;
	return !same(&customer);
}

/* touches: struct packet.{header.size|payload} +8 */
CASE long either_member(struct packet *packet, long which)
{
	return *(volatile long *)(which ? &packet->header.size : &packet->payload);
}

/* From here on, the code cannot tell, or tells something false. */

/* touches: [heap] */
CASE long cast_from_void(void *opaque)
{
	return ((struct order *)opaque)->id;
}

/* touches: [heap] */
CASE long past_the_header(struct header *header)
{
	return ((struct packet *)header)->payload;
}

/* touches: [heap] */
CASE long array_past_the_header(struct header *header, long index)
{
	return ((struct link *)(header + 1))[index].previous != NULL;
}

/* touches: [heap] */
CASE long before_the_link(struct link *link)
{
	return ((struct order *)((char *)link - offsetof(struct order, link)))->id;
}

/* touches: [heap] */
CASE long byte_offset(struct order *order, long offset)
{
	return *(long *)((char *)order + offset);
}

/* touches: [heap] */
CASE long either_type(struct order *order, struct customer *customer, long which)
{
	void *opaque = which ? (void *)order : (void *)customer;

	return ((volatile long *)opaque)[2];
}

/* touches: */
/* may touch: [heap]; struct list.items[] +8 */
CASE long previous_item(struct list *list, long index)
{
	return list->items[index - 1];
}

/* touches: */
CASE void other_stack(void)
{
	volatile long slot = 1;

	(void)slot;
}

static void run_on_other_stack(char *stack, size_t size)
{
	static ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	there.uc_link = &here;
	makecontext(&there, other_stack, 0);
	swapcontext(&here, &there);
}

int main(void)
{
	struct order *orders = (void *)((char *)aligned_alloc(64, 4096) + 48);
	struct customer *customer = calloc(1, sizeof(*customer));
	vector *values = calloc(1, 128);
	char *stack = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < 16; i++)
		orders[i] = (struct order){ .customer = customer, .next = &orders[(i + 1) % 16] };
	values->cells = calloc(16, sizeof(double));
	first = orders;
	raise(SIGSTOP);
	sink = (long)walk(orders, count) + chain(orders) + element(orders, (int)one) +
	       induction(orders, count) + overlapping(orders) + scalars((long *)orders, one);
	sink = (long)(member_array(orders, count) + two_indexes(orders, one, one) +
		      arrays(values, one));
	sink = container(&orders->link) + inlined(customer) + result(customer) +
	       switched(orders, one) + globals(1000 * one) + global_pointer() + copied() +
	       thread_local_variable() + pooled((void *)(pool + 64 * one)) + on_the_stack((int)one);
	sink = cast_from_void(orders) + past_the_header((void *)orders) +
	       array_past_the_header((void *)orders, one) + before_the_link(&orders->link) +
	       byte_offset(orders, 8 * one) + either_type(orders, customer, one) +
	       either_member((void *)orders, one) + previous_item((void *)orders, one);
	run_on_other_stack(stack, 65536);
	_exit(0);
}
