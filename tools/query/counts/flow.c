// SPDX-License-Identifier: GPL-2.0-or-later
/* Jacobi's method. In each round, every node spreads its excess over its arcs, by their variance.
 */
#include <glib.h>
#include <stdbool.h>

#include "query/counts/flow.h"

#define FITS 3
#define ROUNDS_MAX 200
#define DAMPING 0.8    /* both ends correct an arc at once, and full steps would oscillate */
#define TOLERANCE 1e-3 /* of a node's standard deviation */

struct node {
	double variance; /* of all its arcs */
	double excess;	 /* what enters, less what leaves */
	double step;
};

/* Return: whether some node is still out of balance. */
static bool find_steps(struct node *nodes, size_t node_count)
{
	bool unbalanced = false;

	for (struct node *node = nodes + FLOW_OUTSIDE + 1; node < nodes + node_count; node++) {
		node->step = DAMPING * node->excess / node->variance;
		unbalanced |= node->excess * node->excess > TOLERANCE * TOLERANCE * node->variance;
		node->excess = 0;
	}
	return unbalanced;
}

/*
 * Moves each count from what was measured as little as its variance allows. Meanwhile a count may
 * be negative. It then carries nothing, until it has been raised again.
 */
static void fit(struct arc *arcs, size_t arc_count, size_t node_count)
{
	g_autofree struct node *nodes = g_new0(struct node, node_count);
	g_autofree double *variances = g_new(double, arc_count);
	int round = 0;

	for (size_t i = 0; i < arc_count; i++) {
		variances[i] = (arcs[i].count + arcs[i].unit) * arcs[i].unit;
		nodes[arcs[i].from].variance += variances[i];
		nodes[arcs[i].to].variance += variances[i];
		arcs[i].count = arcs[i].measured;
	}
	do {
		for (size_t i = 0; i < arc_count; i++) {
			struct node *from = &nodes[arcs[i].from], *to = &nodes[arcs[i].to];

			arcs[i].count += variances[i] * (from->step - to->step);
			from->excess -= MAX(arcs[i].count, 0);
			to->excess += MAX(arcs[i].count, 0);
		}
	} while (find_steps(nodes, node_count) && ++round < ROUNDS_MAX);
	for (size_t i = 0; i < arc_count; i++)
		arcs[i].count = MAX(arcs[i].count, 0);
}

/*
 * A variance follows the true count, which each fit knows better. In the first, a block that
 * happens to have no samples seems certain, and can drag a whole loop down to 0.
 */
void flow_balance(struct arc *arcs, size_t arc_count, size_t node_count)
{
	for (int i = 0; i < FITS; i++)
		fit(arcs, arc_count, node_count);
}
