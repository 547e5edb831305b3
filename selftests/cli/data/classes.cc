// SPDX-License-Identifier: GPL-2.0-or-later
#include "case.h"

namespace shop {
struct Empty {};

struct Named {
	long name;
};

struct Priced {
	long price;
	static long instances;
};

class Item : public Empty, public Named, public Priced {
public:
	long stock;
	Item *next;
	long value() const;
};

template <typename T> struct Span {
	T *data;
	long size;
};

long Priced::instances = 1;
Item featured;
} // namespace shop

using namespace shop;

/* touches: class shop::Item.price +8; class shop::Item.stock +16 */
CASE long Item::value() const
{
	return price * stock;
}

/* touches: class shop::Item.name +0; class shop::Item.next +24 */
CASE long by_reference(const Item &item)
{
	return item.next->name;
}

/* touches: class shop::Item.stock +16 */
/* may touch: struct shop::Span<shop::Item>.data +0; struct shop::Span<shop::Item>.size +8 */
CASE long in_pieces(Span<Item> items)
{
	return items.data[items.size].stock;
}

/* touches: class shop::Item.stock +16 in shop::featured; shop::Priced::instances */
CASE long statics()
{
	return featured.stock + Priced::instances;
}

/* touches: [heap] */
CASE long downcast(Priced *priced)
{
	return ((volatile long *)priced)[1];
}

int main()
{
	Item *items = (Item *)calloc(4, sizeof(Item));

	items->next = items;
	raise(SIGSTOP);
	sink = items->value() + by_reference(*items) + in_pieces({ items, one }) + statics() +
	       downcast(items);
	_exit(0);
}
