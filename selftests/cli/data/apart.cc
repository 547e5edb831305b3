// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiled twice. Only the unit with DEFINITIONS describes the class and the variable in full. */
#include "case.h"

namespace shapes
{
struct polygon {
	virtual void scale();
	long corners;
};
}

struct totals {
	long count, sum;
};

extern struct totals totals;

#ifdef DEFINITIONS
struct totals totals;

void shapes::polygon::scale()
{
}

long count_corners(shapes::polygon *polygon);

int main()
{
	shapes::polygon triangle;

	triangle.corners = 3;
	raise(SIGSTOP);
	_exit(count_corners(&triangle) != 3);
}
#else
long count_corners(shapes::polygon *polygon)
{
	return totals.sum = polygon->corners;
}
#endif
