// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loops for advice.bats, which are never run. The comment on a function names the advice that it
 * must get if all its loads go to DRAM. Those with "none" are near misses.
 */
#include <list>

#define LOOP extern "C" __attribute__((noinline))

struct session {
	char user[100];
	int deadline;
	long requests;
	char key[80];
};

struct point {
	long x, y;
};

struct account {
	int flags;
	char name[124];
	long balance;
	char notes[120];
};

struct item {
	item *next;
	long value;
};

struct tree {
	tree *left, *right;
};

__attribute__((noinline, weak)) void greet(session *)
{
}

LOOP long few_members(session *sessions, long count) // split
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += sessions[i].deadline * sessions[i].requests;
	return sum;
}

LOOP long all_members(point *points, long count) // none
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += points[i].x * points[i].y;
	return sum;
}

LOOP long members_for_a_callee(session *sessions, long count) // none
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		sum += sessions[i].deadline;
		greet(&sessions[i]);
	}
	return sum;
}

LOOP long members_without_a_name(session *sessions, unsigned long address, long count) // none
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += sessions[i].deadline * *(long *)(address ^ i);
	return sum;
}

LOOP long members_apart(account *accounts, unsigned int at, long count) // reorder
{
	long sum = 0;

	for (long i = 0; i < count; i++, at = at * 69069 + 1)
		sum += accounts[at >> 12].flags * accounts[at >> 12].balance;
	return sum;
}

LOOP long members_together(session *sessions, unsigned int at, long count) // none
{
	long sum = 0;

	for (long i = 0; i < count; i++, at = at * 69069 + 1)
		sum += sessions[at >> 12].deadline * sessions[at >> 12].requests;
	return sum;
}

LOOP double columns(double (*matrix)[1000], long rows, long width) // interchange
{
	double sum = 0;

	for (long column = 0; column < width; column++)
		for (long row = 0; row < rows; row++)
			sum += matrix[row][column];
	return sum;
}

LOOP double columns_of_any_width(double *matrix, int rows, int width) // interchange
{
	double sum = 0;

	for (int column = 0; column < width; column++)
		for (int row = 0; row < rows; row++)
			sum += matrix[row * width + column];
	return sum;
}

LOOP double columns_of_pointers(double **matrix, long rows, long width) // interchange
{
	double sum = 0;

	for (long column = 0; column < width; column++)
		for (long row = 0; row < rows; row++)
			sum += matrix[row][column];
	return sum;
}

LOOP double along_rows(double (*matrix)[1000], long rows, long width) // none
{
	double sum = 0;

	for (long row = 0; row < rows; row++)
		for (long column = 0; column < width; column++)
			sum += matrix[row][column];
	return sum;
}

LOOP double one_column(double (*matrix)[1000], long rows, long times) // none
{
	double sum = 0;

	for (long time = 0; time < times; time++)
		for (long row = 0; row < rows; row++)
			sum += matrix[row][0];
	return sum;
}

LOOP long chain(item *item) // flatten
{
	long sum = 0;

	for (; item; item = item->next)
		sum += item->value;
	return sum;
}

LOOP long branches(tree *tree) // flatten
{
	return tree ? branches(tree->left) * branches(tree->right) + 1 : 1;
}

LOOP long library_list(const std::list<long> &numbers) // flatten
{
	long sum = 0;

	for (long number : numbers)
		sum += number;
	return sum;
}

LOOP long items_in_order(item *items, long count) // none
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += items[i].next ? items[i].value : 1;
	return sum;
}

LOOP double gather(double *table, int *keys, long count) // prefetch
{
	double sum = 0;

	for (long i = 0; i < count; i++)
		sum += table[keys[i] * 2654435761U >> 8];
	return sum;
}

LOOP double gather_ahead(double *table, int *keys, long count) // none
{
	double sum = 0;

	for (long i = 0; i < count; i++) {
		__builtin_prefetch(&table[keys[i + 16]]);
		sum += table[keys[i]];
	}
	return sum;
}

LOOP long bisect(long *table, long count, long key) // none
{
	long low = 0;

	for (; count > 1; count /= 2)
		low += table[low + count / 2] < key ? count / 2 : 0;
	return low;
}

struct tally {
	long hits, misses;
};

alignas(64) struct tally tallies[8];
long per_thread[8], reads, writes;

LOOP void bump(long *counter)
{
	++*counter;
}

int main()
{
}
