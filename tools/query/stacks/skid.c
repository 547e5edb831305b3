// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/stacks/skid.h"

/* Within so many frames a function is taken to be the very call that was sampled. */
#define NEAR_FRAMES 3
/* A skid does not outlast more calls than these. */
#define REACH_FRAMES 8

/* Return: the frame's number, or @count. */
static size_t find(const struct routine *routine, const struct routine *const *stack, size_t count)
{
	size_t at = 0;

	while (at < count && stack[at] != routine)
		at++;
	return at;
}

struct junction skid_join(const struct routine *sampled, const struct routine *const *stack,
			  size_t count, call_seen_fn seen, void *arg)
{
	size_t at = find(sampled, stack, count);

	/* It is still running, or has made calls since. */
	if (at < MIN(count, NEAR_FRAMES))
		return (struct junction){ .first = at + 1 };
	/* It has returned, or jumped on. The frames below its caller came afterwards. */
	for (size_t i = 0; i < MIN(at, REACH_FRAMES); i++)
		if (seen(stack[i], sampled, true, arg))
			return (struct junction){ .first = i, .inferred = true };
	/* Far up, code without a name is likely other code of the same binary. */
	if (at < count && sampled->names.symbol)
		return (struct junction){ .first = at + 1 };
	/* Its caller has returned too. */
	for (size_t i = 0; i < MIN(at, REACH_FRAMES); i++)
		if (seen(stack[i], sampled, false, arg))
			return (struct junction){ .first = i,
						  .inferred = true,
						  .caller_unknown = true };
	/* The interrupted function may be its caller, its sibling or its callee, so it is left out.
	 */
	return (struct junction){ .first = MIN(count, 1),
				  .inferred = true,
				  .caller_unknown = true };
}
