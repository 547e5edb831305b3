/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PRICE_H
#define PRICE_H

extern volatile long tax;

static inline __attribute__((always_inline)) long with_tax(long net)
{
	return net * tax; /* innermost */
}

static inline __attribute__((always_inline)) long price_of(long net)
{
	return with_tax(net) + tax;
}

#endif
